// Package journal describes what an emulator was asked to do, and what each request depended on.
//
// Everything is called by its full resource name, with the project's id: for example
// secretmanager.googleapis.com/projects/demo/secrets/token or storage.googleapis.com/buckets/data. The journal holds
// names and Google's messages, and no request body.
package journal

// Kind is the sort of thing that a request can need.
type Kind string

// The kinds.
const (
	// API is an enabled API, named serviceusage.googleapis.com/projects/PROJECT/services/HOST.
	API Kind = "api"
	// Account is a service account, named iam.googleapis.com/projects/PROJECT/serviceAccounts/EMAIL.
	Account Kind = "account"
	// SecretVersion is an enabled version of a secret. Its name ends in a number, an alias or "latest".
	SecretVersion Kind = "secret-version"
	// Grant is a role that a member has on the named object.
	Grant Kind = "grant"
	// Object is any other resource.
	Object Kind = "object"
)

// Thing is something that a write can make, and that a request can need. It can be the key of a map.
type Thing struct {
	Kind Kind
	Name string
	// Member and Role are set for a Grant alone. In a Need, the role is the narrowest predefined one that would do.
	Member, Role string
}

// Need is a thing that a request depended on, and whether it was there.
type Need struct {
	Thing
	// Permission is what a Grant must give. Any role that gives it will do, on the object or on its project.
	Permission string
	// Addressed says that the request was about the thing itself, as a data source's is, and did not just refer to it.
	Addressed bool
	// Met says that the thing existed. Assumed says that it did not, and that the caller had it assumed to.
	Met, Assumed bool
	// MetBy lists the earlier writes that met the need, any one of which is enough. It is empty for a need that is met
	// by what every project starts with, or by what a data folder held at the start.
	MetBy []Source
}

// Source is a write that met a need, and the thing with which it did. For a Grant that may be a wider role, or one on
// the project.
type Source struct {
	// Entry is the Number of the write.
	Entry int
	Thing Thing
}

// Entry is one write. A read has an entry only if it needed something that was not there.
type Entry struct {
	// Number counts the entries from 1, in the order in which the requests took effect.
	Number int
	Write  bool
	// Action is create, update, delete, setIamPolicy, get, or the name of another method, such as addVersion.
	Action string
	// Object is what the request was about. For a create that was refused before it had a name, it is the collection.
	Object string
	// Service is the API's host. Modelled says that it follows evidence of Google's behaviour; otherwise it is generic,
	// and follows only its discovery document.
	Service  string
	Modelled bool
	// Needs are recorded whether or not the emulator enforces them.
	Needs []Need
	// Made lists what the write brought about: objects, enabled APIs, and each grant that it added to a policy.
	Made []Thing
	// Refusal is nil for a request that succeeded, or whose operation is still pending.
	Refusal *Refusal
}

// Refusal is the reason why a request failed.
type Refusal struct {
	// Status is the HTTP status. It is 200 where the request was accepted and its operation failed, and 501 for a
	// method that is not emulated.
	Status  int
	Message string
	// Missing lists the needs that caused the refusal. It is empty if the request itself was at fault.
	Missing []Need
}
