// Package cloudrun has the tables of Cloud Run's services, jobs, worker pools and domain mappings.
package cloudrun

import (
	"errors"
	"fmt"
	"strings"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/provider/catalog"
	. "steady.local/steady/internal/provider/catalog/row"
)

// Types returns Cloud Run's resource types, without their grants.
func Types() []*catalog.Type {
	return []*catalog.Type{serviceV1(), service(), job(), workerPool(), domainMapping()}
}

func annotations(keys schema.Fields, changeWithEveryWrite bool, traits ...Trait) schema.Fields {
	return schema.Fields{
		TextMap("annotations", "Annotations that this configuration owns. Other annotations are left alone.", keys, Keyed, All(traits...),
			func(f *schema.Field) { f.All = "effective_annotations" }),
		TextMap("effective_annotations", "Every annotation in the cloud, whoever set it.", nil, Output, At("annotations"),
			When(changeWithEveryWrite, Advisory)),
	}
}

// runLabels has the traits of Cloud Run's labels. No evidence says whether it keeps an empty one, so a reply may lack it.
func runLabels(check func(key, text string) error) Trait {
	return All(AddedByGoogle, EntriesCheckedBy(check), func(f *schema.Field) { f.MayDropEmpty = true })
}

var reservedPrefixes = []string{"run.googleapis.com/", "cloud.googleapis.com/", "serving.knative.dev/", "autoscaling.knative.dev/"}

func checkUnreserved(key, _ string) error {
	for _, prefix := range reservedPrefixes {
		if strings.HasPrefix(key, prefix) {
			return fmt.Errorf("the v2 API refuses keys under %s; use the argument for that setting", prefix)
		}
	}
	return nil
}

func checkV2Label(key, text string) error {
	return errors.Join(checkUnreserved(key, text), CheckRunLabel(key, text))
}
