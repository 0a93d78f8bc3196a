// Package handover carries changes to private state from one run of an engine to the next.
//
// A plan sees the configuration and saves nothing. A refresh saves private state and sees no
// configuration. So a provider makes an Offer for each resource during a plan, a command approves
// some of the offers, and a refresh stores those. Package amend is the command's side.
package handover

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const variable = "STEADY_HANDOVER"

// Session is one command's hand-over. The providers of both runs find it in a variable.
type Session struct {
	// Folder is private to its owner, since it holds resources' state.
	Folder string
	// Task tells providers which offers to make, such as "record".
	Task string
	// Storing is false during the plan, and true during the refresh.
	Storing bool
}

// Current returns the session that the engine was started in. It is zero in an ordinary run.
func Current(getenv func(string) string) (s Session) {
	if json.Unmarshal([]byte(getenv(variable)), &s) != nil {
		return Session{}
	}
	return s
}

// Variable returns the environment entry that Current reads.
func (s Session) Variable() string {
	encoded, _ := json.Marshal(s) // It holds only text and a flag.
	return variable + "=" + string(encoded)
}

// Collects reports whether this run is the plan of that task.
func (s Session) Collects(task string) bool { return s.Task == task && !s.Storing }

// Key names a resource. A provider knows no address, so it goes by the id in state.
type Key struct{ Type, ID string }

// Offer is what a provider has for one resource.
type Offer struct {
	// Private has the members of private state to set, or with null to remove. The others stay.
	Private map[string]json.RawMessage
	// Report is for the command, in a form that the task decides.
	Report json.RawMessage
}

// The kinds of file in the folder.
const offered, approved, stored, refreshed = "offered", "approved", "stored", "refreshed"

// Offer leaves an offer for the command.
func (s Session) Offer(key Key, offer Offer) error { return put(s, offered, key, offer) }

// Offered returns the offer for a resource, or nil if no provider made one.
func (s Session) Offered(key Key) (*Offer, error) { return get[Offer](s, offered, key) }

// Approve lets the refresh store an offer.
func (s Session) Approve(key Key, offer Offer) error { return put(s, approved, key, offer) }

// WasStored reports whether the refresh took up the resource's offer.
func (s Session) WasStored(key Key) bool {
	_, err := os.Stat(s.file(stored, key))
	return err == nil
}

func (s Session) file(kind string, key Key) string {
	return filepath.Join(s.Folder, fmt.Sprintf("%s-%x", kind, sha256.Sum256([]byte(key.Type+" "+key.ID))))
}

func put[T any](s Session, kind string, key Key, content T) error {
	encoded, err := json.Marshal(content)
	if err != nil {
		return err
	}
	// Two addresses may hold one object, so the file appears whole or not at all.
	draft, err := os.CreateTemp(s.Folder, "draft")
	if err != nil {
		return err
	}
	_, err = draft.Write(encoded)
	return errors.Join(err, draft.Close(), os.Rename(draft.Name(), s.file(kind, key)))
}

func get[T any](s Session, kind string, key Key) (*T, error) {
	encoded, err := os.ReadFile(s.file(kind, key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	content := new(T)
	return content, json.Unmarshal(encoded, content)
}
