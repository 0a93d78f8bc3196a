package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/command/review"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/addrs"
)

// This file decides whether a step failed because Google would refuse a request, or for another reason. An error's text is used only to
// find the request that it is about. The decision comes from that request's entry in the journal, and from the plan.

// Outcome is what a plan or an apply did.
type Outcome struct {
	engine.Events
	// Failure is empty if it succeeded.
	Failure engine.Failure
	// Stalled says that it was stopped for making no progress.
	Stalled bool
	// Crash is what hashicorp/google printed, if it crashed.
	Crash string
}

// Failure is one error of a step.
type Failure struct {
	// Address is empty if the error is about no resource, as when the engine or a provider dies.
	Address string
	// Said is the engine's summary. A provider's detail is left out, since that may quote a sensitive value.
	Said string
	// Refusal is the message of Google, or of a check that the provider makes itself, if that is the cause.
	Refusal string
	// Field is the path of the request's member that was refused, if the refusal names one.
	Field string
	// Further has the messages for the request's other faults, which Google would give once the first is mended.
	Further []string
	// Object is what the refused request was about, as the journal names it. It is empty if that is in doubt.
	Object string
	// Gap is set if the rehearsal itself may be at fault, as when a value was made up. It gives that reason, with the error's message.
	Gap string
	// IsProtected says that a deliberate protection stopped a deletion.
	IsProtected bool
	// IsInUse says that Google would not delete the resource, because another one uses it.
	IsInUse bool
}

func (f Failure) block() addrs.Block { return addrs.BlockOf(f.Address) }

// subject names what failed, for the report.
func (f Failure) subject() string { return cmp.Or(f.block().String(), "the configuration") }

// providerDied has the engine's own summaries for a provider that has crashed or was killed.
var providerDied = []string{"Plugin did not respond", "Request cancelled", "Plugin error"}

// FailuresOf reads a step's errors, given the requests that it made and the plan that it applied, if any.
func (e Evidence) FailuresOf(outcome Outcome, requests []journal.Entry, plan planjson.Plan) []Failure {
	var failures []Failure
	for _, d := range outcome.Errors {
		if slices.Contains(providerDied, d.Summary) {
			failures = append(failures, deathOf(d, outcome.Crash))
			continue
		}

		f := Failure{Address: d.Address, Said: summaryOf(d)}
		text := review.OneLine(d.Summary + " " + d.Detail)
		if d.Summary == inconsistentPlan {
			failures = append(failures, e.replanningOf(f, d.Detail))
			continue
		}
		if f.Address == "" && d.Range == nil { // The error of a deletion names no resource.
			f.Address = culprit(outcome, plan, text)
		}

		if quoted := requestsIn(text, requests); quoted != nil {
			request, isCertain := ownRequest(quoted, plan.Resources[f.Address])
			f = e.withRefusal(f, request, plan.Resources[f.Address])
			if hasSlashedID(request, requests) {
				f.Gap = "the emulator does not serve an id with slashes in this API"
			}
			if isCertain {
				f.Object = request.Object
			}
		} else if rival := rivalOf(plan, f.Address); rival != "" && d.Summary == inconsistentResult {
			f.Refusal = "Its grant was gone as soon as it was made, since " + rival + " revokes it."
		} else if f.Address != "" {
			_, hasStarted := outcome.Started[f.Address]
			planned := plan.Resources[f.Address]
			mayBeEmulators := e.quotesGuessedName(d.Summary, requests) || (hasStarted && mayHaveWritten(f.block(), planned, requests))
			f = e.withProvidersError(f, d.Summary, planned, mayBeEmulators)
		}

		// A refusal that a comment accepts is still replaced by a stub, so that the resources which depend on it are rehearsed.
		if reason := e.reasonToAccept(report.Finding{Kind: report.Refused, Resource: f.Address}); reason != "" && f.isRefusal() && plan.Resources != nil {
			f.Gap = "a comment accepts its refusal (" + reason + "): " + f.Refusal
		}
		failures = append(failures, f)
	}

	if outcome.Stalled {
		for _, address := range outcome.UnderWay() {
			failures = append(failures, stallOf(address, outcome, requests))
		}
	}
	if len(failures) == 0 && outcome.Failure != "" {
		failures = append(failures, Failure{Said: outcome.Failure.Error()})
	}
	return failures
}

// readingFrame matches, in a crash report, the call of a resource's Read function. It captures the end of the resource's type, from the
// name of the source file.
var readingFrame = regexp.MustCompile(`\.resource\w+Read\(.*\n.*/resource_(?:google_)?(\w+)\.go:`)

