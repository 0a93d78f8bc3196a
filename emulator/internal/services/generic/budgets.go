package generic

import (
	"slices"
	"strings"
	"unicode/utf8"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

var budgets = &resource.API{Name: "billingbudgets", Rules: map[string]resource.Rules{"budgets": budgetRules}}

// budgetRules refuses a short name where a budget takes a full one, and settings that exclude each other.
func budgetRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	for _, list := range [][2]string{{"budgetFilter.projects", "projects/"}, {"budgetFilter.services", "services/"}, {"notificationsRule.monitoringNotificationChannels", "projects/"}} {
		for _, name := range o.Body.Texts(list[0]) {
			r.If(!strings.HasPrefix(name, list[1]), list[0], "'%s' must start with %s.", name, list[1])
		}
	}

	topic := o.Body.Text("notificationsRule.pubsubTopic")
	r.If(topic != "" && !strings.HasPrefix(topic, "projects/"), "notificationsRule.pubsubTopic", "must be of the form projects/PROJECT/topics/NAME.")

	for _, service := range o.Body.Texts("budgetFilter.services") {
		r.If(strings.Contains(service, "."), "budgetFilter.services", "'%s' must have the service's id in Cloud Billing, such as services/24E6-581D-38E5.", service)
	}

	listsCredits := o.Body.Text("budgetFilter.creditTypesTreatment") == "INCLUDE_SPECIFIED_CREDITS"
	r.If(!listsCredits && len(o.Body.Texts("budgetFilter.creditTypes")) > 0, "budgetFilter.creditTypes", "are only for the treatment INCLUDE_SPECIFIED_CREDITS.")
	r.If(o.Body.Has("amount.lastPeriodAmount") && o.Body.Has("budgetFilter.customPeriod"), "amount.lastPeriodAmount", "cannot be set beside a custom period.")
	r.If(len(o.Body.Texts("notificationsRule.monitoringNotificationChannels")) > 5, "notificationsRule.monitoringNotificationChannels", "may have at most 5 channels.")
	r.If(utf8.RuneCountInString(o.Body.Text("displayName")) > 60, "displayName", "must be at most 60 characters.")
	r.If(len(o.Body.Object("budgetFilter.labels")) > 1, "budgetFilter.labels", "can have only one label.")

	// The source is a refusal that igor-ka/llm-code-execution quotes in its commit 337b308.
	isForecast := slices.Contains(o.Body.Each("thresholdRules", "spendBasis"), "FORECASTED_SPEND")
	r.If(isForecast && o.Body.Has("budgetFilter.customPeriod"), "thresholdRules.spendBasis", "A threshold on forecast spend cannot be set beside a custom period.")

	// The sources are the discovery document, and sport-slot-reservation's commit bcdf1f9.
	for _, name := range o.Body.Texts("notificationsRule.monitoringNotificationChannels") {
		if channel := configured(c, c.Name("monitoring", name)); channel != nil {
			kind := channel.Body.Text("type")
			r.If(kind != "email", "notificationsRule.monitoringNotificationChannels", "A budget takes only channels of the type email, and one is of the type %s.", kind)
		}
	}
}
