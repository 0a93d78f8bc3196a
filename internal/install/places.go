package install

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"steady.local/steady/internal/terraform"
	"steady.local/steady/internal/version"
)

// Host is the user and the platform to install for.
type Host struct {
	Home, OS, Arch string
	// AccountHome is the home in the system's list of users, which HOME may differ from.
	AccountHome string
	Getenv      func(string) string
}

// ThisHost returns the user who runs the program.
func ThisHost() (Host, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Host{}, fmt.Errorf("cannot find your home folder: %w; set it", err)
	}
	h := Host{Home: home, AccountHome: home, OS: runtime.GOOS, Arch: runtime.GOARCH, Getenv: os.Getenv}
	if account, err := user.Current(); err == nil {
		h.AccountHome = account.HomeDir
	}
	return h, nil
}

func (h Host) program(name string) string {
	if h.OS == "windows" {
		return name + ".exe"
	}
	return name
}

func (h Host) plugins() []plugin {
	// OpenTofu reads its settings and logins from XDG_CONFIG_HOME only while ~/.terraform.d is absent.
	if settings := h.Getenv("XDG_CONFIG_HOME"); h.OS != "windows" && settings != "" &&
		exists(filepath.Join(settings, "opentofu")) && !exists(filepath.Join(h.Home, ".terraform.d")) {
		return []plugin{h.inDataFolder(), h.forPulumi()}
	}
	return []plugin{h.inSettingsFolder(), h.forPulumi()}
}

// everywhere has each place that plugins may have chosen.
func (h Host) everywhere() []plugin {
	return []plugin{h.inSettingsFolder(), h.inDataFolder(), h.forPulumi()}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (h Host) appData() string {
	return cmp.Or(h.Getenv("APPDATA"), filepath.Join(h.Home, "AppData", "Roaming"))
}

func (h Host) inSettingsFolder() plugin {
	if h.OS == "windows" {
		return h.forTerraform(h.appData(), "terraform.d")
	}
	return h.forTerraform(h.Home, ".terraform.d")
}

func (h Host) inDataFolder() plugin {
	if h.OS == "darwin" {
		return h.forTerraform(filepath.Join(h.Home, "Library", "Application Support"), "io.terraform")
	}
	return h.forTerraform(cmp.Or(h.Getenv("XDG_DATA_HOME"), filepath.Join(h.Home, ".local", "share")), "terraform")
}

// forTerraform lays the provider out in one of the engines' implied local mirrors.
func (h Host) forTerraform(base, folder string) plugin {
	const name = "terraform-provider-steady"
	released := h.program(name + "_v" + version.Number)
	return plugin{
		engines: "Terraform and OpenTofu", names: []string{released, h.program(name)}, locked: true,
		base: base, below: filepath.Join(folder, "plugins", terraform.Address, version.Number, h.OS+"_"+h.Arch, released),
		unseen: h.hiddenMirror(filepath.Join(base, folder, "plugins")),
	}
}

func (h Host) forPulumi() plugin {
	name := h.program("pulumi-resource-steady")
	p := plugin{engines: "Pulumi", names: []string{name}, base: h.Getenv("PULUMI_HOME"), below: filepath.Join("plugins", "resource-steady-v"+version.Number, name)}
	if p.base == "" {
		p.base, p.below = h.Home, filepath.Join(".pulumi", p.below)
		if filepath.Clean(h.Home) != filepath.Clean(h.AccountHome) {
			p.unseen = []string{fmt.Sprintf("Pulumi goes by your account's home folder, %s, and not by HOME: set PULUMI_HOME to %s when you run it",
				h.AccountHome, filepath.Join(h.Home, ".pulumi"))}
		}
	}
	return p
}

// hiddenMirror warns of CLI settings with provider_installation, which switches implied mirrors off.
func (h Host) hiddenMirror(mirror string) []string {
	files := []string{filepath.Join(h.Home, ".terraformrc"), filepath.Join(h.Home, ".tofurc")}
	if settings := h.Getenv("XDG_CONFIG_HOME"); settings != "" {
		files = append(files, filepath.Join(settings, "opentofu", "tofurc"))
	}
	if h.OS == "windows" {
		files = []string{filepath.Join(h.appData(), "terraform.rc"), filepath.Join(h.appData(), "tofu.rc")}
	}
	if chosen := h.Getenv("TF_CLI_CONFIG_FILE"); chosen != "" {
		files = []string{chosen}
	}
	var warnings []string
	for _, name := range files {
		text, _ := os.ReadFile(name) // Most users have none.
		if settings, err := hcl.ParseBytes(text); err == nil && choosesSources(settings) && !bytes.Contains(text, []byte(filepath.ToSlash(mirror))) {
			warnings = append(warnings, fmt.Sprintf("%s has provider_installation, so init will not look there. Add to that block:\n"+
				"  filesystem_mirror {\n    path    = %q\n    include = [%[3]q]\n  }\nand to its direct and network_mirror blocks:\n  exclude = [%[3]q]",
				name, filepath.ToSlash(mirror), terraform.Address))
		}
	}
	return warnings
}

func choosesSources(settings *ast.File) bool {
	top, ok := settings.Node.(*ast.ObjectList)
	return ok && len(top.Filter("provider_installation").Items) > 0
}
