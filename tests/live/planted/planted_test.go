package planted

import (
	"fmt"
	"slices"
	"testing"

	"longpole/tests/live/rig"
)

// expectFound allows a second recording, because a stall of the whole machine is
// a real cause too, and can outweigh the planted one. A wrong analysis fails
// both; TestAccuracy, which never repeats, measures how often the first is right.
func (p plantedCase) expectFound(t *testing.T, recordAndExplain func(attempt int) rig.Endpoint) (e rig.Endpoint) {
	t.Helper()
	for attempt := range 2 {
		if e = recordAndExplain(attempt); p.isFoundIn(e) {
			return e
		}
		first := e.FirstCause()
		t.Logf("recording %d: %s has verdict %s, led by %v with %.0f%%", attempt+1, e.Name, e.Verdict, first, 100*first.Share)
	}
	t.Fatalf("want %s in %s first, with at least %.0f%%", p.kind, p.function, 100*leastShare)
	return e
}

func (s scenario) check(t *testing.T) {
	if !s.isSelected(t) {
		return
	}
	t.Run(s.String(), func(t *testing.T) {
		var trace string
		found := s.expectFound(t, func(attempt int) rig.Endpoint {
			label := planted
			if attempt > 0 {
				label += fmt.Sprint("-", attempt+1)
			}
			trace = s.record(t, label)
			rig.ExpectPathsTile(t, trace)
			return rig.Explain(t, trace).Endpoint(t, s.endpointName())
		})
		expectExampleShowsCause(t, trace, found)
	})
}

func expectExampleShowsCause(t *testing.T, trace string, e rig.Endpoint) {
	t.Helper()
	first := e.FirstCause()
	example := rig.DrawRequest(t, trace, first.Example)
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

func TestEachKindOfSlowness(t *testing.T) {
	for i, plant := range plantedCases {
		trial{plantedCase: plant}.under(setups[i%len(setups)], 1).check(t)
	}
}

func TestProfilerNamesShortComputation(t *testing.T) {
	trial{plantedCase: shortCPU}.under(setup{rig.OldestGo, false}, 1).check(t)
	trial{plantedCase: shortCPU}.under(setup{rig.NewestGo, true}, 1).check(t)
}

// TestRealStacksAndHarderCases has those cases of the accuracy table that hold on a busy machine.
func TestRealStacksAndHarderCases(t *testing.T) {
	chosen := []string{"grpc", "grpc-client", "gin", "chi", "postgres-slow-query", "traefik",
		"handed-over-task", "queue-consumer", "hung-child", "clock-step"}
	for _, c := range allTrials() {
		s := c.under(setup{rig.NewestGo, false}, 1)
		if !slices.Contains(chosen, c.name) || !s.isSelected(t) {
			continue
		}
		t.Run(s.String(), func(t *testing.T) {
			for _, label := range []string{planted, planted + "-2", planted + "-3"} {
				run := s.judge(t, s.record(t, label))
				if run.Miss() == "" {
					return
				}
				t.Logf("%s: %s", label, run.Miss())
			}
			t.Errorf("want %s in %s first", c.kind, c.function)
		})
	}
}
