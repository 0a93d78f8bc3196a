package rehearse

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/tfmodule"
)

// argument is a flag of the plan, with its value.
type argument struct{ flag, value string }

var (
	// passed are the flags that say what to apply. Others could name real state, or a file to write.
	passed = []string{"var", "var-file", "target", "exclude"}
	// needless are flags that pipelines pass by habit, and that a rehearsal sets for itself.
	needless = []string{"no-color", "input", "lock", "lock-timeout", "compact-warnings", "parallelism", "refresh", "auto-approve"}
)

// readArguments returns the flags to pass on, those of TF_CLI_ARGS first. It refuses any other that was typed.
func readArguments(dir string, typed []string) (arguments []argument, _ error) {
	words := engine.ReadArguments([]string{"plan"}, os.Getenv).Arguments
	inherited := len(words)
	words = append(words, typed...)
	for i := 0; i < len(words); i++ {
		flag, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		if !strings.HasPrefix(words[i], "-") || !slices.Contains(passed, flag) {
			if i >= inherited && !slices.Contains(needless, flag) {
				return nil, fmt.Errorf("of a plan's arguments a rehearsal takes -var, -var-file, -target and -exclude, so leave out %s", flag)
			}
			continue
		}
		if !joined && i+1 < len(words) {
			i++
			value = words[i]
		}
		// A relative path leads to the file as of the commit that is applied.
		if file, err := tfmodule.Resolve(value); flag == "var-file" && err == nil && (filepath.IsAbs(value) || !exists(filepath.Join(dir, value))) {
			value, _ = filepath.Rel(dir, file) // Both are absolute.
		}
		arguments = append(arguments, argument{flag, value})
	}
	return arguments, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// planArguments leaves out, for the earlier configuration, a variable or a file that only the change brings.
func (a *attempt) planArguments() (words []string) {
	for _, argument := range a.arguments {
		name, _, _ := strings.Cut(argument.value, "=")
		_, isDeclared := a.copy.Variables[name]
		isNew := argument.flag == "var" && !isDeclared || argument.flag == "var-file" && !exists(filepath.Join(a.copy.Dir, argument.value))
		if !isNew || !a.isEarlier {
			words = append(words, "-"+argument.flag+"="+argument.value)
		}
	}
	return words
}

// learnSecrets notes every value that is offered for a sensitive variable. An error may quote one before there is a plan.
func (a *attempt) learnSecrets() {
	var files []string
	entries, _ := os.ReadDir(a.copy.Dir) // The copy has just been made.
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfvars") {
			files = append(files, entry.Name())
		}
	}
	addText := func(name, text string) {
		if a.copy.Variables[name].Sensitive && text != "" {
			if a.secrets = append(a.secrets, text); strings.ContainsAny(text, "[{") && tfmodule.CheckNesting(name, []byte(text)) == nil {
				expression, _ := hclsyntax.ParseExpression([]byte(text), name, hcl.InitialPos)
				a.addSecrets(expression)
			}
		}
	}
	for _, argument := range a.arguments {
		if name, text, _ := strings.Cut(argument.value, "="); argument.flag == "var" {
			addText(name, text)
		} else if argument.flag == "var-file" {
			files = append(files, argument.value)
		}
	}
	for name, variable := range a.copy.Variables {
		if addText(name, os.Getenv("TF_VAR_"+name)); variable.Sensitive {
			a.addSecrets(variable.Default)
		}
	}
	for _, name := range files {
		text, _ := os.ReadFile(tfmodule.Within(a.copy.Dir, name)) // The engine reports a file that is missing or malformed.
		if file, _ := tfmodule.Parse(name, text); file.Body != nil {
			values, _ := file.Body.JustAttributes()
			for name, value := range values {
				if a.copy.Variables[name].Sensitive {
					a.addSecrets(value.Expr)
				}
			}
		}
	}
}

func (a *attempt) addSecrets(expression hcl.Expression) {
	if expression == nil {
		return
	}
	whole, _ := expression.Value(nil) // What cannot be evaluated is unknown.
	for _, part := range cty.DeepValues(whole) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() && part.AsString() != "" {
			a.secrets = append(a.secrets, part.AsString())
		}
	}
}
