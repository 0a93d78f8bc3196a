package roles

import (
	"regexp"
	"slices"
	"strings"
)

// This file has names that look like Google's roles and permissions, and that Google's list of August 2026 lacks. Each is a wrong word
// for something that Google has named already, so it is not likely to be added.

// withoutRoles lists the APIs that grant nothing through IAM, and the names of products whose roles start with another word.
var withoutRoles = strings.Fields(`calendar cloudtts drive gmail playintegrity sheets texttospeech vision webrisk
	acm artifact artifacts billingbudgets build cloudarmor cloudbilling cloudcdn clouddns clouderrorreporting cloudfirestore cloudiap cloudlogging
	cloudmessaging cloudmonitoring cloudpubsub cloudresourcemanager cloudrun cloudspanner cloudstorage cloudvision fcm filestore firebasemessaging
	firestore functions gcr gcs gke iamcredentials kms kubernetes profiler scheduler secret secrets sql sqladmin sts tasks trace translate vertex
	vertexai vpc`)

// invented lists, by service, the titles that people give to a role which has another.
var invented = map[string][]string{
	"aiplatform":       strings.Fields("developer endpointInvoker endpointUser invoker modelUser predictor"),
	"artifactregistry": strings.Fields("pull puller push pusher repositoryAdmin repoReader repoWriter"),
	"bigquery":         strings.Fields("dataReader dataWriter jobRunner"),
	"billing":          strings.Fields("budgetAdmin budgetsAdmin"),
	"cloudbuild":       strings.Fields("builder builds.admin builds.creator integrations.editor"),
	"cloudkms":         strings.Fields("cryptoKeyUser decrypter encrypter encrypterDecrypter"),
	"cloudscheduler":   strings.Fields("invoker jobAdmin jobCreator"),
	"cloudsql":         strings.Fields("connect connector databaseUser instanceAdmin user"),
	"cloudtasks":       strings.Fields("creator invoker taskCreator taskEnqueuer"),
	"cloudtrace":       strings.Fields("traceWriter writer"),
	"composer":         strings.Fields("environmentViewer"),
	"compute":          strings.Fields("firewallAdmin instanceUser loadBalancingAdmin securityPolicyAdmin sslCertificateAdmin"),
	"container":        strings.Fields("clusterDeveloper"),
	"datastore":        strings.Fields("dataEditor dataUser reader writer"),
	"eventarc":         strings.Fields("invoker receiver"),
	"firebase":         strings.Fields("authAdmin hostingAdmin messagingAdmin sdkAdmin testLab.admin"),
	"iam":              strings.Fields("projectIamAdmin serviceAccountActAs serviceAccountIamAdmin tokenCreator workloadIdentityAdmin workloadIdentityPoolUser"),
	"iap":              strings.Fields("httpsIapUser httpsResourceAccessAllowed tunnelUser user webAppUser webUser"),
	"logging":          strings.Fields("logReader logViewer logsViewer logsWriter writer"),
	"monitoring":       strings.Fields("alertPolicyAdmin metricReader metricViewer writer"),
	"pubsub":           strings.Fields("consumer topicAdmin topicPublisher"),
	"redis":            strings.Fields("client user"),
	"resourcemanager":  strings.Fields("projectAdmin projectEditor projectOwner projectViewer"),
	"run":              strings.Fields("deployer jobInvoker jobRunner jobsInvoker jobsRunner"),
	"secretmanager":    strings.Fields("accessor secretAdmin secretCreator secretReader secretVersionAccessor secretViewer secretWriter"),
	"serviceusage":     strings.Fields("consumer"),
	"storage":          strings.Fields("bucketAdmin bucketReader objectEditor objectReader objectWriter reader writer"),
	"vpcaccess":        strings.Fields("connectorUser"),
}

// IsInvented reports whether a name is known to be no role, though it has the form of one.
func IsInvented(name string) bool {
	rest, isPredefined := strings.CutPrefix(name, Prefix)
	service, title, _ := strings.Cut(rest, ".")
	isForAgent := strings.Contains(strings.ToLower(title), "serviceagent")
	return isPredefined && !isForAgent && (slices.Contains(withoutRoles, service) || slices.Contains(invented[service], title))
}

var (
	// withoutPermissions lists the names of products whose permissions start with another word.
	withoutPermissions = strings.Fields(`cloudlogging cloudmonitoring cloudresourcemanager cloudrun cloudstorage fcm firestore functions gcs gke
		iamcredentials kms scheduler secrets sql sqladmin tasks vertexai`)
	// inventedPermission matches the verbs of other clouds, and permissions that are put in the wrong collection.
	inventedPermission = regexp.MustCompile(`^(storage\.(objects|buckets)\.(read|write|put|upload|download|copy)|datastore\.entities\.(read|write)|` +
		`secretmanager\.secrets\.(access|addVersion)|secretmanager\.versions\.create|run\.(services|jobs)\.(invoke|deploy|execute|patch)|` +
		`pubsub\.subscriptions\.(pull|ack|acknowledge)|logging\.logEntries\.write|monitoring\.timeSeries\.write|cloudtasks\.tasks\.enqueue|` +
		`artifactregistry\.repositories\.(pull|push)|iam\.serviceAccounts\.(generateAccessToken|generateIdToken|impersonate))$`)
)

// IsInventedPermission reports whether a name is known to be no permission, though it has the form of one.
func IsInventedPermission(name string) bool {
	isOfNoService := slices.Contains(withoutPermissions, serviceOf(name)) && !strings.Contains(name, "/")
	return isOfNoService || inventedPermission.MatchString(name)
}
