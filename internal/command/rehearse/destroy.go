package rehearse

import (
	"context"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/report"
)

// destroy adds what Google refuses to delete. A protection is deliberate, and so no finding.
func (a *attempt) destroy(ctx context.Context) error {
	if err := a.liftProtections(); err != nil {
		return err
	}
	before := len(a.cloud.Journal())
	// A refresh would bring the protections back.
	result, err := a.engine(ctx, step{title: "destroying"}, "destroy", append(a.planArguments(), "-auto-approve", "-refresh=false")...)
	if err != nil {
		return err
	}
	for _, f := range a.failuresOf(result, a.cloud.Journal()[before:], planjson.Plan{}) {
		switch {
		case f.isProtected:
			a.skip(f.block(), "it is protected, so neither it nor what it depends on was destroyed")
		case a.lostARace(f.address):
		case f.refusal != "" && f.gap == "" && f.address != "":
			a.find(report.Finding{Kind: report.Undestroyable, Resource: f.address, Reason: f.refusal})
		default:
			a.skip(f.block(), "the destroy failed: "+f.said)
		}
	}
	return nil
}
