package compute

import (
	"math"
	"regexp"
	"slices"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in a security policy. The rules are from the discovery document, and from
// cloud.google.com/armor/docs/rate-limiting-overview and rules-language-reference.

var (
	policyAction    = regexp.MustCompile(`^(allow|deny(\((403|404|429|502)\))?|rate_based_ban|redirect|throttle|goto_next|fairshare)$`)
	exceedAction    = regexp.MustCompile(`^(deny(\((403|404|429|502)\))?|redirect)$`)
	logicalOperator = regexp.MustCompile(`&&|\|\|`)
)

func securityPolicyRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	for _, rule := range o.Body.Objects("rules") {
		action, ranges := rule.Text("action"), rule.Texts("match.config.srcIpRanges")
		isLimit := action == "throttle" || action == "rate_based_ban"

		r.If(!policyAction.MatchString(action), "rules.action", "'%s' is not an action of a security policy.", action)
		r.If(isLimit && !rule.Has("rateLimitOptions"), "rules.action", "The action %s needs rate limit options.", action)
		r.If(!isLimit && len(rule.Object("rateLimitOptions")) > 0, "rules.action", "Rate limit options need the action throttle or rate_based_ban.")
		r.If(action == "throttle" && len(rule.Present("rateLimitOptions.banDurationSec", "rateLimitOptions.banThreshold")) > 0, "rules.action", "A ban needs the action rate_based_ban.")
		r.If(action == "redirect" && !rule.Has("redirectOptions"), "rules.action", "The action redirect needs redirect options.")
		r.If(action != "redirect" && len(rule.Object("redirectOptions")) > 0, "rules.action", "Redirect options need the action redirect.")
		checkRuleOptions(r, rule)

		isDefault := rule.Int("priority") == math.MaxInt32 && o.Body["type"] != "CLOUD_ARMOR_NETWORK"
		r.If(isDefault && !slices.Equal(ranges, []string{"*"}), "rules.srcIpRanges", "The default rule must have the match condition *.")
		r.If(isDefault && rule.Bool("preview"), "rules.preview", "The default rule cannot be in preview.")
		for _, text := range ranges {
			r.If(text != "*" && !isAddressOrRange(text), "rules.srcIpRanges", "'%s' is not a valid IP address range.", text)
		}

		checkMatch(r, rule.Object("match"))
		checkRuleFits(r, o, rule)

		wasBan := slices.ContainsFunc(made(c, o.Name).Objects("rules"), func(old doc.Object) bool {
			return old.Int("priority") == rule.Int("priority") && old["action"] == "rate_based_ban"
		})
		r.If(wasBan && action == "throttle", "rules.action", "A rule cannot change from rate_based_ban to throttle. Give the new rule another priority.")
	}
}

// checkRuleFits refuses a rule that the type or the scope of its policy does not support
// (cloud.google.com/armor/docs/security-policy-overview).
func checkRuleFits(r *platform.Refusals, policy *platform.Object, rule doc.Object) {
	isEdge, isRegional := policy.Body["type"] == "CLOUD_ARMOR_EDGE", policy.Name.In("regions") != ""
	redirects := rule["action"] == "redirect" || rule.Text("rateLimitOptions.exceedAction") == "redirect"
	addsHeaders := rule.Has("headerAction.requestHeadersToAdds")
	r.If((isEdge || isRegional) && (redirects || addsHeaders), "rules.action", "Redirects and header actions are only for a global policy of the type CLOUD_ARMOR.")

	isLimit := rule["action"] == "throttle" || rule["action"] == "rate_based_ban"
	r.If(isEdge && isLimit, "rules.action", "A policy of the type CLOUD_ARMOR_EDGE cannot limit rates.")
	r.If(isEdge && ruleSet.MatchString(rule.Text("match.expr.expression")), "rules.expression", "A policy of the type CLOUD_ARMOR_EDGE cannot have preconfigured WAF rules.")
}

func checkMatch(r *platform.Refusals, match doc.Object) {
	hasRanges, isVersioned := match.Has("config.srcIpRanges"), match.Has("versionedExpr")
	r.If(isVersioned && !hasRanges, "match.versionedExpr", "needs a config with source IP ranges.")
	r.If(hasRanges && !isVersioned, "match.versionedExpr", "must be SRC_IPS_V1 where source IP ranges are given.")
	checkExpression(r, match.Text("expr.expression"))
}

// rateIntervals are the numbers of seconds over which a rate limit can count requests.
var rateIntervals = []int{10, 30, 60, 120, 180, 240, 300, 600, 900, 1200, 1800, 2700, 3600}

// checkRuleOptions refuses a rule's options for rate limits and redirects that do not fit each other.
func checkRuleOptions(r *platform.Refusals, rule doc.Object) {
	limit, redirect := rule.Object("rateLimitOptions"), rule.Object("redirectOptions")
	for _, field := range limit.Present("rateLimitThreshold.intervalSec", "banThreshold.intervalSec") {
		r.If(!slices.Contains(rateIntervals, limit.Int(field)), field, "must be one of %v.", rateIntervals)
	}

	ban, banDurations := limit.Int("banDurationSec"), rateIntervals[2:] // A ban lasts at least a minute.
	r.If(ban != 0 && !slices.Contains(banDurations, ban), "rateLimitOptions.banDurationSec", "must be one of %v.", banDurations)

	count, exceed := limit.Int("rateLimitThreshold.count"), limit.Text("exceedAction")
	r.If(count > 1_000_000, "rateLimitThreshold.count", "can be at most 1000000.")
	r.If(count > 10_000 && rule["action"] == "rate_based_ban", "rateLimitThreshold.count", "can be at most 10000 for the action rate_based_ban.")
	r.If(limit.Has("conformAction") && limit["conformAction"] != "allow", "rateLimitOptions.conformAction", "must be allow.")
	r.If(exceed != "" && !exceedAction.MatchString(exceed), "rateLimitOptions.exceedAction", "must be redirect, or deny with the status 403, 404, 429 or 502, as in deny(429).")
	r.If(exceed != "redirect" && len(limit.Object("exceedRedirectOptions")) > 0, "rateLimitOptions.exceedRedirectOptions", "needs the exceed action redirect.")
	r.If(len(limit.Objects("enforceOnKeyConfigs")) > 3, "rateLimitOptions.enforceOnKeyConfigs", "At most 3 keys can be specified.")
	r.If(len(limit.Present("enforceOnKey", "enforceOnKeyConfigs")) > 1, "rateLimitOptions.enforceOnKey", "must be empty where enforceOnKeyConfigs is specified.")

	r.If(redirect["type"] == "EXTERNAL_302" && redirect.Text("target") == "", "redirectOptions.target", "is required for the type EXTERNAL_302.")
	r.If(redirect["type"] == "GOOGLE_RECAPTCHA" && redirect.Text("target") != "", "redirectOptions.target", "cannot be specified for the type GOOGLE_RECAPTCHA.")
}
