package live

import (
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
	Warnings      []warning
	Endpoints     []endpoint
}

type warning struct{ Code, Message string }

type endpoint struct {
	Name     string
	Requests int
	P50      time.Duration `json:"p50_ns"`
	P99      time.Duration `json:"p99_ns"`
	Verdict  string
	Causes   []cause
	Slowest  []struct {
		ID       string
		Source   string
		Duration time.Duration `json:"duration_ns"`
	}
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

func (r report) endpoint(t *testing.T, name string) endpoint {
	t.Helper()
	var others []string
	for _, e := range r.Endpoints {
		if e.Name == name {
			return e
		}
		others = append(others, e.Name)
	}
	t.Fatalf("no endpoint %q among %q", name, others)
	return endpoint{}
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
