package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

func oneOf(allowed ...string) trait {
	return func(f *schema.Field) {
		f.Doc += " One of `" + strings.Join(allowed, "`, `") + "`."
		f.Choices = allowed
		f.Check = func(v value.Value) error {
			if slices.Contains(allowed, v.Text()) {
				return nil
			}
			return fmt.Errorf("%s is not one of %s", v, strings.Join(allowed, ", "))
		}
	}
}

// oneOfAnyCase is oneOf for an enum whose values, all in capitals, Google takes in any case.
func oneOfAnyCase(allowed ...string) trait {
	return all(anyCase, oneOf(allowed...), func(f *schema.Field) {
		exact := f.Check
		f.Check = func(v value.Value) error { return exact(value.String(strings.ToUpper(v.Text()))) }
	})
}

func upTo(most int64) trait {
	return checkedBy(func(v value.Value) error {
		if v.Int() < 0 || v.Int() > most {
			return fmt.Errorf("%s is not between 0 and %d", v, most)
		}
		return nil
	})
}

var count = upTo(1<<31 - 1)

// lazyPattern compiles on first use: counted repetitions are slow to compile at every start.
func lazyPattern(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(s string) bool { return compiled().MatchString(s) }
}

func matching(pattern, allowed string) trait {
	matches := lazyPattern(pattern)
	return checkedBy(func(v value.Value) error {
		if !matches(v.Text()) {
			return fmt.Errorf("%s is not %s", v, allowed)
		}
		return nil
	})
}

func checkQuantity(_, text string) error {
	if parseQuantity(text) == nil {
		return fmt.Errorf("%q is not a quantity such as 1, 500m, 512Mi or 2Gi", text)
	}
	return nil
}

var isSeconds = lazyPattern(`^\d+(\.\d{1,9})?s$`)

func checkDuration(v value.Value) error {
	if !isSeconds(v.Text()) {
		return fmt.Errorf("%s is not a number of seconds that ends in s, such as 300s or 3.5s", v)
	}
	return nil
}

var timeSpan = checkedBy(func(v value.Value) error {
	if d, err := time.ParseDuration(v.Text()); err != nil || d < 0 {
		return fmt.Errorf("%s is not a length of time such as 30s, 10m or 1h30m", v)
	}
	return nil
})

var date = checkedBy(func(v value.Value) error {
	if _, err := time.Parse(time.DateOnly, v.Text()); err != nil {
		return fmt.Errorf("%s is not a date such as 2030-01-31", v)
	}
	return nil
})

var (
	isLabelKey   = lazyPattern(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$`)
	isLabelValue = lazyPattern(`^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$`)
)

func checkLabel(key, text string) error {
	const allowed = "at most 63 lower-case letters, digits, underscores and hyphens"
	if !isLabelKey(key) {
		return errors.New("a label's key starts with a letter and has " + allowed)
	}
	if !isLabelValue(text) {
		return errors.New("a label's value has " + allowed)
	}
	return nil
}

// checkRunLabel leaves keys with a prefix to Google, whose own labels break the usual rules.
func checkRunLabel(key, text string) error {
	if strings.Contains(key, "/") {
		return nil
	}
	return checkLabel(key, text)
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
	return errors.Join(checkUnreserved(key, text), checkRunLabel(key, text))
}

// refusedBecause is for an argument of hashicorp/google that the API has no place for.
func refusedBecause(why string) trait {
	return checkedBy(func(value.Value) error { return errors.New(why) })
}
