// Package record starts the ownership record for a whole state, with no write to the cloud.
package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/command/amend"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/provider/lifecycle"
)

// Run prints what it finds, and saves the records if confirm returns no error.
func Run(ctx context.Context, options amend.Options, out io.Writer, confirm func() error) error {
	run, err := amend.Collect(ctx, options, terraform.RecordTask)
	if err != nil {
		return err
	}
	defer run.Close()
	found, err := survey(run)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(out, found.String()); err != nil || len(found.toRecord) == 0 {
		return err
	}
	if err := confirm(); err != nil {
		return err
	}
	if err := run.Store(ctx, found.toRecord); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Recorded: %d. A setting that leaves their configuration now goes back to its default.\n", len(found.toRecord))
	return err
}

// findings sort the resources of Steady's types by what recording can do for them.
type findings struct {
	toRecord []amend.Resource
	current  int
	// skipped has a line for each resource that cannot be recorded, and settings a paragraph for each unattributed setting.
	skipped, settings []string
}

func survey(run *amend.Run) (f findings, err error) {
	unserved := 0
	for _, resource := range run.Resources {
		t := release.Named(resource.Type)
		if t == nil || resource.Action == "delete" || resource.Action == "create" {
			continue
		}
		var report terraform.RecordReport
		if resource.Offer != nil {
			err = errors.Join(err, json.Unmarshal(resource.Offer.Report, &report))
		}
		switch {
		case resource.Action == "replace" || report.NeedsApply && resource.Action != "":
			f.skipped = append(f.skipped, resource.Address+": applying its pending change records it")
		case report.NeedsApply:
			f.skipped = append(f.skipped, resource.Address+": only its next update can record it")
		case resource.Offer == nil:
			unserved++
			f.skipped = append(f.skipped, resource.Address+": hashicorp/google or an older Steady serves it")
		case resource.Offer.Private == nil:
			f.current++
		default:
			f.toRecord = append(f.toRecord, resource)
		}
		for _, setting := range report.Unattributed {
			f.settings = append(f.settings, describe(run, resource, setting))
		}
	}
	if unserved > 0 && unserved == len(f.skipped)+len(f.toRecord)+f.current {
		return f, errors.New("this Steady serves none of the resources, so it can record nothing: if the code names Steady, run `steady install` and then init with -upgrade")
	}
	return f, err
}

func describe(run *amend.Run, resource amend.Resource, setting lifecycle.Unattributed) string {
	fields := release.Named(resource.Type).Fields
	text := fmt.Sprintf("%s: %s\n  To keep it, add this to the resource:\n%s", resource.Address, setting.Path, indented(hclOf(fields, setting.Keep)))
	apply := run.Command()
	if run.Dir != "." {
		apply += " -chdir=" + lifecycle.ShellQuoted(run.Dir)
	}
	apply += " apply -target=" + lifecycle.ShellQuoted(resource.Address)
	if setting.Default.IsNull() {
		return text + "  To reset it:\n    STEADY_UNCONFIGURED=reset " + apply + "\n"
	}
	return text + "  It guards access, data or traffic, so it is reset only by configuring the default:\n" +
		indented(hclOf(fields, setting.Default)) + "  and then:\n    " + apply + "\n"
}

func indented(lines string) string {
	return "    " + strings.ReplaceAll(strings.TrimSuffix(lines, "\n"), "\n", "\n    ") + "\n"
}

func (f findings) String() string {
	var text strings.Builder
	if len(f.settings) > 0 {
		fmt.Fprintf(&text, "Unattributed settings, which are off their default and not configured: %d. Steady leaves them alone, with a warning.\n\n%s\n",
			len(f.settings), strings.Join(f.settings, "\n"))
	}
	if len(f.skipped) > 0 {
		fmt.Fprintf(&text, "Not recorded:\n  %s\n\n", strings.Join(f.skipped, "\n  "))
	}
	fmt.Fprintf(&text, "Resources to record: %d. Recorded already: %d.\n", len(f.toRecord), f.current)
	return text.String()
}
