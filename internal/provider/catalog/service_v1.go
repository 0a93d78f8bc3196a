package catalog

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

const (
	launchStageKey = "run.googleapis.com/launch-stage"
	throttlingKey  = "run.googleapis.com/cpu-throttling"
)

func serviceV1() *Type {
	const form = "locations/{location}/namespaces/{project}/services/{name}"
	return &Type{
		Name: "google_cloud_run_service", Noun: "service", Doc: "A Cloud Run service, through the Knative-style v1 API.",
		Version: 2, API: ServicesV1, NameField: "name", Identity: true, Timeout: 20 * time.Minute,
		ID: form, Imports: []string{form, "{location}/{project}/{name}", "{location}/{name}"},
		Lint: lintServiceV1, Check: checkServiceV1, Finish: finishServiceV1, Complete: namespaceIsProject, Current: sameResourceVersion,
		Loss: downtime("service"),
		Fields: schema.Fields{
			id(),
			text("name", "The service's name.", required, immutable, at(),
				matching(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`, "a name of at most 63 "+runNameRule)),
			region(),
			project(),
			flag("autogenerate_revision_name", "Whether a revision name in the configuration is an error. Google names revisions that have none.",
				local, byDefault("false")),
			deletionPolicy(),
			timeouts("create", "update", "delete"),
			metadata(serviceAnnotationKeys(), true, computed),
			block("template", "What each revision runs.", schema.Fields{revisionMetadata(), revisionSpec()}, group, at("spec", "template")),
			blocks("traffic", "A share of the requests.", schema.Fields{
				number("percent", "The share.", required, upTo(100)),
				text("revision_name", "The revision's name."),
				flag("latest_revision", "Whether the share follows the latest revision.", derivedBy(func(scope schema.Scope) value.Value {
					return unlessNamed(scope.Find("revision_name"), value.Bool(true), value.Bool(false))
				})),
				trafficTag(),
				text("url", "The tag's address, where Google gives it here.", output, follows(field("tag"))),
			}, resetsTo(`[{"percent": 100, "latest_revision": true}]`), protection, allToLatest, at("spec", "traffic")),
			block("status", "What is in force.", schema.Fields{
				knativeConditions(),
				number("observed_generation", "The generation that is in force.", volatile),
				text("latest_created_revision_name", "The newest revision.", follows(field("template"))),
				text("latest_ready_revision_name", "The newest revision that became ready.", follows(field("template"))),
				text("url", "The service's main address.", follows(addressSourceV1)),
				blocks("traffic", "The shares that are in force.", schema.Fields{
					number("percent", "The share."),
					text("revision_name", "The revision's name."),
					flag("latest_revision", "Whether the share follows the latest revision."),
					text("tag", "The share's tag."),
					text("url", "The tag's address."),
				}, volatile),
			}, output),
		},
	}
}

func addressSourceV1(scope schema.Scope) value.Value {
	if scope.Find("url").IsZero() {
		return value.Unknown
	}
	return scope.Find("metadata").Get("annotations", "run.googleapis.com/default-url-disabled")
}

func serviceAnnotationKeys() schema.Fields {
	return schema.Fields{
		key(launchStageKey, "The least mature features that it may use.", equalBy(stageAllows)),
		key("run.googleapis.com/ingress", "Where requests may come from.", byDefault(`"all"`), opensToInternet),
		key("run.googleapis.com/custom-audiences", "Further audiences, as JSON.", sameJSON),
	}
}

func revisionMetadata() *schema.Field {
	return block("metadata", "The revision's name, labels and settings.", append(schema.Fields{
		revisionName("name", computed),
		text("namespace", "The revision's project.", stamp, computed, sameProject, unreported),
		textMap("labels", "Labels for the revision.", nil, keyed, computed, runLabels(checkRunLabel)),
		textMap("annotations", "Annotations for the revision, which hold many of its settings.", schema.Fields{
			key("autoscaling.knative.dev/maxScale", "The most instances.", usually(`"100"`)),
			key("run.googleapis.com/network-interfaces", "Direct attachments to networks, as JSON.", sameJSON),
			key("run.googleapis.com/container-dependencies", "Which containers start first, as JSON.", sameJSON),
			key("run.googleapis.com/vpc-access-egress", "Which traffic goes through the network.", sameText(func(egress string) string {
				return strings.TrimSuffix(egress, "-traffic")
			})),
		}, keyed, computed, addedByGoogle),
	}, objectOutputs(false)...), group)
}

// usually gives a key the value that the server tends to add, which is never sent.
func usually(json string) trait { return all(serverDecides(json), byQuota) }

func revisionSpec() *schema.Field {
	return block("spec", "The revision's containers and how they run.", schema.Fields{
		serviceAccount("service_account_name"),
		concurrency("container_concurrency"),
		number("timeout_seconds", "How long a request may take.", resetsTo("300"), zeroIsDefault, upTo(3600), requestsCutOff),
		textMap("node_selector", "The hardware to run on, under `run.googleapis.com/accelerator`.", nil),
		text("serving_state", "Always empty.", output, at(), deprecated("Cloud Run no longer reports it.")),
		blocks("containers", "A container.", containerV1(), stamp, byName),
		blocks("volumes", "A volume that containers may mount.", schema.Fields{
			text("name", "The volume's name.", required),
			block("secret", "A Secret Manager secret, as files.", schema.Fields{
				text("secret_name", "The secret's name, or its alias.", required),
				fileMode("default_mode", "The files' permission bits, as a decimal number."),
				blocks("items", "One file. With none, the latest version appears under the secret's name.", schema.Fields{
					text("key", "The version's number, or `latest`.", required),
					text("path", "The file's path in the volume.", required),
					fileMode("mode", "The file's permission bits, as a decimal number."),
				}),
			}),
			emptyDir(absentMeans("Memory")),
			block("csi", "A Cloud Storage bucket, through FUSE.", schema.Fields{
				text("driver", "`gcsfuse.run.googleapis.com`.", required),
				flag("read_only", "Whether writes are refused.", resetsTo("false"), costs("Containers can write to the bucket.")),
				textMap("volume_attributes", "The driver's settings: `bucketName` and `mountOptions`.", nil),
			}),
			nfs(required),
		}, byName, cloudSQLFloats),
	}, group)
}

func containerV1() schema.Fields {
	reference := func(name, doc string) *schema.Field {
		return block(name, doc, schema.Fields{
			flag("optional", "Whether it may be missing."),
			block("local_object_reference", "Which one.", schema.Fields{text("name", "Its name.", required)}),
		})
	}
	const unsupported = "hashicorp/google has deprecated it."
	return slices.Concat(containerBasics(), schema.Fields{
		text("name", "The container's name. Ownership follows it when containers change places.", serverDecides("null")),
		text("working_dir", "The working directory, in place of the image's.", deprecated(unsupported)),
		env(all(), block("value_from", "Where the value comes from.", schema.Fields{
			block("secret_key_ref", "A Secret Manager secret.", schema.Fields{
				text("name", "The secret's name, or its alias.", required),
				text("key", "The version's number, or `latest`.", required),
			}, required),
		})),
		blocks("env_from", "A source of many variables, which Cloud Run does not support.", schema.Fields{
			text("prefix", "A prefix for their names."),
			reference("config_map_ref", "A ConfigMap."),
			reference("secret_ref", "A Kubernetes secret."),
		}, deprecated(unsupported)),
		blocks("ports", "The port that requests are sent to.", append(portFields(), text("protocol", "`TCP`.", absentMeans("TCP"))),
			servingPorts(`[{"name": "http1", "container_port": 8080}]`)),
		block("resources", "What the container may use.", schema.Fields{
			limits(true),
			textMap("requests", "The least that the container needs.", nil, sameQuantity, entriesCheckedBy(checkQuantity)),
		}, resetsTo("null"), follows(isSidecar)),
		volumeMounts(all()),
		servingStartupProbe(),
		livenessProbe(httpProbeWithHeaders(), grpcProbe()),
		readinessProbe(),
	})
}

func finishServiceV1(w Write) (value.Value, *Finding) {
	template := []string{"spec", "template"}
	// v1 has no flag to force a revision. gcloud changes this label too; Steady's goes with the next change.
	const ours = "steady-"
	nonce := []string{"spec", "template", "metadata", "labels", "client.knative.dev/nonce"}
	switch unchanged := w.Desired.Get(template...).Equal(w.Live.Get(template...)); {
	case unchanged && w.NewRevision:
		w.Desired = w.Desired.Set(value.String(ours+strings.ToLower(rand.Text())), nonce...)
	case !unchanged && strings.HasPrefix(w.Desired.Get(nonce...).Text(), ours):
		w.Desired = w.Desired.Set(value.Null, nonce...)
	}
	w.Desired, _ = declareLaunchStage(w)
	return dropUsedRevisionName(w, w.Config.Get("template", "metadata", "name"), "template.metadata.name", template, "metadata", "name")
}

// declareLaunchStage sends the configured stage with every write, since replies drop it.
func declareLaunchStage(w Write) (value.Value, *Finding) {
	if stage := w.Config.Get("metadata", "annotations", launchStageKey); stage.Exists() {
		return w.Desired.Set(stage, "metadata", "annotations", launchStageKey), nil
	}
	return w.Desired, nil
}
