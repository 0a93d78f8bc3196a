package settle

import (
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// This file converts paths and values to and from the protocol's forms.

func (p Path) forEngine(n *Node) *tftypes.AttributePath {
	path := tftypes.NewAttributePath()
	for _, step := range p {
		switch index, _ := strconv.Atoi(step); n.Kind {
		case List:
			path = path.WithElementKeyInt(index)
		case Map:
			path = path.WithElementKeyString(step)
		default:
			path = path.WithAttributeName(step)
		}
		n = n.below(step)
	}
	return path
}

// pathOf ends at a set, whose items have no index.
func pathOf(fromEngine *tftypes.AttributePath) (path Path) {
	for _, step := range fromEngine.Steps() {
		switch step := step.(type) {
		case tftypes.AttributeName:
			path = append(path, string(step))
		case tftypes.ElementKeyString:
			path = append(path, string(step))
		case tftypes.ElementKeyInt:
			path = append(path, strconv.FormatInt(int64(step), 10))
		default:
			return path
		}
	}
	return path
}

// withUnknownAt returns an encoded value with the place at the path unknown. The path must exist.
func withUnknownAt(raw msgpack.RawMessage, path Path) msgpack.RawMessage {
	if len(path) == 0 || len(raw) == 0 || msgpcode.IsExt(raw[0]) {
		return msgpack.RawMessage{msgpcode.FixExt1, 0, 0}
	}
	var items []msgpack.RawMessage
	if index, err := strconv.Atoi(path[0]); err == nil && msgpack.Unmarshal(raw, &items) == nil {
		items[index] = withUnknownAt(items[index], path[1:])
		raw, _ = msgpack.Marshal(items) // Joining encoded parts cannot fail.
		return raw
	}
	var members map[string]msgpack.RawMessage
	_ = msgpack.Unmarshal(raw, &members)
	members[path[0]] = withUnknownAt(members[path[0]], path[1:])
	for name, member := range members {
		if len(member) == 0 {
			members[name] = msgpack.RawMessage{msgpcode.Nil} // The library decodes a null to no bytes at all.
		}
	}
	raw, _ = msgpack.Marshal(members)
	return raw
}
