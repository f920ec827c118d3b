package live

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// report is what the tests read of `longpole latency --json`.
type report struct {
	SchemaVersion int `json:"schema_version"`
	Runtime       string
	Partial       int `json:"partial_requests"`
	Warnings      []warning
	Endpoints     []endpoint
}

type warning struct{ Code, Message string }

type endpoint struct {
	Name     string
	Requests int
	P50      time.Duration `json:"p50_ns"`
	P99      time.Duration `json:"p99_ns"`
	Max      time.Duration `json:"max_ns"`
	Verdict  string
	Causes   []cause
	Slowest  []struct {
		ID       string
		Source   string
		Duration time.Duration `json:"duration_ns"`
	}

	raw json.RawMessage
}

func (e *endpoint) UnmarshalJSON(text []byte) error {
	type fields endpoint
	e.raw = slices.Clone(text)
	return json.Unmarshal(text, (*fields)(e))
}

type cause struct {
	Kind, Function string
	Excess         time.Duration `json:"excess_ns"`
	Share          float64
	P99Without     time.Duration `json:"p99_without_ns"`
	Example        string
	Chain          []struct{ Role, Kind string }
}

func (c cause) String() string { return fmt.Sprintf("%s in %s", c.Kind, c.Function) }

func (e endpoint) firstCause() cause {
	if len(e.Causes) == 0 {
		return cause{Kind: "nothing", Function: "particular"}
	}
	return e.Causes[0]
}

// served leaves out longpole's own requests to the debug endpoint.
func (r report) served() []endpoint {
	return slices.DeleteFunc(slices.Clone(r.Endpoints), func(e endpoint) bool {
		return strings.HasPrefix(e.Name, "net/http/pprof.")
	})
}

func (r report) requests() (count int) {
	for _, e := range r.served() {
		count += e.Requests
	}
	return count
}

func (r report) busiest() (busiest endpoint) {
	for _, e := range r.served() {
		if e.Requests > busiest.Requests {
			busiest = e
		}
	}
	return busiest
}

// leading is the endpoint with a cause, if any has one, and else the busiest.
func (r report) leading() endpoint {
	if served := r.served(); len(served) > 0 && served[0].Verdict == "cause_found" {
		return served[0]
	}
	return r.busiest()
}

// find gives the zero endpoint if there is none of that name.
func (r report) find(name string) endpoint {
	if at := slices.IndexFunc(r.Endpoints, func(e endpoint) bool { return e.Name == name }); at >= 0 {
		return r.Endpoints[at]
	}
	return endpoint{}
}

func (r report) endpoint(t *testing.T, name string) endpoint {
	t.Helper()
	found := r.find(name)
	if found.Name != name {
		t.Fatalf("no endpoint %q; the busiest is %q", name, r.busiest().Name)
	}
	return found
}

func (r report) warns(code string) bool {
	return slices.ContainsFunc(r.Warnings, func(w warning) bool { return w.Code == code })
}

func (r report) expectWarning(t *testing.T, code string) {
	t.Helper()
	if !r.warns(code) {
		t.Errorf("want the warning %s, got %v", code, r.Warnings)
	}
}
