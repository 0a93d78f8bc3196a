package catalog

import (
	"slices"
	"sync"

	"steady.local/steady/internal/core/schema"
)

// DataSources returns every data source.
var DataSources = sync.OnceValue(func() []*DataSource {
	sources := []*DataSource{{
		Name: "google_cloud_run_locations",
		Doc:  "The regions in which a project can use Cloud Run.",
		Fields: schema.Fields{
			id(),
			text("project", "The project to ask for. Defaults to the provider's.", computed),
			texts("locations", "The regions' names.", output),
		},
	}}
	for _, t := range Types() {
		if t.Grant == Policy || t.Grant == "" && t.API != DomainMappings {
			sources = append(sources, viewOf(t))
		}
	}
	return sources
})

// DataSourceNamed returns the data source of that Terraform name, or nil.
func DataSourceNamed(name string) *DataSource {
	if i := slices.IndexFunc(DataSources(), func(s *DataSource) bool { return s.Name == name }); i >= 0 {
		return DataSources()[i]
	}
	return nil
}

// viewOf keeps the fields that say which object is meant, and makes outputs of the rest.
func viewOf(t *Type) *DataSource {
	source := &DataSource{Name: t.Name, Doc: "Reads an existing " + t.Noun + ".", Of: t}
	for _, f := range t.Fields {
		row := *f
		switch {
		case f.Name == "timeouts":
			continue
		case f.Name == "id" || f.Name == t.NameField || f.Name == "location" && t.API == ServicesV1:
		case f.Name == "project" || f.Name == "location" && t.Regional():
			if t.Grant == "" {
				row.Presence = schema.Optional
			}
		default:
			row.Kind, row.Presence, row.Deprecated = schema.Output, schema.Usual, ""
		}
		source.Fields = append(source.Fields, &row)
	}
	return source
}
