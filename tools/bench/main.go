// Command bench times a plan of many services under hashicorp/google, under Steady, and under
// hashicorp/google through the overlay, in turn and in one run.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/engine/sandbox"
)

const config = `
resource "google_cloud_run_v2_service" "it" {
  count               = %d
  name                = "app-${count.index}"
  location            = "us-central1"
  deletion_protection = false
  template {
    containers {
      image = "example/app:1"
      resources {
        limits = { cpu = "1000m", memory = "1Gi" }
      }
      dynamic "env" {
        for_each = range(5)
        content {
          name  = "SETTING_${env.value}"
          value = env.value
        }
      }
    }
  }
}
`

var (
	engine  = flag.String("engine", "terraform", "Terraform or OpenTofu")
	bin     = flag.String("bin", "bin", "the folder of Steady's programs")
	google  = flag.String("google", "", "hashicorp/google 7.33.0's binary")
	sizes   = flag.String("services", "1,100", "numbers of services, with commas between")
	latency = flag.Duration("latency", 100*time.Millisecond, "added to each request of a plan")
	runs    = flag.Int("runs", 5, "plans to take the median of")
)

type contender struct {
	name string
	*sandbox.Workspace
	seconds, requests []float64
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *google == "" || *runs < 1 {
		log.Fatal("bench needs -google and at least one run; make bench gives both")
	}
	for size := range strings.SplitSeq(*sizes, ",") {
		services, err := strconv.Atoi(size)
		if err == nil {
			err = sandbox.WithEmulator(func(cloud *emulator.Emulator, dir string) error { return compare(cloud, dir, services) })
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func compare(cloud *emulator.Emulator, dir string, services int) error {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		cloud.ServeHTTP(w, r)
	}))
	defer server.Close()
	environment := cloud.Environment()
	for i, variable := range environment {
		if strings.HasPrefix(variable, "GOOGLE_") {
			environment[i] = strings.ReplaceAll(variable, cloud.URL(), server.URL)
		}
	}
	contenders, err := prepare(dir, environment, services)
	if err != nil {
		return err
	}
	cloud.SetWeather(emulator.Weather{Latency: *latency})
	for range *runs {
		for _, c := range contenders {
			requests.Store(0)
			start := time.Now()
			if _, err := c.Run("plan", "-detailed-exitcode"); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.seconds, c.requests = append(c.seconds, time.Since(start).Seconds()), append(c.requests, float64(requests.Load()))
		}
	}
	fmt.Printf("\n%d services, %s a request, median of %d\n%-18s%10s%10s%10s\n", services, *latency, *runs, "", "seconds", "requests", "speed")
	for _, c := range contenders {
		fmt.Printf("%-18s%10.2f%10.0f%9.2fx\n", c.name, median(c.seconds), median(c.requests), median(contenders[0].seconds)/median(c.seconds))
	}
	return nil
}

// prepare lets hashicorp/google make the services, and gives Steady a copy of its state.
func prepare(dir string, environment []string, services int) ([]*contender, error) {
	programs, err := filepath.Abs(*bin)
	theirs, theirErr := sandbox.New(filepath.Join(dir, "google"), *engine, environment)
	ours, ourErr := sandbox.New(filepath.Join(dir, "steady"), *engine, environment)
	text := fmt.Sprintf(config, services)
	if err := errors.Join(err, theirErr, ourErr, theirs.Write("main.tf", text), ours.Write("main.tf", text), theirs.Use(sandbox.Google("7.33.0", *google))); err != nil {
		return nil, err
	}
	if _, err := theirs.Run("apply", "-auto-approve"); err != nil {
		return nil, err
	}
	state, err := os.ReadFile(filepath.Join(theirs.Dir, "terraform.tfstate"))
	err = errors.Join(err, ours.Offer(sandbox.Google("7.33.0", *google)), ours.Write("terraform.tfstate", string(state)),
		ours.Use(sandbox.Steady(filepath.Join(programs, "terraform-provider-steady"))))
	if err == nil {
		_, err = ours.Run("apply", "-auto-approve")
	}
	overlaid := *theirs
	overlaid.Engine = []string{filepath.Join(programs, "steady"), filepath.Base(*engine)}
	overlaid.Env = append(slices.Clone(theirs.Env), "PATH="+filepath.Dir(*engine)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return []*contender{{name: "hashicorp/google", Workspace: theirs}, {name: "steady", Workspace: ours}, {name: "the overlay", Workspace: &overlaid}}, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
