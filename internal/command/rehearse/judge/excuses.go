package judge

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/invent"
	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/addrs"
)

// This file decides whether a refusal is about a value that the rehearsal made up, and so is no fault of the configuration's.

var (
	index         = regexp.MustCompile(`\[[^\]]*\]`)
	notInAnyName  = strings.NewReplacer("_", "", "-", "")
	namesResource = regexp.MustCompile(`(name|id)$`)
)

// isExcusedByValue reports whether a made-up value of a resource is the cause of its refusal.
func (e Evidence) isExcusedByValue(refusal journal.Refusal, block addrs.Block, planned planjson.Resource) bool {
	return e.isAboutMadeUpValue(refusal, block, planned.OwnID().Text()) || e.quotesMadeUpSetting(refusal, block, planned)
}

// isAboutMadeUpValue reports whether the value that Google refused was made up by the rehearsal. That is so if the message quotes a
// made-up word, or if the refused field is one whose value was made up. A made-up word that is also in the resource's own id does not
// count, since a message quotes the id whichever field is wrong.
func (e Evidence) isAboutMadeUpValue(refusal journal.Refusal, block addrs.Block, id string) bool {
	quotesTag := slices.ContainsFunc(e.Tags, func(tag string) bool {
		return strings.Contains(refusal.Message, tag) && !strings.Contains(id, tag)
	})
	// The key of a made-up map has no tag, and may have gone into another resource, as a metric's label does.
	quotesKey := slices.Contains(wordsOf(refusal.Message), invent.AnyKey) && e.HasMadeUp(invent.AnyKey+" =")
	if quotesTag || quotesKey {
		return true
	}
	if refusal.Field == "" || refusal.IsAboutKey {
		return false
	}

	ending := endingOf(refusal.Field)
	if isOwnName(refusal.Field) && e.hasOddName(block) && !strings.ContainsAny(id, "/:@") {
		return false // The made-up parts are plain words, so the fault is in the user's part.
	}
	return slices.ContainsFunc(e.Blocks[block].MadeUp, func(argument string) bool {
		argument = notInAnyName.Replace(argument)
		return slices.Contains(ending, argument) || (isOwnName(refusal.Field) && namesResource.MatchString(argument))
	})
}

// quotesMadeUpSetting reports whether a refusal quotes a made-up word of Google's that the resource sets, such as a machine type. A rule
// about two settings names one as its field, and may quote the other.
func (e Evidence) quotesMadeUpSetting(refusal journal.Refusal, block addrs.Block, planned planjson.Resource) bool {
	words := wordsOf(refusal.Message)
	isQuoted := func(setting string) bool { return slices.Contains(words, setting) && e.HasMadeUp(`"`+setting+`"`) }

	return slices.ContainsFunc(e.Blocks[block].MadeUp, func(argument string) bool {
		isSetting := !slices.Contains(places, argument) && !slices.Contains(freeText, argument) && !namesResource.MatchString(argument)
		return isSetting && slices.ContainsFunc(stringsIn(planned.Change.After, argument), isQuoted)
	})
}

// wordsOf splits a message at its spaces and its punctuation. A dot inside a word, as in a domain, stays.
func wordsOf(message string) []string {
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` ,:'"()[]`, r) })
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, ".")
	}
	return words
}

// stringsIn returns the strings that a value has in the attributes of a name, at any depth.
func stringsIn(v value.Value, attribute string) (found []string) {
	var visit func(v value.Value, isInside bool)
	visit = func(v value.Value, isInside bool) {
		if isInside && v.Kind() == value.StringKind {
			found = append(found, v.Text())
		}
		for name, member := range v.Members() {
			visit(member, isInside || name == attribute)
		}
		for _, item := range v.Items() {
			visit(item, isInside)
		}
	}

	visit(v, false)
	return found
}

// isOwnName reports whether a field is likely to be the name or the id of the request's own resource.
func isOwnName(field string) bool {
	ending := endingOf(field)
	return strings.Count(index.ReplaceAllString(field, ""), ".") < 2 && namesResource.MatchString(ending[len(ending)-1])
}

// maySharePlace reports whether a block may be in the project or the region of another only in the rehearsal. Every made-up project is
// the same one, and so is every made-up region. That does no harm if just one variable holds it.
func (e Evidence) maySharePlace(block addrs.Block, planned planjson.Resource) bool {
	return slices.ContainsFunc(e.Blocks[block].MadeUp, func(argument string) bool {
		return slices.Contains(places, argument) && e.TimesMadeUp(planned.Change.After.Get(argument).Text()) != 1
	})
}

// endingOf returns the last two steps of a field's path, in lower case and with no separators, by which the field is matched to an
// argument. The last step alone may be only the key of a map, as in limits.memory.
func endingOf(field string) []string {
	steps := strings.Split(strings.ToLower(notInAnyName.Replace(index.ReplaceAllString(field, ""))), ".")
	return steps[max(len(steps)-2, 0):]
}

// lacksMadeUpObject reports whether a request did not find the object that a made-up argument names, as bucket names one of buckets.
func (e Evidence) lacksMadeUpObject(request journal.Entry, block addrs.Block) bool {
	collection := strings.ToLower(path.Base(path.Dir(request.Object)))
	return request.Refusal.Status == http.StatusNotFound && slices.ContainsFunc(e.Blocks[block].MadeUp, func(argument string) bool {
		noun := namesResource.ReplaceAllString(notInAnyName.Replace(argument), "")
		return noun+"s" == collection
	})
}

func (e Evidence) hasOddName(block addrs.Block) bool {
	return slices.ContainsFunc(e.Arguments, func(argument scratch.Argument) bool { return argument.Block == block && argument.IsOddName })
}

// furtherFaults returns the messages for those of a refusal's further faults that are sure to be the configuration's.
func (e Evidence) furtherFaults(refusal journal.Refusal, block addrs.Block, planned planjson.Resource) (messages []string) {
	for _, fault := range refusal.Further {
		isGoogles := fault.Kind == journal.ByGoogle || fault.Kind == journal.Misplaced
		if isGoogles && !e.isExcusedByValue(fault, block, planned) && !e.isAboutMadeUpRegion(fault) {
			messages = append(messages, fault.Message)
		}
	}
	return messages
}

func (e Evidence) isAboutMadeUpRegion(refusal journal.Refusal) bool {
	return refusal.Kind == journal.Misplaced && e.HasMadeUp(cmp.Or(e.Region, invent.DefaultRegion))
}
