package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"steady.local/steady/internal/adapter/terraform/handover"
	"steady.local/steady/internal/core/value"
)

// Record also requires that a second time finds nothing to do.
func (r runs) Record(config value.Value) (bool, error) {
	recorded, err := r.recordOnce(config)
	first := string(r.private)
	if _, again := r.recordOnce(config); again != nil || string(r.private) != first {
		err = errors.Join(err, again, fmt.Errorf("recording again turns %s into %s", first, r.private))
	}
	return recorded, err
}

// recordOnce makes the calls of the two runs of `steady record`, each to a provider of its own.
func (r runs) recordOnce(config value.Value) (bool, error) {
	folder, err := os.MkdirTemp("", "handover")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	ctx, session := context.Background(), handover.Session{Folder: folder, Task: RecordTask}
	refresh := func() (tfprotov5.ProviderServer, *tfprotov5.ReadResourceResponse, error) {
		host := r.server.host
		name, text, _ := strings.Cut(session.Variable(), "=")
		host.Getenv = func(asked string) string { return map[string]string{name: text}[asked] + r.server.host.Getenv(asked) }
		inner := NewServer(host)
		inner.Catalog = r.server.Catalog
		server := inner.Standalone()
		_, _ = server.ConfigureProvider(ctx, &tfprotov5.ConfigureProviderRequest{Config: r.settings})
		read, err := server.ReadResource(ctx, &tfprotov5.ReadResourceRequest{TypeName: r.Name, CurrentState: r.state, Private: r.private})
		return server, read, err
	}
	server, read, err := refresh()
	if err != nil {
		return false, err
	}
	_, _ = server.ValidateResourceTypeConfig(ctx, &tfprotov5.ValidateResourceTypeConfigRequest{TypeName: r.Name, Config: encode(r.Fields, config)})
	if r.ignore != nil {
		config = r.ignore(config, r.value(read.NewState))
	}
	_, err = server.PlanResourceChange(ctx, &tfprotov5.PlanResourceChangeRequest{
		TypeName: r.Name, PriorState: read.NewState, PriorPrivate: read.Private, Config: encode(r.Fields, config),
	})
	key := handover.KeyOf(r.Name, read.NewState)
	offer, offerErr := session.Offered(key)
	if offer == nil {
		return false, errors.Join(errors.New("there is no offer"), err, offerErr)
	}
	var report RecordReport
	if err := errors.Join(json.Unmarshal(offer.Report, &report), session.Approve(key, *offer)); err != nil || offer.Private == nil {
		return !report.NeedsApply, err
	}
	session.Storing = true
	if _, read, err = refresh(); err == nil {
		r.state, r.private = read.NewState, read.Private
	}
	return session.WasStored(key), err
}
