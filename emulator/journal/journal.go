// Package journal describes what an emulator was asked to do, and what each request depended on.
//
// Everything is called by its full resource name, with the project's id: for example
// secretmanager.googleapis.com/projects/demo/secrets/token or storage.googleapis.com/buckets/data. The journal holds
// names and Google's messages, and no request body.
//
// Needs are recorded whether or not the emulator enforces them, so one run in which nothing is refused shows all that
// a configuration depends on, whatever order its requests took:
//
//   - A need with MetBy or MetLaterBy depends on one of those writes, and only works if one is sure to come first.
//   - A need that is Met, with no MetBy, depends on what every project starts with.
//   - Any other is for something that the run never made. It is either missing, or was made elsewhere.
package journal

// Kind is the sort of thing that a request can need.
type Kind string

// These are the kinds of thing.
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
	// AddressedBy is set if the request read or changed the needed thing itself, and is then the request's Action. For example, it is get
	// for a data source, and getIamPolicy for a grant on the thing. It is empty if the request only referred to the thing.
	AddressedBy string
	// Met says that the thing existed. Assumed says that it did not, but that Options.Assume had the emulator treat it as existing.
	Met, Assumed bool
	// MetBy lists the earlier writes that met the need, any one of which is enough. It is empty for a need that is met
	// by what every project starts with, or by what a data folder held at the start.
	MetBy []Source
	// MetLaterBy lists, for a need that was not met, the later writes that would have met it had they come first.
	MetLaterBy []Source
}

// Source is a write that meets a need, with the thing that it made to meet it. For a needed Grant, that thing may be a wider role, or a
// grant on the project. The thing is named because one write can make many, as when a client enables APIs or changes a policy in a batch.
type Source struct {
	// Entry is the Number of the write.
	Entry int
	Thing Thing
}

// Fidelity says how closely the emulator followed Google in serving a request.
type Fidelity string

// These are the levels of Fidelity.
const (
	// Modelled follows evidence of Google's defaults, rewrites and refusals.
	Modelled Fidelity = "modelled"
	// Generic follows the API's discovery document: it checks names and types of fields, and little else.
	Generic Fidelity = "generic"
	// NotEmulated is a request that nothing served. Its Refusal says what was asked for.
	NotEmulated Fidelity = "not-emulated"
)

// Entry records one request. There is no entry for a request that failed because of Weather, that exceeded the limits on size and
// nesting, or that was for the metadata server. A request to use the emulator as an HTTPS proxy has the Action CONNECT. hashicorp/google
// always sends one for openidconnect.googleapis.com:443, and ignores the refusal.
type Entry struct {
	// Number counts the entries from 1, in the order in which the requests took effect.
	Number int
	// Write is false for a read, a poll and a dry run.
	Write bool
	// Action is create, update, delete, get, list, setIamPolicy, or the name of another method, such as addVersion.
	// Where no method matched, it is the HTTP method.
	Action string
	// Request names the API, the collection and the Action, as in run.services.create. Package roles knows its permission.
	Request string
	// ActsAs is the service account that the caller must be allowed to act as, if any.
	ActsAs string
	// Uses has the permissions that the caller needs on what the request refers to, such as compute.backendServices.use.
	Uses []string
	// Object is what the request was about. For a create that was refused before it had a name, it is the collection.
	// Where no method matched, it is the host and the path.
	Object string
	// Service is the API's host, or else the host that the request was sent to.
	Service  string
	Fidelity Fidelity
	Needs    []Need
	// Made lists what the write brought about: objects, enabled APIs, and each grant that it added to a policy.
	Made []Thing
	// Refusal is nil for a request that succeeded, or whose operation is still pending. Some refusals are routine. For example, a client
	// reads a name and expects a 404 to confirm that it is free, or meets a conflict on a policy and writes it again.
	Refusal *Refusal
}

// RefusalKind says what a refusal stands for, so that nobody has to read its message.
type RefusalKind string

// The kinds of refusal.
const (
	// ByGoogle is what Google would answer too.
	ByGoogle RefusalKind = ""
	// Protected is Google's answer to the deletion of an object whose protection is on.
	Protected RefusalKind = "protected"
	// Misplaced is Google's answer to a request that links two things which must be in the same region, but are not. The mistake may be in
	// the region of either.
	Misplaced RefusalKind = "misplaced"
	// Unserved is the emulator's answer to a request that it does not emulate.
	Unserved RefusalKind = "unserved"
	// UnknownField is the answer to a member or a value that the emulator's copy of the API's description lacks.
	UnknownField RefusalKind = "unknown-field"
)

// Refusal is the reason why a request failed.
type Refusal struct {
	// Status is the HTTP status. It is 200 where the request was accepted and its operation failed.
	Status  int
	Message string
	Kind    RefusalKind
	// Field is the path of the request's member that is at fault, if the refusal names one.
	Field string
	// IsAboutKey says that Field is a map, and that the fault is in one of its keys.
	IsAboutKey bool
	// IsInUse says that a deletion was refused because another resource uses the object.
	IsInUse bool
	// Missing lists the needs that caused the refusal. It is empty if the request itself was at fault.
	Missing []Need
	// Further has the faults that were found in other fields of the request. The client was not told of them.
	Further []Refusal
}

// Assumptions returns what was assumed to exist and never made, each once, in the order in which it was first needed.
func Assumptions(entries []Entry) []Thing {
	var things []Thing
	listed := map[Thing]bool{}
	for _, entry := range entries {
		for _, need := range entry.Needs {
			if need.Assumed && len(need.MetLaterBy) == 0 && !listed[need.Thing] {
				things, listed[need.Thing] = append(things, need.Thing), true
			}
		}
	}
	return things
}
