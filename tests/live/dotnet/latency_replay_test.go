package dotnet

import (
	"slices"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

// Rank and verdict are judged here, on committed recordings. In a live run, a stall of the
// whole machine is a real cause too, and can outweigh the planted one.

// leastShare is how much of the excess a planted cause must be given.
const leastShare = 0.7

// These are replayed too, from recordings whose awaits have no stacks and whose threads were sampled on demand.
var stacklessCases = []string{"child-delay", "blocking-call", "semaphore", "starved-pool", "sleeping-pool", "held-lock", "cpu-branch", "layered",
	"npgsql-pool", "namesakes", "other-thread", "hung-child", "message-handler", "yarp-upstream", "grpc-streams"}

func stacklessTrials() (trials []trial) {
	for _, c := range slowCases {
		if slices.Contains(stacklessCases, c.name) || c.group == score.Layered {
			trials = append(trials, trial{slowCase: c, runtime: stackless8, state: "planted", databaseRate: rig.RequestsPerSecond / 2})
		}
	}
	return trials
}

// eachReplay runs a test for each recording in tests/recordings/dotnet.
func eachReplay(t *testing.T, test func(r trial, recording string)) {
	trials := quickTrials()
	healthy := trials[0]
	healthy.state = "removed"
	for _, r := range slices.Concat(trials, []trial{healthy}, stacklessTrials()) {
		if name := r.name + "." + r.runtime + "." + r.state; r.isSelected(t, r.runtime) {
			t.Run(name, func(t *testing.T) {
				r.t = t
				test(r, rig.RecordingPath("dotnet", r.group == score.Layered, name+".nettrace"))
			})
		}
	}
}

// Being parallel, it runs after TestMakeRecordings.
func TestReplay(t *testing.T) {
	t.Parallel()
	eachReplay(t, func(r trial, recording string) {
		t := r.t
		t.Parallel()
		rig.ExpectNoLocalPath(t, recording)
		run, e := r.judge(recording)
		if miss := run.Miss(); miss != "" {
			t.Fatalf("want %v, but: %s", run.Planted, miss)
		}
		if r.isTypical {
			return
		}
		first := e.firstCause()
		if r.state == "removed" {
			if e.Verdict != "no_clear_cause" {
				t.Errorf("nothing is planted, but the verdict is %q, led by %v", e.Verdict, first)
			}
			return
		}
		if first.Share < leastShare {
			t.Errorf("%v has %.0f%%, want at least %.0f%%", first, 100*first.Share, 100*leastShare)
		}
		wantInExample(t, recording, first)
		if wrong := r.wrongLine(e); wrong != "" && r.runtime == stackless8 {
			t.Error(wrong)
		}
	})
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

func TestMakeRecordings(t *testing.T) {
	rig.SkipUnlessRecording(t)
	eachReplay(t, func(r trial, recording string) {
		// The file is kept small, yet has about 200 requests or more, where a verdict needs 100.
		length := 1500 * time.Millisecond
		if r.databaseRate < rig.RequestsPerSecond {
			length = 3 * time.Second
		}
		trace := r.record(length)
		explain := func() string { return rig.Longpole(r.t, "latency", trace, "--json").ExpectExit(0).Stdout.String() }
		before := explain()
		shrink(r.t, trace)
		if after := explain(); after != before {
			r.t.Fatalf("shrinking changed the answer from\n%s\nto\n%s", before, after)
		}
		rig.StoreRecording(r.t, trace, recording)
	})
}