// deathOf explains an error that says that the provider has died. The engine gives one for every resource that was under way. If the
// provider crashed while it read this resource, the likely cause is a field missing from the emulator's reply, so the failure is marked
// as a gap.
func deathOf(d tfjson.Diagnostic, crash string) Failure {
	f := Failure{Said: summaryOf(d)}
	if cause, _, _ := strings.Cut(crash, "\n"); cause != "" {
		f.Said += ": " + cause
	}

	if frame := readingFrame.FindStringSubmatch(crash); frame != nil && addrs.BlockOf(d.Address).Type == "google_"+frame[1] {
		f.Address, f.Gap = d.Address, "the provider crashed on a reply of the emulator's"
	}
	return f
}

// aboutNamesOnly has a provider's summaries whose detail names arguments, and quotes no value.
var aboutNamesOnly = []string{"Conflicting configuration arguments", "Invalid combination of arguments", "Missing required argument"}

func summaryOf(d tfjson.Diagnostic) string {
	if d.Address != "" && d.Range != nil {
		d.Address += fmt.Sprintf(" (%s:%d)", d.Range.Filename, d.Range.Start.Line)
	}
	// The engine's own errors quote no sensitive value.
	isSafe := (d.Address == "" && d.Range != nil) || slices.Contains(aboutNamesOnly, d.Summary)
	if isSafe && d.Detail != "" {
		d.Summary += ": " + strings.TrimSuffix(d.Detail, ".")
	}
	return engine.Events{Errors: []tfjson.Diagnostic{d}}.Cause("")
}

// unquotedURL matches how a provider that was built with an old Go names a request that it could not send.
var unquotedURL = regexp.MustCompile(`\b(Get|Post|Put|Patch|Delete) https://`)

// requestsIn finds the refused requests that an error may be about: those whose refusal it quotes, taking the longest quotation. A
// request that the emulator refused to proxy is matched by its host, since clients do not quote that refusal.
func requestsIn(text string, requests []journal.Entry) (found []journal.Entry) {
	text = unquotedURL.ReplaceAllString(text, `$1 "https://`)
	longest := 0
	for _, request := range requests {
		if request.Refusal == nil {
			continue
		}
		quote := review.OneLine(request.Refusal.Message)
		if request.Action == "CONNECT" {
			quote = `"https://` + strings.TrimSuffix(request.Service, ":443") + "/"
		}
		if quote == "" || len(quote) < longest || !strings.Contains(text, quote) {
			continue
		}

		if len(quote) > longest {
			found, longest = nil, len(quote)
		}
		found = append(found, request)
	}
	return found
}

// ownRequest picks a resource's own request from several that were refused with the same message, as happens when two resources have the
// same mistake. It goes by the resource's id. If that does not decide, it picks the first, and isCertain is false unless all are about
// one object.
func ownRequest(requests []journal.Entry, planned planjson.Resource) (_ journal.Entry, isCertain bool) {
	id := lastSegment(planned.OwnID().Text())
	own := slices.DeleteFunc(slices.Clone(requests), func(request journal.Entry) bool { return id == "" || lastSegment(request.Object) != id })
	if len(own) == 0 {
		own = requests
	}
	return own[0], !slices.ContainsFunc(own, func(request journal.Entry) bool { return request.Object != own[0].Object })
}

// culprit returns the address of the failed resource that an error is about. If several failed, it is the one whose id the error's text
// matches best. Under create_before_destroy the engine does not list the old object's delete as failed, so a resource that is replaced
// counts too if the error has its whole id.
func culprit(outcome Outcome, plan planjson.Plan, text string) (address string) {
	suspects := slices.Clone(outcome.Failed)
	for started, object := range outcome.Started {
		if object.ID != "" && strings.Contains(text, object.ID) && plan.Resources[started].Action() == planjson.Replace {
			suspects = append(suspects, started)
		}
	}

	best := -1
	for _, failed := range suspects {
		id, score := outcome.Started[failed].ID, 0
		for _, part := range []string{id, lastSegment(id)} {
			if strings.Contains(text, part) {
				score += len(part)
			}
		}
		if score > best {
			address, best = failed, score
		}
	}
	return address
}

