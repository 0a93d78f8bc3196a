package settle

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
)

// recordFormat is the version of the record. One in a newer format is passed over, which hides nothing.
const recordFormat = 1

// Record is what applies have shown about one resource. It holds paths and digests, and never a value.
type Record struct {
	Format int `json:"format"`
	// Release is the incumbent that Differences were seen with.
	Release     string `json:"release,omitempty"`
	Differences []Seen `json:"differences,omitempty"`
	// Settings are the values that a configuration has set, and that Google may keep once it no longer does.
	Settings []Seen `json:"settings,omitempty"`
	// Blank is the incumbent's private state, if that was "null" or "{}". With none at all it is empty too.
	Blank string `json:"blank,omitempty"`
}

// Seen is one place in a resource, with digests of what was asked for there and of what the cloud held.
type Seen struct {
	Path  Path   `json:"path"`
	Asked string `json:"asked,omitempty"`
	Held  string `json:"held"`
	// Tried is set if a write has left the difference as it is, and Added if that was a create to which Google added it.
	Tried    bool `json:"tried,omitempty"`
	Added    bool `json:"added,omitempty"`
	Accepted bool `json:"accepted,omitempty"`
}

func (r Record) isEmpty() bool { return len(r.Differences)+len(r.Settings) == 0 }

// The record is one more member of the JSON object that is the incumbent's private state. Its value is
// JSON in base64, which is the one form that both of the incumbent's plugin libraries pass over.
const memberName = "steady_settle"

var member = regexp.MustCompile(`"` + memberName + `":"([A-Za-z0-9+/=]*)"`)

// detach splits private state into the record and the incumbent's own bytes, just as it gave them.
func detach(private []byte) (r Record, own []byte) {
	at := member.FindSubmatchIndex(private)
	if at == nil {
		return Record{}, private
	}
	text, _ := base64.StdEncoding.DecodeString(string(private[at[2]:at[3]]))
	if json.Unmarshal(text, &r) != nil || r.Format != recordFormat {
		r = Record{Blank: r.Blank}
	}
	before, after := private[:at[0]], private[at[1]:]
	if rest, followed := bytes.CutPrefix(after, []byte(",")); followed {
		return r, slices.Concat(before, rest)
	}
	if rest, follows := bytes.CutSuffix(before, []byte(",")); follows {
		return r, slices.Concat(rest, after)
	}
	return r, []byte(r.Blank)
}

// attach is the reverse of detach. Private state that is no JSON object goes without a record.
func (r Record) attach(own []byte) []byte {
	members, isObject := bytes.CutPrefix(own, []byte("{"))
	switch {
	case r.isEmpty():
		return own
	case isBlank(own):
		members = []byte("}")
	case isObject && bytes.HasPrefix(members, []byte(`"`)):
		members = slices.Concat([]byte(","), members)
	default:
		return own
	}
	return slices.Concat([]byte(`{"`+memberName+`":`), r.encoded(own), members)
}

// encoded returns the value of the record's member, or null for an empty record.
func (r Record) encoded(own []byte) json.RawMessage {
	if r.isEmpty() {
		return json.RawMessage("null")
	}
	if r.Format, r.Blank = recordFormat, ""; isBlank(own) {
		r.Blank = string(own)
	}
	text, _ := json.Marshal(r) // It holds only text, numbers and flags.
	return json.RawMessage(`"` + base64.StdEncoding.EncodeToString(text) + `"`)
}

func isBlank(own []byte) bool { return len(own) == 0 || string(own) == "null" || string(own) == "{}" }
