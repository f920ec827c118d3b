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

// The cases that every run of the tests has, both live and from a recording.
var quickSlowCases = []string{"child-delay", "straggler", "http-call", "blocking-gc", "channel-worker", "semaphore",
	"starved-pool", "held-lock", "cpu-branch", "ef-slow-query", "yarp-upstream", "streams", "grpc-streams"}

func quickTrials() (trials []trial) {
	for i, c := range slowCases {
		if !slices.Contains(quickSlowCases, c.name) {
			continue
		}
		r := trial{slowCase: c, runtime: webRuntimes[i%len(webRuntimes)], state: "planted", databaseRate: rig.RequestsPerSecond}
		if c.endpoint == databaseEndpoint {
			// At the full rate, the service and its database need most of two cores.
			r.databaseRate /= 3
		}
		trials = append(trials, r)
	}
	return trials
}

// judge pairs what was planted in a recording with longpole's answer.
func (r trial) judge(trace string) (score.Run, endpoint) {
	r.t.Helper()
	rig.ExpectPathsTile(r.t, trace)
	answer := latency(r.t, trace)
	e, fault := r.inspect(answer)
	run := score.Run{Runtime: ".NET", Group: r.group, Case: r.name, Setup: r.runtime, Seed: r.seed, Planted: r.planted,
		Endpoint: e.verbatim, Finding: answer.Finding, IsTypical: r.isTypical, Fault: fault}
	if r.state == "removed" {
		run.Group, run.Planted = score.Healthy, nil
	}
	return run, e
}

// inspect returns the case's endpoint, and what is wrong with the rest of the answer.

func (r trial) inspect(answer latencyReport) (e endpoint, fault string) {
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

// Each case runs once on today's runtime. Only what a busy machine cannot change is checked here;
// TestReplay judges rank and verdict.
func TestPlantedCauseIsOnTheCriticalPath(t *testing.T) {
	for _, r := range quickTrials() {
		if r.isSelected(t, r.runtime) {
			t.Run(r.name+"."+r.runtime, r.checkLive)
		}
	}
}

func (r trial) checkLive(t *testing.T) {
	r.t, r.toleratesNoise = t, true
	s := r.startWarm()
	// With a budget, a busy machine would be traced for less time.
	answer := latency(t, "--pid", s.pid, "--duration", "2s", "--max-overhead", "100%")
	own := s.servedInWindows(t, answer)
	// Or the service would take CPU from the checks.
	must(t, s.process.Kill())

	e, fault := r.inspect(answer)
	if e.Name == "" {
		t.Fatalf("the case's endpoint is not among %q", answer.names())
	}
	if fault != "" {
		t.Error(fault)
	}
	// The service also counts the streams that end well. And it times less of a request than the
	// trace does, so one that it saw whole may be partial there.
	slack := 2 + own/100
	least, most := own-answer.streams()-min(answer.Partial, rig.MaxInFlight)-slack, own+slack
	if e.Requests < least || e.Requests > most {
		t.Errorf("want %d to %d requests of %s, got %d", least, most, e.Name, e.Requests)
	}
	rig.ExpectPathsTile(t, answer.File)
	r.plant().ExpectOnPaths(t, answer.File)
}

// plant is the case's first cause. The services slow one request in 25, or more than that if they hold a shared resource.
func (c slowCase) plant() rig.Plant {
	plant := rig.Plant{Kind: c.planted[0].Kind, Function: c.planted[0].Function, OneIn: 25}
	if c.name == "cpu-branch" {
		plant.OneIn = 50
	}
	// How long a collection takes depends on the machine.
	plant.IsBrief = plant.Kind == "gc_pause"
	return plant
}

// It only reports: tests/live/score judges. Each case is also recorded without its cause, on one runtime a seed.
func TestAccuracyOfLatency(t *testing.T) {
	if testing.Short() {
		t.Skip("the full matrix runs with: make accuracy")
	}
	for _, seed := range score.Seeds() {
		for i, c := range slowCases {
			runtimes := []string{"dotnet-8", stackless8, "dotnet-10"}
			if i == 0 {
				runtimes = append(runtimes, "dotnet-6", "dotnet-7", "dotnet-9", "dotnet-11")
			}
			for j, runtime := range runtimes {
				if c.isSelected(t, runtime) {
					t.Run(fmt.Sprint(c.name, ".", runtime, ".", seed), func(t *testing.T) {
						r := trial{slowCase: c, t: t, runtime: runtime, state: "planted", seed: seed, databaseRate: rig.RequestsPerSecond}
						r.report((seed+i)%len(runtimes) == j)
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

			must(r.t, removed.Report())
		}
	}
	must(r.t, planted.Report())
}

func (r trial) run() (score.Run, endpoint) {
	run, e := r.judge(r.record(3 * time.Second))
	run.Fault = cmp.Or(run.Fault, r.wrongLine(e))
	r.t.Logf("%s: %s %s", r.state, run.Finding.Text, run.Fault)
	return run, e
}
