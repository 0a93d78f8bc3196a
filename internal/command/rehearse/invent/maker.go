package invent

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"steady.local/steady/emulator"
)

// Maker makes up values. It always gives the same value for the same place.
type Maker struct {
	// Tags are the marker words that it has put into its strings. No real name contains one, so a string that does is partly made up.
	Tags []string
	// Region, if set, takes the place of DefaultRegion in its strings.
	Region string
}

// DefaultRegion is where made-up things are, unless the configuration has a region.
const DefaultRegion = "us-central1"

// AnyKey is the one key of a made-up map whose keys the configuration never names, because it only loops over them.
const AnyKey = "example"

// Value makes up a value that has the shape and the type. The type may be dynamic. place identifies the missing value, as "var.region"
// does, and the same place always gives the same result.
func (m *Maker) Value(place string, s *Shape, t cty.Type) cty.Value {
	if t == cty.DynamicPseudoType {
		t = s.likelyType()
	}

	switch {
	case t == cty.Bool:
		return cty.True
	case t == cty.Number:
		number, _ := numberFor(s.hints())
		return cty.NumberIntVal(number)
	case t == cty.String:
		return cty.StringVal(m.texts(place, s)[0])
	case t.IsTupleType():
		var items []cty.Value
		for i, itemType := range t.TupleElementTypes() {
			items = append(items, m.Value(place+"/"+strconv.Itoa(i), s.itemShape(), itemType))
		}
		return cty.TupleVal(items)
	case t.IsListType() || t.IsSetType():
		items := make([]cty.Value, max(s.length, 1))
		for i := range items {
			items[i] = m.Value(place+"/"+strconv.Itoa(i), s.itemShape(), t.ElementType())
		}
		return cty.TupleVal(items)
	}
	return m.object(place, s, t)
}

func (s *Shape) likelyType() cty.Type {
	switch form := s.likelyForm(); {
	case s.members != nil || form == mapForm:
		return cty.Map(cty.DynamicPseudoType)
	case form == listForm:
		return cty.List(cty.DynamicPseudoType)
	case form == numberForm:
		return cty.Number
	case form == boolForm:
		return cty.Bool
	}
	return cty.String
}

// itemShape returns the shape of a collection's items. An item has the collection's name and uses.
func (s *Shape) itemShape() *Shape {
	item := *s.anyItem()
	item.name = strings.TrimSuffix(s.name, "s")
	item.uses = slices.Clone(item.uses)
	for _, use := range s.uses {
		if !mapName.MatchString(use) && singular(use) != use {
			item.uses = append(item.uses, singular(use))
		}
	}
	return &item
}

// object makes an object or a map.
func (m *Maker) object(place string, s *Shape, t cty.Type) cty.Value {
	members := map[string]cty.Value{}
	if t.IsObjectType() {
		for name, memberType := range t.AttributeTypes() {
			if !t.AttributeOptional(name) {
				members[name] = m.Value(place+"."+name, s.member(name), memberType)
			}
		}
		return cty.ObjectVal(members)
	}

	for _, name := range slices.Sorted(maps.Keys(s.members)) {
		members[name] = m.Value(place+"."+name, s.members[name], t.ElementType())
	}
	if s.members == nil {
		members[AnyKey] = m.Value(place+"."+AnyKey, s.itemShape(), t.ElementType())
	}
	return cty.ObjectVal(members)
}

// texts returns the texts that suit a shape, the likeliest first.
func (m *Maker) texts(place string, s *Shape) []string {
	sum := sha256.Sum256([]byte(place))
	word := fmt.Sprintf("x%x", sum)[:7]
	m.Tags = append(m.Tags, word)
	named := textsFor(s.hints())
	if number, isNumber := numberFor(s.hints()); named == nil && (isNumber || s.form == numberForm) {
		named = []string{strconv.FormatInt(number, 10)}
	}
	if s.form == boolForm {
		named = []string{"true"}
	}
	if slices.Contains(s.uses, bareName) {
		named = slices.DeleteFunc(slices.Clone(named), func(text string) bool { return strings.ContainsAny(text, "/@") })
	}

	// The ranges lie between the low ones that people pick and 10.128.0.0/9, which a network in auto mode takes.
	narrow, wide := fmt.Sprintf("10.%d.%d.0/28", 101+sum[0]%27, sum[1]), fmt.Sprintf("10.%d.0.0/16", 65+sum[0]%35)
	region := cmp.Or(m.Region, DefaultRegion)
	placeholders := strings.NewReplacer(
		tag, word, emulator.FirstZone(DefaultRegion), emulator.FirstZone(region), DefaultRegion, region, narrowRange, narrow, wideRange, wide,
	)

	var all []string
	for _, text := range append(slices.Clone(named), tag) {
		all = append(all, placeholders.Replace(text))
	}
	if all[0] == narrow || all[0] == wide { // A range has no room for a word, so it is its own tag.
		m.Tags = append(m.Tags, all[0])
	}

	if uri := s.uri(all[0], word); uri != all[0] {
		all = slices.Insert(all, 0, uri)
	}
	if s.decoded != nil {
		all = []string{m.encoded(place, s, all[0])}
	}
	return s.matching(all, word)
}

// uri takes the string that the value's name suggests. If that is a URI, it returns one with the scheme that the configuration expects.
// word is the value's tag.
func (s *Shape) uri(plain, word string) string {
	suggested, scheme := schemeIn(plain), s.likelyScheme()
	if suggested == "" || scheme == "" || scheme == "http://" {
		return plain
	}
	if scheme != bucketScheme {
		return scheme + strings.TrimPrefix(plain, suggested)
	}

	// A bucket's URI has a path only if the configuration splits it. Otherwise all that follows the scheme may be taken as the bucket.
	if s.separator != "/" {
		return scheme + word
	}
	return scheme + word + strings.Repeat("/"+word, max(1, s.decoded.length-1))
}

// matching puts a text that matches the shape's patterns before the others, unless the first of them matches already.
func (s *Shape) matching(texts []string, word string) []string {
	candidates := slices.Clone(texts)
	for _, pattern := range s.patterns {
		if parsed, err := syntax.Parse(pattern.String(), syntax.Perl); err == nil {
			candidates = append(candidates, sampleOf(parsed, word))
		}
	}

	for _, candidate := range candidates {
		if !slices.ContainsFunc(s.patterns, func(pattern *regexp.Regexp) bool { return !pattern.MatchString(candidate) }) {
			return slices.Compact(slices.Insert(texts, 0, candidate))
		}
	}
	return texts
}

// encoded returns a string that the shape's decoder, such as base64decode, accepts. The argument plain is the string that the value's name
// suggests, which is used if it fits.
func (m *Maker) encoded(place string, s *Shape, plain string) string {
	switch s.decoder {
	case "base64decode":
		return base64.StdEncoding.EncodeToString([]byte(m.texts(place, s.decoded)[0]))
	case "split":
		if strings.Count(plain, s.separator)+1 >= s.decoded.length {
			return plain
		}
		var parts []string
		for i := range s.decoded.length {
			parts = append(parts, m.texts(place+"/"+strconv.Itoa(i), s.decoded.itemShape())[0])
		}
		return strings.Join(parts, s.separator)
	}

	decoded := m.Value(place, s.decoded, cty.DynamicPseudoType)
	text, _ := ctyjson.Marshal(decoded, decoded.Type()) // Any known value can be encoded, and JSON is YAML too.
	return string(text)
}
