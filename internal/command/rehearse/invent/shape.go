package invent

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
)

// form is the kind of value, such as a string or a list, that an expression expects.
type form int

const (
	anyForm form = iota
	textForm
	numberForm
	boolForm
	listForm
	mapForm
)

// Shape is what a configuration expects of a missing value. The zero value expects nothing.
type Shape struct {
	// name is the name of the variable or the attribute that is missing. The shape of a collection's item has the name of the collection.
	name string
	// uses are the names of the arguments that the value is given to.
	uses []string
	form form

	members map[string]*Shape
	item    *Shape
	// length is the smallest number of items that the value must have, if it is a list.
	length int

	// decoded is set if the value is a string that the configuration parses, and is the shape of the parsed result. decoder names the
	// function that parses it, such as jsondecode. If that is split, separator is the text that it splits at.
	decoded            *Shape
	decoder, separator string

	// scheme is the start of a URI, such as gs://, that the configuration cuts off the string or looks for in it.
	scheme string
	// patterns are the regular expressions with which the configuration takes the string apart.
	patterns []*regexp.Regexp
}

// expect records the form that an expression expects of the value, unless an earlier expression has decided it.
func (s *Shape) expect(f form) {
	if s.form == anyForm {
		s.form = f
	}
}

func (s *Shape) member(name string) *Shape {
	if s.members == nil {
		s.members = map[string]*Shape{}
	}
	if s.members[name] == nil {
		s.members[name] = &Shape{name: name}
	}
	return s.members[name]
}

func (s *Shape) anyItem() *Shape {
	if s.item == nil {
		s.item = &Shape{name: s.name}
	}
	return s.item
}

// flow stands for an expression's value during a survey. It records only where missing values are in it: the value may be a missing value
// itself, an object with one as a member, or a collection with one as an item.
type flow struct {
	shapes  []*Shape
	members []namedFlow
	items   []flow
}

type namedFlow struct {
	name string
	flow
}

// widest limits the number of alternatives in a flow, which would double each time an expression uses a value twice.
const widest = 200

func (f flow) isEmpty() bool { return len(f.shapes)+len(f.members)+len(f.items) == 0 }

func union(flows ...flow) flow {
	var all flow
	for _, f := range flows {
		for _, s := range f.shapes {
			if !slices.Contains(all.shapes, s) {
				all.shapes = append(all.shapes, s)
			}
		}
		all.members = append(all.members, f.members[:min(len(f.members), widest-len(all.members))]...)
		all.items = append(all.items, f.items[:min(len(f.items), widest-len(all.items))]...)
	}
	return all
}

func collectionOf(item flow) flow {
	if item.isEmpty() {
		return flow{}
	}
	return flow{items: []flow{item}}
}

func objectOf(members map[string]flow) flow {
	var object flow
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !members[name].isEmpty() {
			object.members = append(object.members, namedFlow{name, members[name]})
		}
	}
	return object
}

// expect notes the form on each shape, and returns the flow.
func (f flow) expect(expected form) flow {
	for _, s := range f.shapes {
		s.expect(expected)
	}
	return f
}

// startsWith notes a URI's scheme on each shape that has none, and returns the flow.
func (f flow) startsWith(scheme string) flow {
	for _, s := range f.shapes {
		s.scheme = cmp.Or(s.scheme, scheme)
	}
	return f
}

// matches notes a regular expression on each shape. It passes over one that is empty or malformed.
func (f flow) matches(pattern string) {
	compiled, err := regexp.Compile(pattern)
	if pattern == "" || err != nil {
		return
	}
	for _, s := range f.shapes {
		s.patterns = append(s.patterns, compiled)
	}
}

// use records that the value is passed to an argument of that name, which later helps to guess what it should look like. Each member of
// an object is recorded under its own name, and each item of a list under the name's singular.
func (f flow) use(name string) {
	for _, s := range f.shapes {
		if !slices.Contains(s.uses, name) {
			s.uses = append(s.uses, name)
		}
	}
	for _, member := range f.members {
		member.use(member.name)
	}
	for _, item := range f.items {
		item.use(singular(name))
	}
}

func (f flow) member(name string) flow {
	found := slices.Clone(f.items)
	for _, s := range f.shapes {
		found = append(found, flow{shapes: []*Shape{s.member(name)}})
	}
	for _, member := range f.members {
		if member.name == name {
			found = append(found, member.flow)
		}
	}
	return union(found...)
}

func (f flow) anyItem() flow {
	found := slices.Clone(f.items)
	for _, s := range f.shapes {
		found = append(found, flow{shapes: []*Shape{s.anyItem()}})
	}
	for _, member := range f.members {
		found = append(found, member.flow)
	}
	return union(found...)
}

// longestList limits the list that is made for a constant index.
const longestList = 32

func (f flow) at(index int) flow {
	for _, s := range f.expect(listForm).shapes {
		s.length = min(max(s.length, index+1), longestList)
	}
	return f.anyItem()
}

// decodedBy returns the flow of what a function such as jsondecode makes of this string, and records that the string must be valid input
// for it.
func (f flow) decodedBy(decoder, separator string) flow {
	var decoded flow
	for _, s := range f.shapes {
		if s.decoded == nil {
			s.decoded, s.decoder, s.separator = &Shape{name: s.name}, decoder, separator
		}
		decoded.shapes = append(decoded.shapes, s.decoded)
	}
	return decoded
}
