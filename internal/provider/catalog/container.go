package catalog

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// This file has the parts of a container that the v1 and v2 APIs share.

const defaultPort = 8080

func containerBasics() schema.Fields {
	return schema.Fields{
		text("image", "The container image to run.", required, matching(`^\S+$`, "an image's address")),
		texts("command", "The entry point, in place of the image's."),
		texts("args", "The entry point's arguments, in place of the image's."),
	}
}

func env(nameIs trait, source *schema.Field) *schema.Field {
	return blocks("env", "An environment variable.", schema.Fields{
		text("name", "The variable's name.", nameIs),
		text("value", "Its value. `$(NAME)` stands for another variable's.", byDefault(`""`), excludes(source.Name)),
		source,
	}, set, byName, func(f *schema.Field) { f.Order = referredToFirst })
}

var variableReference = regexp.MustCompile(`\$\(([^()]+)\)`)

// referredToFirst sorts variables by name, but each after those that its value refers to, since
// Cloud Run expands only what came earlier.
func referredToFirst(variables []value.Value) []value.Value {
	variables = slices.Clone(variables)
	slices.SortStableFunc(variables, func(a, b value.Value) int { return cmp.Compare(a.Get("name").Text(), b.Get("name").Text()) })
	index := make(map[string]int, len(variables))
	for i, variable := range variables {
		index[variable.Get("name").Text()] = i
	}
	ordered, placed := make([]value.Value, 0, len(variables)), make([]bool, len(variables))
	var place func(int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		for _, reference := range variableReference.FindAllStringSubmatch(variables[i].Get("value").Text(), -1) {
			if referred, ok := index[reference[1]]; ok {
				place(referred)
			}
		}
		ordered = append(ordered, variables[i])
	}
	for i := range variables {
		place(i)
	}
	return ordered
}

func volumeMounts(pathIs trait, traits ...trait) *schema.Field {
	return blocks("volume_mounts", "Where a volume appears in the container.", schema.Fields{
		text("name", "The volume's name.", required),
		text("mount_path", "The directory to mount it at.", required, pathIs),
		text("sub_path", "The part of the volume to mount, in place of its root."),
	}, byName, cloudSQLFloats, all(traits...))
}

// limits has a row for each resource that the server fills in when it is left out.
func limits(serves bool) *schema.Field {
	memory := serverDecides(`"512Mi"`)
	if serves {
		memory = serverDerives(defaultMemory)
	}
	return textMap("limits", "The most that the container may use: `cpu`, `memory` and `nvidia.com/gpu`.", schema.Fields{
		key("cpu", "CPUs, such as `1` or `500m`.", serverDecides(`"1000m"`), follows(memoryIsOpen), sameQuantity,
			costs("The container's speed and price change with it.")),
		key("memory", "Memory, such as `512Mi`.", memory, follows(roleAndCPU), sameQuantity, costs("A container that needs more is killed.")),
	}, group, computed, sameQuantity, entriesCheckedBy(checkQuantity))
}

// What the server fills in for memory depends on whether a CPU limit is sent, so a CPU limit that
// it filled in goes out along with the memory, and the memory when the CPU changes.
func memoryIsOpen(scope schema.Scope) value.Value {
	if memory := scope.Find("memory"); memory.IsUnknown() {
		return memory
	}
	return value.Null
}

func roleAndCPU(scope schema.Scope) value.Value {
	return value.List(isSidecar(scope), scope.Find("cpu"))
}

// servingPorts are the ports of a service's container, which the one that takes requests always has.
func servingPorts(json string) trait {
	return all(serverDecides(json), follows(anotherHasPort), func(f *schema.Field) { f.AlwaysFollows = true },
		costs("The container must listen on the port in $PORT."))
}

func portOf(ports value.Value) value.Value {
	if ports.Kind() == value.ListKind {
		ports = ports.At(0)
	}
	return ports.Get("container_port")
}

func hasPorts(ports value.Value) bool { return ports.Exists() && !ports.IsZero() }

func anotherHasPort(scope schema.Scope) value.Value {
	others := 0
	for _, container := range scope.Find("containers").Items() {
		if hasPorts(container.Get("ports")) {
			others++
		}
	}
	if hasPorts(scope.Find("ports")) {
		others--
	}
	return value.Bool(others > 0)
}

func isSidecar(scope schema.Scope) value.Value {
	return value.Bool(scope.Find("containers").Len() > 1 && !hasPorts(scope.Find("ports")))
}

func containerPort(scope schema.Scope) value.Value {
	if port := portOf(scope.Find("ports")); !port.IsZero() {
		return port
	}
	return value.Int(defaultPort)
}

func defaultMemory(scope schema.Scope) value.Value {
	if isSidecar(scope).True() {
		return value.String("256Mi")
	}
	return value.String("512Mi")
}

func defaultConcurrency(scope schema.Scope) value.Value {
	if scope.Find("containers").IsUnknown() {
		return value.Unknown
	}
	for _, container := range scope.Find("containers").Items() {
		if scope.Find("containers").Len() > 1 && !hasPorts(container.Get("ports")) {
			continue
		}
		cpu := container.Get("resources", "limits", "cpu")
		if cpu.IsUnknown() {
			return cpu
		}
		if amount := parseQuantity(cpu.Text()); amount != nil && amount.Cmp(big.NewRat(1, 1)) < 0 {
			return value.Int(1)
		}
	}
	return value.Int(80)
}

func concurrency(name string) *schema.Field {
	return number(name, "The most requests that one instance handles at once.", serverDerives(defaultConcurrency), zeroIsDefault,
		upTo(1000), costs("Each instance takes another number of requests at once."))
}

func serviceAccount(name string) *schema.Field {
	return text(name, "The e-mail address of the service account that the containers run as.",
		serverDecides(`"`+ProjectNumberMark+computeAccountSuffix+`"`), equalBy(sameAccount), protection,
		costs("The containers run as the project's default compute account, with its permissions."))
}

func nfs(pathIs trait) *schema.Field {
	return block("nfs", "A share on an NFS server.", schema.Fields{
		text("server", "The server's name or address.", required),
		text("path", "The exported path.", pathIs),
		flag("read_only", "Whether writes are refused."),
	})
}

func emptyDir(medium trait) *schema.Field {
	return block("empty_dir", "Scratch space that lasts as long as the instance.", schema.Fields{
		text("medium", "What holds the files.", medium),
		text("size_limit", "The most that it may hold, such as `64Mi`.", quantity),
	}, zeroIsValue)
}

func fileMode(name, doc string) *schema.Field { return number(name, doc, upTo(0o777)) }
