// Command sdkgen reads a Pulumi package's schema on standard input, and writes its SDKs for Go,
// Node.js and Python into a folder. Unlike `pulumi package gen-sdk` it needs no language host.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const tool = "Steady's sdkgen"

// files are an SDK's contents by path.
type files = map[string][]byte

var generators = map[string]func(*schema.Package) (files, error){
	"go":     func(p *schema.Package) (files, error) { return gogen.GeneratePackage(tool, p, nil) },
	"nodejs": func(p *schema.Package) (files, error) { return nodejs.GeneratePackage(tool, p, nil, nil, true, nil) },
	"python": func(p *schema.Package) (files, error) { return python.GeneratePackage(tool, p, nil, nil) },
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: sdkgen FOLDER < schema.json")
	}
	var spec schema.PackageSpec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		log.Fatalf("reading the schema: %v", err)
	}
	for language := range generators {
		if err := generate(spec, language, filepath.Join(os.Args[1], language)); err != nil {
			log.Fatalf("generating the %s SDK: %v", language, err)
		}
	}
}

func generate(spec schema.PackageSpec, language, folder string) error {
	// A generator changes the package that it is given, so each gets its own.
	bound, err := schema.ImportSpec(spec, nil, schema.ValidationOptions{})
	if err != nil {
		return fmt.Errorf("the schema is invalid: %w", err)
	}
	generated, err := generators[language](bound)
	if err != nil {
		return err
	}
	if generated["README.md"] == nil {
		generated["README.md"] = []byte(spec.Description + "\n") // Python's package does not build without one.
	}
	for name, contents := range generated {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, contents, 0o644); err != nil {
			return err
		}
	}
	return nil
}
