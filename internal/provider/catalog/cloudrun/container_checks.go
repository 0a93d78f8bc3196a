package cloudrun

import (
	"fmt"
	"slices"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// This file refuses the containers that Cloud Run is sure to refuse, in either version of the API.

func checkContainers(c catalog.Change, template string) []catalog.Finding {
	field, findings := template+".containers", checkSize(c, template)
	for i, container := range c.ChangedAt(field).Items() {
		findings = slices.Concat(findings, checkProbes(container, field, i), checkVariables(container, field, i))
	}
	return findings
}

func checkProbes(container value.Value, field string, index int) (findings []catalog.Finding) {
	for _, name := range []string{"startup_probe", "liveness_probe", "readiness_probe"} {
		if timeout, period := container.Get(name, "timeout_seconds").Int(), container.Get(name, "period_seconds").Int(); period > 0 && timeout > period {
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
