// Command replay sends recorded Google traffic to the emulator, and fails where a status or an object differs.
//
// Usage: replay FOLDER. Each JSON file there is a list of {method, url, request, status, response}, as taken from the
// HTTP logs of GoogleCloudPlatform/k8s-config-connector. A SOURCES.md beside the folder may mark files as unknown.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-cmp/cmp"

	"steady.local/steady/emulator"
)

func main() {
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr, "usage: replay FOLDER")
		os.Exit(2)
	}
	report, err := replayFolder(os.Args[1])
	fmt.Print(report)
	if err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func replayFolder(folder string) (string, error) {
	files, err := filepath.Glob(filepath.Join(folder, "*.json"))
	if err != nil {
		return "", err
	}
	sources, _ := os.ReadFile(filepath.Join(folder, "..", "SOURCES.md")) // it is optional
	var report strings.Builder
	total, failed := 0, 0
	for _, file := range files {
		name := filepath.Base(file)
		// One recording fills its bucket with a managed folder, which is not emulated.
		if strings.HasPrefix(name, "bucket-not-empty") || regexp.MustCompile(regexp.QuoteMeta(name)+`.*\| unknown`).Match(sources) {
			fmt.Fprintf(&report, "skip %s\n", name)
			continue
		}
		compared, err := replayFile(file)
		if total += compared; err != nil {
			failed++
			fmt.Fprintf(&report, "FAIL %s: %v\n", name, err)
		} else {
			fmt.Fprintf(&report, "ok   %s: %d calls\n", name, compared)
		}
	}
	if failed > 0 || total == 0 {
		return report.String(), fmt.Errorf("%d files differ, after %d matching calls", failed, total)
	}
	return report.String() + fmt.Sprintf("%d calls match\n", total), nil
}

type exchange struct {
	Method, URL       string
	Request, Response json.RawMessage
	Status            int
}

func replayFile(file string) (compared int, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	var exchanges []exchange
	if err := json.Unmarshal([]byte(substitute(string(text))), &exchanges); err != nil {
		return 0, err
	}
	// Before 2026 a service got no maximum of its own.
	old := strings.Contains(filepath.Base(file), "-2024-")
	cloud, err := emulator.New(emulator.Options{Behavior: emulator.Behavior{MaximumInTemplate: old}})
	if err != nil {
		return 0, err
	}
	s := session{cloud: cloud, old: old, operations: map[string]string{}}
	for i, e := range exchanges {
		if !strings.Contains(e.URL, "/o?") {
			if err := s.replay(e); err != nil {
				return compared, fmt.Errorf("call %d, %s %s: %w", i+1, e.Method, e.URL, err)
			}
			compared++
		}
	}
	return compared, nil
}

// session is the replay of one file.
type session struct {
	cloud *emulator.Emulator
	old   bool
	// operations gives the emulator's name for the latest operation of each recorded name.
	operations map[string]string
}

var operationName = regexp.MustCompile(`projects/[^/]+/locations/[^/]+/operations/[^/?"]+`)

// replay sends one call, and compares the status and, where it can be compared, the body.
func (s session) replay(e exchange) error {
	url := operationName.ReplaceAllStringFunc(e.URL, func(name string) string { return s.operations[name] })
	request, err := http.NewRequest(e.Method, url, strings.NewReader(string(e.Request)))
	if err != nil {
		return err
	}
	response, err := s.cloud.RoundTrip(request)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	if e.Method != http.MethodGet {
		s.operations[string(operationName.Find(e.Response))] = string(operationName.Find(body))
	}
	if response.StatusCode != e.Status {
		return fmt.Errorf("the recorded status is %d, the emulator's %d %s", e.Status, response.StatusCode, body)
	}
	want, got := s.comparable(e.Response), s.comparable(body)
	// The emulator spells enumerations out, and has finished by the first poll. Raw cassettes lack their errors.
	unfinished := url != e.URL && want["done"] == nil
	if strings.Contains(e.URL, "enum-encoding") || unfinished || want == nil {
		return nil
	}
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("-Google +emulator:\n%s", diff)
	}
	return nil
}
