package dotnet

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

// A latencyReport is what the tests read of `longpole latency --json`.
type latencyReport struct {
	Runtime, File string
	Partial       int `json:"partial_requests"`
	Endpoints     []endpoint
	Finding       score.Finding
	Tracing       struct {
		Throughout, Split bool
		Overhead          float64
		Windows           []struct {
			Start    time.Duration `json:"start_ns"`
			Duration time.Duration `json:"duration_ns"`
		}
	}
	Warnings []struct{ Code, Message string }
}

type endpoint struct {
	Name, Verdict string
	Requests      int
	P99           time.Duration `json:"p99_ns"`
	Causes        []cause
	verbatim      json.RawMessage
}

func (e *endpoint) UnmarshalJSON(text []byte) error {
	type fields endpoint
	e.verbatim = slices.Clone(text)
	return json.Unmarshal(text, (*fields)(e))
}

type cause struct {
	Kind, Function, Example string
	File                    string
	Line                    int
	Call                    struct{ Type, Text string }

	Excess     time.Duration `json:"excess_ns"`
	Share      float64
	P99Without time.Duration `json:"p99_without_ns"`
}

func (c cause) is(planted score.Cause) bool {
	return c.Kind == planted.Kind && c.Function == planted.Function
}

func (c cause) String() string { return fmt.Sprintf("%s in %s", c.Kind, c.Function) }

func (e endpoint) firstCause() cause {
	if len(e.Causes) == 0 {
		return cause{Kind: "nothing", Function: "particular"}
	}
	return e.Causes[0]
}

func (r latencyReport) warns(code string) bool { return report{Warnings: r.Warnings}.warns(code) }

// streams is how many the report leaves out. Its warning lists them, as in "150 of GET /events".
func (r latencyReport) streams() (count int) {
	for _, w := range r.Warnings {
		if w.Code != "streams_left_out" {
			continue
		}
		for _, match := range regexp.MustCompile(`(\d+) of `).FindAllStringSubmatch(w.Message, -1) {
			number, _ := strconv.Atoi(match[1])
			count += number
		}
	}
	return count
}

func (r latencyReport) names() (names []string) {
	for _, e := range r.Endpoints {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	return names
}

func (r latencyReport) orders(t *testing.T) endpoint {
	t.Helper()
	orders := r.endpoint(ordersEndpoint)
	if orders.Name == "" {
		t.Fatalf("no endpoint for orders among %q", r.names())
	}
	return orders
}

// endpoint returns the zero endpoint if there is no such.
func (r latencyReport) endpoint(name string) endpoint {
	if at := slices.IndexFunc(r.Endpoints, func(e endpoint) bool { return e.Name == name }); at >= 0 {
		return r.Endpoints[at]
	}
	return endpoint{}
}

// launchLatency gives the run an empty cache folder, and never the user's.
func launchLatency(t *testing.T, arguments ...string) *run {
	t.Helper()
	return launchCommand(t, append([]string{"env", "XDG_CACHE_HOME=" + t.TempDir(), rig.LongpoleBinary(), "latency", "--json"}, arguments...)...)
}

func (r *run) decode(into any) {
	r.t.Helper()
	if code := r.exitCode(); code != 0 {
		r.t.Fatalf("%v exited with %d: %s", r.command.Args, code, &r.errors)
	}
	must(r.t, json.Unmarshal([]byte(r.text()), into))
}

func (r *run) latency() (answer latencyReport) {
	r.t.Helper()
	r.decode(&answer)
	if answer.Runtime != "dotnet" {
		r.t.Fatalf("the runtime is %q", answer.Runtime)
	}
	return answer
}

func latency(t *testing.T, arguments ...string) latencyReport {
	t.Helper()
	return launchLatency(t, arguments...).latency()
}
