package catalog

import (
	"math/big"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// The facts that equality reads. A project's id is also a fact, under ProjectIDFact + its number.
const (
	ProjectFact   = "project"
	ProjectIDFact = "project/"
)

// ProjectNumberMark stands in a documented default for the number of the resource's project.
const ProjectNumberMark = "PROJECT_NUMBER"

// sameWhen compares strings, or lists of them in any order, by a canonical form.
func sameWhen(canonical func(string, schema.Facts) string) trait {
	forms := func(v value.Value, facts schema.Facts) []string {
		if v.Kind() != value.ListKind {
			return []string{canonical(v.Text(), facts)}
		}
		list := make([]string, v.Len())
		for i, item := range v.Items() {
			list[i] = canonical(item.Text(), facts)
		}
		slices.Sort(list)
		return slices.Compact(list)
	}
	return equalBy(func(want, have value.Value, facts schema.Facts) bool {
		return want.Exists() && have.Exists() && (want.Equal(have) || slices.Equal(forms(want, facts), forms(have, facts)))
	})
}

func sameText(canonical func(string) string) trait {
	return sameWhen(func(s string, _ schema.Facts) string { return canonical(s) })
}

// absentMeans makes one value the same as none.
func absentMeans(meaning string) trait {
	return equalBy(func(want, have value.Value, _ schema.Facts) bool {
		return want.IsZero() && have.Text() == meaning || have.IsZero() && want.Text() == meaning
	})
}

var (
	anyCase     = sameText(strings.ToUpper)
	lastSegment = sameText(path.Base)
	sameProject = sameWhen(projectID)
	sameJSON    = sameText(func(s string) string {
		if parsed, err := value.Parse([]byte(s)); err == nil {
			return parsed.String()
		}
		return s
	})
	quantity = all(checkedBy(func(v value.Value) error { return checkQuantity("", v.Text()) }), sameQuantity)
	duration = all(checkedBy(checkDuration), sameText(func(s string) string {
		if d, err := time.ParseDuration(s); err == nil {
			return d.String()
		}
		return s
	}))
	sameQuantity = sameText(func(s string) string {
		if amount := parseQuantity(s); amount != nil {
			return amount.String()
		}
		return s
	})
	// Within the resource's own project, a secret or a network has a short name too.
	shortName = sameWhen(func(name string, facts schema.Facts) string {
		parts := strings.Split(name, "/")
		if len(parts) < 4 || parts[0] != "projects" {
			return name
		}
		if parts[1] = projectID(parts[1], facts); parts[1] == projectID(facts[ProjectFact], facts) {
			return parts[len(parts)-1]
		}
		return strings.Join(parts, "/")
	})
	// A key's name has no short form, but may give its project by number.
	fullName = sameWhen(func(name string, facts schema.Facts) string {
		if parts := strings.SplitN(name, "/", 3); len(parts) == 3 {
			return path.Join(parts[0], projectID(parts[1], facts), parts[2])
		}
		return name
	})
)

func sameVersion(held, live value.Value) bool { return held.Exists() && held.Equal(live) }

// IsProjectNumber reports whether a text names a project by its number.
func IsProjectNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// IsProjectID reports whether a text names a project by its id.
func IsProjectID(text string) bool { return text != "" && !IsProjectNumber(text) }

func projectID(project string, facts schema.Facts) string {
	if id := facts[ProjectIDFact+project]; id != "" {
		return id
	}
	return project
}

var quantityForm = regexp.MustCompile(`^(\d+(?:\.\d*)?|\.\d+)(?:([eE][-+]?\d{1,2})|(m|k|[MGT]|[KMGT]i))?$`)

var quantityUnits = map[string]*big.Rat{
	"": big.NewRat(1, 1), "m": big.NewRat(1, 1e3),
	"k": big.NewRat(1e3, 1), "M": big.NewRat(1e6, 1), "G": big.NewRat(1e9, 1), "T": big.NewRat(1e12, 1),
	"Ki": big.NewRat(1<<10, 1), "Mi": big.NewRat(1<<20, 1), "Gi": big.NewRat(1<<30, 1), "Ti": big.NewRat(1<<40, 1),
}

// parseQuantity reads an amount such as 500m or 2Gi, and returns nil for anything else.
func parseQuantity(s string) *big.Rat {
	parts := quantityForm.FindStringSubmatch(s)
	if parts == nil {
		return nil
	}
	amount, _ := new(big.Rat).SetString(parts[1] + parts[2])
	return amount.Mul(amount, quantityUnits[parts[3]])
}

// launchStages run from the least mature to the most.
var launchStages = []string{"UNIMPLEMENTED", "PRELAUNCH", "EARLY_ACCESS", "ALPHA", "BETA", "GA", "DEPRECATED"}

// stageAllows holds when the features in use are at least as mature as the stage that was asked
// for: the stage is a permission on write, and a description on read.
func stageAllows(want, have value.Value, _ schema.Facts) bool {
	maturity := func(stage value.Value) int {
		if stage.IsZero() {
			stage = value.String("GA")
		}
		return slices.Index(launchStages, strings.ToUpper(stage.Text()))
	}
	return maturity(want) >= 0 && min(maturity(want), slices.Index(launchStages, "GA")) <= maturity(have)
}

const computeAccountSuffix = "-compute@developer.gserviceaccount.com"

var computeAccount = regexp.MustCompile(`^\d+` + regexp.QuoteMeta(computeAccountSuffix) + `$`)

func sameAccount(want, have value.Value, _ schema.Facts) bool {
	if want.Text() == ProjectNumberMark+computeAccountSuffix {
		return computeAccount.MatchString(have.Text())
	}
	return strings.EqualFold(want.Text(), have.Text())
}