func lastSegment(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// withRefusal completes a failure that a refused request caused.
func (e Evidence) withRefusal(f Failure, request journal.Entry, planned planjson.Resource) Failure {
	refusal, id := request.Refusal, planned.OwnID().Text()
	f.Refusal, f.Field, f.IsInUse = refusal.Message, refusal.Field, refusal.IsInUse
	f.Further = e.furtherFaults(*refusal, f.block(), planned)

	hasSlash := strings.Contains(id, "/") && !strings.HasPrefix(id, "projects/")
	wasRefused := slices.ContainsFunc(e.EarlierFailures, func(earlier Failure) bool {
		return earlier.Address == f.Address && earlier.Refusal == f.Refusal
	})

	switch {
	case refusal.Kind == journal.Protected:
		f.IsProtected = true
	case refusal.Kind == journal.Unserved && hasSlash && strings.HasSuffix(request.Object, "/"+id):
		f.Refusal = fmt.Sprintf("The name %q has a slash, so its request goes to a path that the API does not have.", id)
	case refusal.Kind == journal.Unserved && isMisspeltPath(request.Object) && !e.usesMadeUp(f.block()):
		f.Refusal = "Its request goes to " + request.Object + ", a path that the API does not have. An argument holds a full id where a short name is needed."
	case refusal.Kind == journal.Unserved:
		f.Gap = "the emulator does not serve it"
	case refusal.Kind == journal.UnknownField:
		f.Gap = "the emulator does not know one of its fields: " + f.Refusal
	case wasRefused:
		f.Gap = "the emulator refuses it as of " + e.From + " too: " + f.Refusal
	case e.Blocks[f.block()].Imported && (e.Blocks[f.block()].IgnoresChanges || isOwnName(refusal.Field)):
		f.Gap = "it is imported, so Google may never be sent what was refused: " + f.Refusal
	case refusal.Status == http.StatusConflict && planned.Action() == planjson.Create && e.maySharePlace(f.block(), planned):
		f.Gap = "its name may be taken only since several projects or regions were made up as one: " + f.Refusal
	case e.isExcusedByValue(*refusal, f.block(), planned) || e.lacksMadeUpObject(request, f.block()):
		f.Gap = "a value that the rehearsal made up was refused: " + f.Refusal
	case e.isAboutMadeUpRegion(*refusal):
		f.Gap = "it may have been refused for a region that the rehearsal made up: " + f.Refusal
	case f.block().Mode == addrs.Data:
		f.Gap = "it finds nothing in an empty project: " + f.Refusal
	}
	return f
}

// hasSlashedID reports whether an unserved request is for an object that a generic service has created under an id with slashes. Some
// APIs have such ids, as Dataplex does for entries, and a discovery document does not say which.
func hasSlashedID(unserved journal.Entry, requests []journal.Entry) bool {
	return unserved.Refusal.Kind == journal.Unserved && slices.ContainsFunc(requests, func(created journal.Entry) bool {
		id := lastSegment(created.Object)
		isGuess := created.Action == "create" && created.Refusal == nil && created.Fidelity == journal.Generic
		return isGuess && strings.Contains(id, "%2F") && strings.HasSuffix(unserved.Object, strings.ReplaceAll(id, "%2F", "/"))
	})
}

// isMisspeltPath matches a request's path in which a full name or a link stands where a short name belongs, as in
// /projects/projects/demo.
var isMisspeltPath = regexp.MustCompile(`/(projects|namespaces)/(.+/)?projects/|/(billingAccounts|organizations|folders)/(billingAccounts|organizations|folders)/|/https?:/`).MatchString

// retries is how often the same refusal must come for a provider to count as stuck on it.
const retries = 3

// stallOf explains why a step that was stopped was still waiting for a resource.
func stallOf(address string, outcome Outcome, requests []journal.Entry) Failure {
	f := Failure{Address: address, Said: address + ": " + outcome.Failure.Error()}
	id, isAlone := outcome.Started[address].ID, len(outcome.UnderWay()) == 1

	times := map[string]int{}
	for _, request := range requests {
		refusal := request.Refusal
		isOwn := isAlone || (id != "" && strings.HasSuffix(request.Object, "/"+lastSegment(id)))
		if !isOwn || !request.Write || refusal == nil || (refusal.Kind != journal.ByGoogle && refusal.Kind != journal.Misplaced) {
			continue
		}
		times[refusal.Message]++
		if times[refusal.Message] >= retries {
			f.Refusal = "The provider hangs, retrying after: " + refusal.Message
		}
	}

	if f.Refusal == "" {
		f.Gap = "the provider waits for something that the emulator never does"
	}
	return f
}
