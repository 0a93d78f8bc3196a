package catalog

import (
	"slices"
	"time"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// This file has what services, jobs and worker pools share in the v2 API.

func runV2(api API, name, noun, doc string, fields ...schema.Fields) *Type {
	id := "projects/{project}/locations/{location}/" + string(api) + "/{name}"
	return &Type{
		Name: name, Noun: noun, Doc: doc, API: api, NameField: "name", Identity: true, Timeout: 20 * time.Minute,
		ID: id, Imports: append([]string{id}, runImports...),
		Fields: slices.Concat(runV2Basics(api, noun), slices.Concat(fields...), runV2Outputs()),
		Finish: finishV2, Current: sameEtag, Loss: downtime(noun),
	}
}

func runV2Basics(api API, noun string) schema.Fields {
	name := matching(`^(projects/.+/)?[a-z]([a-z0-9-]{0,47}[a-z0-9])?$`, "a name of at most 49 "+runNameRule)
	if api == Jobs {
		name = matching(`^(projects/.+/)?[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`, "a name of at most 63 "+runNameRule)
	}
	return slices.Concat(schema.Fields{
		id(),
		text("name", "The "+noun+"'s name.", required, immutable, lastSegment, name, at()),
		region(),
		project(),
		text("launch_stage", "The least mature features that it may use.", resetsTo(`"GA"`), equalBy(stageAllows), oneOf(launchStages...),
			costs("Google refuses the change if a preview feature is still in use.")),
		text("client", "The name of the tool that deployed it.", stamp),
		text("client_version", "That tool's version.", stamp),
		block("binary_authorization", "Which images may be deployed.", schema.Fields{
			flag("use_default", "Whether the project's default policy applies.", excludes("policy")),
			text("policy", "The full name of the policy that applies."),
			text("breakglass_justification", "A reason to deploy in spite of the policy."),
		}),
		flag("deletion_protection", "Whether a destroy or a replacement fails.", local, byDefault("true"), zeroIsValue),
		deletionPolicy(),
		timeouts("create", "update", "delete"),
	}, labels(nil, runLabels(checkV2Label)), annotations(nil, false, entriesCheckedBy(checkUnreserved), addedByGoogle))
}

const runNameRule = "lower-case letters, digits and hyphens that starts with a letter and does not end in a hyphen"

func runV2Outputs() schema.Fields {
	condition := func() schema.Fields {
		return schema.Fields{
			text("type", "What the condition is about."),
			text("state", "Whether it holds."),
			text("message", "An explanation for people."),
			text("last_transition_time", "When it last changed."),
			text("severity", "How much a failure matters."),
			text("reason", "A general reason."),
			text("revision_reason", "A reason that concerns a revision."),
			text("execution_reason", "A reason that concerns an execution."),
		}
	}
	return schema.Fields{
		text("uid", "An identifier that is never used again.", output),
		text("create_time", "When it was created.", output),
		text("creator", "Who created it.", output),
		text("delete_time", "When it was deleted.", output),
		text("expire_time", "When, once deleted, it is gone for good.", output),
		text("update_time", "When it last changed.", volatile),
		text("last_modifier", "Who last changed it.", volatile),
		text("generation", "A number that grows with each change.", volatile),
		text("observed_generation", "The generation that is in force.", volatile),
		text("etag", "A fingerprint of this version.", volatile),
		flag("reconciling", "Whether a change is still being rolled out.", volatile),
		block("terminal_condition", "Whether it is ready, and why not.", condition(), volatile),
		blocks("conditions", "The conditions that readiness rests on.", condition(), volatile),
	}
}

// revisioned has the top-level fields of the types that make revisions.
func revisioned() schema.Fields {
	return schema.Fields{
		text("description", "A description of at most 512 characters.", matching(`(?s)^.{0,512}$`, "a text of at most 512 characters")),
		text("latest_created_revision", "The full name of the newest revision.", output, follows(field("template"))),
		text("latest_ready_revision", "The full name of the newest revision that became ready.", output, follows(field("template"))),
	}
}

func revisionName(name string, traits ...trait) *schema.Field {
	return text(name, "The revision's name, which starts with the resource's and must be new whenever the template changes.",
		stamp, follows(field("template")), all(traits...))
}

func templateMaps() schema.Fields {
	return schema.Fields{
		textMap("labels", "Labels for what the template makes.", nil, keyed, runLabels(checkV2Label)),
		textMap("annotations", "Annotations for what the template makes.", nil, keyed, addedByGoogle, entriesCheckedBy(checkUnreserved)),
	}
}

// instance has the fields that say where and as whom containers run.
func instance(api API) schema.Fields {
	return schema.Fields{
		serviceAccount("service_account"),
		text("encryption_key", "The full name of the Cloud KMS key that encrypts the images.", fullName),
		flag("gpu_zonal_redundancy_disabled", "Whether GPUs go without spare capacity in a second zone.", zeroIsSent),
		block("node_selector", "The hardware to run on.", schema.Fields{text("accelerator", "The kind of GPU, such as `nvidia-l4`.", required)}),
		block("vpc_access", "A way into a VPC network.", schema.Fields{
			text("connector", "The full name of a Serverless VPC Access connector.", shortName, excludes("network_interfaces")),
			text("egress", "Which traffic goes through the network.", resetsTo(`"PRIVATE_RANGES_ONLY"`), oneOf("ALL_TRAFFIC", "PRIVATE_RANGES_ONLY"),
				follows(hasNetwork),
				costs("Traffic to public addresses no longer goes through the network, or its NAT.")),
			blocks("network_interfaces", "A direct attachment to a network.", schema.Fields{
				text("network", "The network. Defaults to the subnetwork's.", serverDecides("null"), follows(field("subnetwork")), shortName),
				text("subnetwork", "The subnetwork. Defaults to the one named as the network.", serverDerives(field("network")), shortName,
					costs("Instances get their addresses from another range.")),
				texts("tags", "Network tags, for firewall rules."),
			}),
		}),
		volumes(api == Jobs),
	}
}

func hasNetwork(scope schema.Scope) value.Value {
	if scope.Find("connector").IsUnknown() || scope.Find("network_interfaces").IsUnknown() {
		return value.Unknown
	}
	return value.Bool(!scope.Find("connector").IsZero() || !scope.Find("network_interfaces").IsZero())
}

func volumes(forJob bool) *schema.Field {
	return blocks("volumes", "A volume that containers may mount.", schema.Fields{
		text("name", "The volume's name.", required),
		block("secret", "A Secret Manager secret, as files.", schema.Fields{
			text("secret", "The secret's short or full name.", required, shortName),
			fileMode("default_mode", "The files' permission bits, as a decimal number."),
			blocks("items", "One file. With none, the latest version appears under the secret's name.", schema.Fields{
				text("path", "The file's path in the volume.", required),
				text("version", "The version's number, or `latest`.", when(forJob, required)),
				fileMode("mode", "The file's permission bits, as a decimal number."),
			}),
		}),
		block("cloud_sql_instance", "Sockets of Cloud SQL instances. The volume is to be named `cloudsql`.", schema.Fields{
			texts("instances", "Connection names, as `PROJECT:REGION:INSTANCE`.", unordered, when(!forJob, set)),
		}, zeroIsValue),
		emptyDir(all(byDefault(`"MEMORY"`), oneOf("MEMORY", "DISK"))),
		block("gcs", "A Cloud Storage bucket, through FUSE.", schema.Fields{
			text("bucket", "The bucket's name.", required),
			flag("read_only", "Whether writes are refused."),
			texts("mount_options", "Options for gcsfuse, without their leading hyphens."),
		}),
		nfs(when(!forJob, required)),
	}, byName, cloudSQLFloats)
}

func containers(api API, fields schema.Fields, traits ...trait) *schema.Field {
	return blocks("containers", "A container.", slices.Concat(containerBasics(), schema.Fields{
		text("name", "The container's name. Ownership follows it when containers change places."),
		text("working_dir", "The working directory, in place of the image's."),
		texts("depends_on", "The containers that must start first."),
		env(required, block("value_source", "Where the value comes from.", schema.Fields{
			block("secret_key_ref", "A Secret Manager secret.", schema.Fields{
				text("secret", "The secret's short or full name.", required, shortName),
				text("version", "The version's number, or `latest`.", when(api == Jobs, required)),
			}),
		})),
		volumeMounts(readBy(pathAsAsked), impliedCloudSQLMount),
	}, fields), byName, all(traits...))
}

func plainResources() *schema.Field {
	return block("resources", "What the container may use.", schema.Fields{limits(false)}, resetsTo("null"))
}

// splits are the shares of traffic or of instances. The enum's values start with the prefix.
func splits(name, doc, prefix string, fields ...*schema.Field) *schema.Field {
	latest, revision := value.String(prefix+"LATEST"), value.String(prefix+"REVISION")
	return blocks(name, doc, append(schema.Fields{
		text("type", "Whether the share follows the latest revision or a named one.", oneOf(latest.Text(), revision.Text()),
			derivedBy(func(scope schema.Scope) value.Value { return unlessNamed(scope.Find("revision"), latest, revision) }), unsaidIsImplied),
		text("revision", "The revision's name.", lastSegment),
		number("percent", "The share. Defaults to 100 for a sole one, and else to 0.", computed, upTo(100),
			derivedBy(func(scope schema.Scope) value.Value {
				if scope.Find(name).Len() == 1 {
					return value.Int(100)
				}
				return value.Int(0)
			})),
	}, fields...), resetsTo(`[{"type": `+latest.String()+`, "percent": 100}]`), protection, allToLatest)
}

var allToLatest = costs("Everything moves to the latest revision at once.")

// unsaidIsImplied is for a field that only repeats what another says, so replies may lack it.
var unsaidIsImplied = equalBy(func(_, have value.Value, _ schema.Facts) bool { return have.Text() == "" })

func unlessNamed(name, unnamed, named value.Value) value.Value {
	switch {
	case name.IsUnknown():
		return name
	case name.IsZero():
		return unnamed
	}
	return named
}

func splitStatuses(name string, fields ...*schema.Field) *schema.Field {
	return blocks(name, "The shares that are in force.", append(schema.Fields{
		text("type", "Whether the share follows the latest revision."),
		text("revision", "The revision's name."),
		number("percent", "The share."),
	}, fields...), volatile)
}

func downtime(noun string) string {
	return "The " + noun + " is deleted with its history, and does not run until it is made again. Its IAM grants go with it: apply again to restore those that Steady manages."
}
