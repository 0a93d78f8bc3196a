package serviceusage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

var servicePattern = regexp.MustCompile(`^[-a-z0-9.]+\.(googleapis\.com|cloud\.goog|google\.com|appspot\.com)$`)

// misnomers are wrong names that people often use for the APIs around Cloud Run.
var misnomers = strings.Fields(`cloudrun cloud-run cloudsql cloudsqladmin cloudstorage gcs functions cloudfunction scheduler kms resourcemanager
secretsmanager secretmanger secrets secret-manager artifact-registry artifactsregistry cloudpubsub cloudlogging cloudmonitoring clouddns gke vpc vpcconnector
computeengine cloudcompute kubernetes kubernetesengine cloudiam billing budgets cloudbudgets cloudspanner cloudredis cloudfirestore cloudcomposer filestore
vertexai cloudarmor loadbalancing cloudcdn identityplatform serverlessvpcaccess workflow apigateways sql calendar gmail-api
cloudtranslate cloudvision cloudspeech cloudeventarc cloudworkflows cloudbigquery cloudvpn cloudnat cloudiap cloudsecretmanager cloudloadbalancing
cloud-sql cloud-build cloud-scheduler cloud-tasks cloud-functions vertex-ai vertex firebasemessaging
firebasecloudmessaging cloudmessaging errorreporting trace profiler identityawareproxy`)

// unavailable are APIs that are retired, or that users cannot enable (CDCgov/phdi-google-cloud 945a668).
var unavailable = strings.Fields("clouddebugger cloudiot dataproc-control firebaseauth source stackdriverprovisioning")

// longNames are much used APIs whose names are long enough that no other API's is one letter away.
var longNames = strings.Fields(`artifactregistry certificatemanager cloudbilling cloudbuild cloudfunctions cloudresourcemanager cloudscheduler cloudtasks
iamcredentials monitoring secretmanager servicecontrol servicemanagement servicenetworking serviceusage vpcaccess`)

// isMisnamed reports whether an API's name is a common mistake or a misspelling, or is that of an API which cannot be enabled.
func isMisnamed(host string) bool {
	name := strings.TrimSuffix(host, suffix)
	isSlip := slices.ContainsFunc(longNames, func(known string) bool { return levenshtein.Distance(name, known, nil) == 1 })
	return isSlip || slices.Contains(misnomers, name) || slices.Contains(unavailable, name)
}
