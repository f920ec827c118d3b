package rig

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/score"
)

// Report is what the tests read of `longpole latency --json`.
type Report struct {
	SchemaVersion int `json:"schema_version"`
	Runtime       string
	Partial       int `json:"partial_requests"`
	Warnings      []Warning
	Endpoints     []Endpoint
	Finding       score.Finding
	Downstream    struct {
		MatchedShare float64 `json:"matched_share"`
		Services     []struct {
			Service     string
			ClockOffset time.Duration `json:"clock_offset_ns"`
		}
		Missing []struct{ Function string }
	}
	Host struct {
		Evidence  string
		CPULimit  float64       `json:"cpu_limit"`
		Throttled time.Duration `json:"throttled_ns"`
	}
}

type Warning struct{ Code, Message string }

type Endpoint struct {
	Name     string
	Requests int
	P50      time.Duration `json:"p50_ns"`
	P99      time.Duration `json:"p99_ns"`
	Max      time.Duration `json:"max_ns"`
	Verdict  string
	Causes   []Cause
	Slowest  []struct {
		ID       string
		Source   string
		Duration time.Duration `json:"duration_ns"`
	}

	Raw json.RawMessage
}

func (e *Endpoint) UnmarshalJSON(text []byte) error {
	type fields Endpoint
	e.Raw = slices.Clone(text)
	return json.Unmarshal(text, (*fields)(e))
}

type Cause struct {
	Kind, Function, Process string
	Service                 string
	WaitOn                  string `json:"wait_on"`
	Callers                 []string
	Excess                  time.Duration `json:"excess_ns"`
	Share                   float64
	P99Without              time.Duration `json:"p99_without_ns"`
	Example                 string
	Chain                   []struct{ Role, Kind string }
	Via                     []string
	Calls                   struct{ Slow, Typical float64 }
	Holds                   struct {
		WaitOn     string `json:"wait_on"`
		Background bool
	}
}

func (c Cause) String() string { return fmt.Sprintf("%s in %s", c.Kind, c.Function) }

func (e Endpoint) FirstCause() Cause {
	if len(e.Causes) == 0 {
		return Cause{Kind: "nothing", Function: "particular"}
	}
	return e.Causes[0]
}

// served leaves out longpole's own requests to the debug endpoint.
func (r Report) served() []Endpoint {
	return slices.DeleteFunc(slices.Clone(r.Endpoints), func(e Endpoint) bool {
		return strings.HasPrefix(e.Name, "net/http/pprof.")
	})
}

func (r Report) Requests() (count int) {
	for _, e := range r.served() {
		count += e.Requests
	}
	return count
}

func (r Report) Busiest() (busiest Endpoint) {
	for _, e := range r.served() {
		if e.Requests > busiest.Requests {
			busiest = e
		}
	}
	return busiest
}

// Leading is the endpoint with a cause, if any has one, and else the busiest.
func (r Report) Leading() Endpoint {
	if served := r.served(); len(served) > 0 && served[0].Verdict == "cause_found" {
		return served[0]
	}
	return r.Busiest()
}

// Find gives the zero endpoint if there is none of that name.
func (r Report) Find(name string) Endpoint {
	if at := slices.IndexFunc(r.Endpoints, func(e Endpoint) bool { return e.Name == name }); at >= 0 {
		return r.Endpoints[at]
	}
	return Endpoint{}
}

func (r Report) Endpoint(t *testing.T, name string) Endpoint {
	t.Helper()
	found := r.Find(name)
	if found.Name != name {
		t.Fatalf("no endpoint %q; the busiest is %q", name, r.Busiest().Name)
	}
	return found
}

func (r Report) Warns(code string) bool {
	return slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Code == code })
}

func (r Report) ExpectWarning(t *testing.T, code string) {
	t.Helper()
	if !r.Warns(code) {
		t.Errorf("want the warning %s, got %v", code, r.Warnings)
	}
}

func ExpectCountNear(t *testing.T, got, want int, witness string) {
	t.Helper()
	t.Logf("%s: %d requests, against %d in %s", t.Name(), got, want, witness)
	if want == 0 || math.Abs(float64(got-want)) > 0.005*float64(want) {
		t.Errorf("want a count within 0.5%% of %s", witness)
	}
}
