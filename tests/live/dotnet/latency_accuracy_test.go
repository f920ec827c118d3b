package dotnet

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

// The cases that every run of the tests has.
var quickSlowCases = []string{"child-delay", "straggler", "http-call", "blocking-gc", "channel-worker", "semaphore",
	"starved-pool", "held-lock", "cpu-branch", "ef-slow-query", "yarp-upstream", "streams", "grpc-streams"}

// analyse returns the case's endpoint, and what is wrong with the rest of the answer.
func (r trial) analyse(trace string) (e endpoint, fault string) {
	r.t.Helper()
	rig.ExpectPathsTile(r.t, trace)
	answer := latency(r.t, trace)
	if answer.warns("streams_left_out") != (len(r.streams) > 0) {
		fault = "the warning of streams is wrong"
	}
	for _, stream := range r.streams {
		if slices.Contains(answer.names(), stream) {
			fault = stream + " has percentiles"
		}
	}
	return answer.endpoint(cmp.Or(r.endpoint, ordersEndpoint)), fault
}

// A second recording is allowed, because a stall of the whole machine is a real cause too. A wrong analysis
// fails both; TestAccuracyOfLatency, which never repeats, measures how often the first is right.
func TestEachKindOfSlowRequest(t *testing.T) {
	const leastShare, leastExcess = 0.7, 15 * time.Millisecond
	for i, c := range slowCases {
		runtime := webRuntimes[i%len(webRuntimes)]
		if !slices.Contains(quickSlowCases, c.name) || !c.isSelected(t, runtime) {
			continue
		}
		t.Run(c.name+"."+runtime, func(t *testing.T) {
			r := trial{c, t, runtime, "planted", 0, rig.RequestsPerSecond}
			if c.endpoint == databaseEndpoint {
				// These tests share the machine, and at the full rate the service and its database need most of two cores.
				r.databaseRate /= 3
			}
			for _, label := range []string{"", "-again"} {
				trace := r.record(label)
				e, fault := r.analyse(trace)
				first := e.firstCause()
				isRight := e.Verdict == "cause_found" && first.is(c.planted[0]) && first.Share >= leastShare
				// Libraries have stalls of their own on a busy machine. What these cases add is the names.
				if at := slices.IndexFunc(e.Causes, func(each cause) bool { return each.is(c.planted[0]) }); at >= 0 && c.group != score.Basic {
					first = e.Causes[at]
					isRight = first.Excess >= leastExcess
				}
				if fault == "" && isRight {
					wantInExample(t, trace, first)
					return
				}
				t.Logf("the verdict is %s, led by %v with %.0f%%. %s", e.Verdict, first, 100*first.Share, fault)
			}
			t.Errorf("want %v first, with at least %.0f%%", c.planted[0], 100*leastShare)
		})
	}
}

func wantInExample(t *testing.T, trace string, found cause) {
	t.Helper()
	var request struct {
		ID   string
		Path []cause
	}
	launchLatency(t, trace, "--request", found.Example).decode(&request)
	if request.ID != found.Example || !slices.ContainsFunc(request.Path, func(step cause) bool { return step.String() == found.String() }) {
		t.Errorf("request %s is the example, but the path of %s is %v", found.Example, request.ID, request.Path)
	}
}

// It only reports: tests/live/score judges. Each case is also recorded without its cause, on one runtime a seed.
func TestAccuracyOfLatency(t *testing.T) {
	if testing.Short() {
		t.Skip("the full matrix runs with: make accuracy")
	}
	for _, seed := range score.Seeds() {
		for i, c := range slowCases {
			for j, runtime := range webRuntimes {
				if c.isSelected(t, runtime) {
					t.Run(fmt.Sprint(c.name, ".", runtime, ".", seed), func(t *testing.T) {
						trial{c, t, runtime, "planted", seed, rig.RequestsPerSecond}.report((seed+i)%len(webRuntimes) == j)
					})
				}
			}
		}
	}
}

func (r trial) report(alsoRemoved bool) {
	planted, _ := r.run()
	if alsoRemoved {
		r.state = "removed"
		removed, e := r.run()
		if len(r.planted) == 1 {
			planted.P99Removed = e.P99
		}
		if !r.keepsATail {
			removed.Group, removed.Planted = score.Healthy, nil
			must(r.t, removed.Report())
		}
	}
	must(r.t, planted.Report())
}

func (r trial) run() (score.Run, endpoint) {
	e, fault := r.analyse(r.record(""))
	r.t.Logf("%s: %s in %d requests, led by %v with %.0f%%. %s", r.state, e.Verdict, e.Requests, e.firstCause(), 100*e.firstCause().Share, fault)
	return score.Run{Runtime: ".NET", Group: r.group, Case: r.name, Setup: r.runtime, Seed: r.seed, Planted: r.planted,
		Endpoint: e.verbatim, Fault: fault}, e
}
