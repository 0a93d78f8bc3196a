package platform

import (
	"strings"

	"steady.local/steady/emulator/journal"
)

// CheckKeyName refuses a Cloud KMS key that is given by its short name.
func CheckKeyName(field, key string) error {
	if key != "" && !strings.Contains(key, "/") {
		return Invalid.At(field, "A key must be of the form %s.", CryptoKeyForm)
	}
	return nil
}

// CheckKeyLocation refuses a Cloud KMS key that is not in a resource's location. It checks nothing if either location is not known.
func CheckKeyLocation(key, location string) error {
	own := Name("/" + key).In("locations")
	if own == "" || location == "" || strings.EqualFold(own, location) {
		return nil
	}
	return Labelled(journal.Misplaced, Invalid.Errorf("The location of the Cloud KMS key, %s, must be that of the resource, %s.", own, location))
}

// RequireKey returns an error if a Cloud KMS key is missing, is not in the location, or may not be used by the service's agent
// (cloud.google.com/kms/docs/cmek). With an empty key it checks nothing, and with an empty location it does not compare locations.
func (w *World) RequireKey(key, agent, location string) error {
	if err := CheckKeyName("kmsKeyName", key); err != nil && w.IsStrict() {
		return err
	}

	name := w.Name("cloudkms", key)
	if name.Collection() != "cryptoKeys" {
		return nil
	}

	if err := CheckKeyLocation(key, location); err != nil && w.Prerequisites {
		return err
	}

	exists, isGranted := w.Require(name), w.RequireGrant(agent, UseKey, name)
	if !exists || !isGranted {
		return Forbidden.Errorf("Permission denied on Cloud KMS key. Please ensure that %s has been authorized to use this key.", agent)
	}
	return nil
}
