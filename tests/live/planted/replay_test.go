package planted

import (
	"slices"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

// Rank and verdict are judged here, on committed recordings. In a live run, a stall of the
// whole machine is a real cause too, and can outweigh the planted one.

// A replay is a recording in tests/recordings/go. Its label is planted or removed.
type replay struct {
	scenario
	label string
}

func (r replay) String() string { return r.scenario.String() + "." + r.label }

func (r replay) path() string {
	return rig.RecordingPath("go", r.group == score.Layered, r.String()+".trace")
}

func allReplays() (replays []replay) {
	// These three have no live run of this form: Caddy and the flight recorder have tests of
	// their own, and the clock's step is written into the trace afterwards.
	others := append(underNewestGo("caddy", "clock-step"), flightRecorded)
	for _, s := range slices.Concat(quickScenarios(), layeredScenarios(), others) {
		replays = append(replays, replay{s, planted})
	}
	return append(replays, replay{trial{plantedCase: downstreamHTTP}.under(setup{rig.NewestGo, false}, 1), removed})
}

// Being parallel, it runs after TestMakeRecordings.
func TestReplay(t *testing.T) {
	t.Parallel()
	for _, r := range allReplays() {
		if r.isSelected(t) {
			t.Run(r.String(), r.check)
		}
	}
}

func (r replay) check(t *testing.T) {
	t.Parallel()
	rig.ExpectNoLocalPath(t, r.path())
	run, e := r.judge(t, r.path())
	if r.label == removed {
		if e.Verdict != "no_clear_cause" {
			t.Errorf("nothing is planted, but the verdict is %q, led by %v", e.Verdict, e.FirstCause())
		}
		return
	}
	if miss := run.Miss(); miss != "" {
		t.Fatalf("want %v first, but: %s", run.Planted, miss)
	}
	if r.isTypical {
		return
	}
	if first := e.FirstCause(); first.Share < leastShare {
		t.Errorf("%v has %.0f%%, want at least %.0f%%", first, 100*first.Share, 100*leastShare)
	}
	expectExampleShowsCause(t, r.path(), e, r.longpoleFlags...)
}

func expectExampleShowsCause(t *testing.T, trace string, e rig.Endpoint, flags ...string) {
	t.Helper()
	first := e.FirstCause()
	example := rig.DrawRequest(t, trace, first.Example, flags...)
	if example.ID != first.Example || example.Endpoint != e.Name {
		t.Errorf("asked for request %s of %s, got %s of %s", first.Example, e.Name, example.ID, example.Endpoint)
	}
	for _, segment := range example.Path {
		if segment.Kind == first.Kind {
			return
		}
	}
	t.Errorf("request %s is the example of %v, but its path has nothing of that kind", example.ID, first)
}

func TestMakeRecordings(t *testing.T) {
	rig.SkipUnlessRecording(t)
	for _, r := range allReplays() {
		if !r.isSelected(t) {
			continue
		}
		t.Run(r.String(), func(t *testing.T) {
			// Two seconds keep the file small, and hold the ten slow requests that make a tail.
			length := 2 * time.Second
			if r.name == "clock-step" {
				length = 3 * time.Second // Its answer must count 500 requests.
			}
			rig.StoreRecording(t, r.record(t, r.label, length), r.path())
		})
	}
}
