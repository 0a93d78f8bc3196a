package cloudrun

import (
	"fmt"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// This file refuses the containers that Cloud Run is sure to refuse, in either version of the API.

func checkContainers(c catalog.Change, template string) []catalog.Finding {
	field, findings := template+".containers", checkSize(c, template)
	containers, before := c.ChangedAt(field), c.Prior.Get(dotted(field)...)
	for i, partner := range c.Fields.Path(field).Field().Match(containers, before) {
		if findings = append(findings, checkVariables(containers.At(i), field, i)...); !c.IsEarly {
			findings = append(findings, checkProbes(containers.At(i), before.At(partner), field, i)...)
		}
	}
	return findings
}

// checkProbes refuses a timeout above the period. Google documents that rule, and the v1 API enforces it, so such
// a service refuses every gcloud deploy. The v2 API has let such probes in, so one that exists may stay.
func checkProbes(container, before value.Value, field string, index int) (findings []catalog.Finding) {
	timings := func(probe value.Value) [2]int64 {
		return [2]int64{probe.Get("timeout_seconds").Int(), probe.Get("period_seconds").Int()}
	}
	for _, name := range []string{"startup_probe", "liveness_probe", "readiness_probe"} {
		next := timings(container.Get(name))
		if timeout, period := next[0], next[1]; period > 0 && timeout > period && next != timings(before.Get(name)) {
			findings = append(findings, catalog.Refuse(field+"."+name+".timeout_seconds", "it is above the probe's period",
				fmt.Sprintf("It is %d, and may be at most period_seconds, which is %d.", timeout, period), index)...)
		}
	}
	return findings
}

// checkVariables refuses a name that a secret shares. For plain values Google documents only that the last one wins.
func checkVariables(container value.Value, field string, index int) (findings []catalog.Finding) {
	isSecret := map[string]bool{}
	for _, variable := range container.Get("env").Items() {
		name, secret := variable.Get("name").Text(), variable.Get("value_source").Or(variable.Get("value_from")).Exists()
		switch wasSecret, seen := isSecret[name]; {
		case seen && name != "" && (secret || wasSecret):
			return catalog.Refuse(field+".env", "two variables have one name", "A variable that refers to a secret needs a name of its own.", index)
		case seen && name != "":
			findings = []catalog.Finding{{Warning: true, Field: field + ".env", Indexes: []int{index}, Summary: "two variables have one name",
				Detail: "The container sees only one of them, and the configuration does not say which. Remove the other."}}
		}
		isSecret[name] = secret
	}
	return findings
}
