package planted

import (
	"fmt"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

// TestAccuracy reports a run of every case for each seed, and another with its cause
// removed. Nothing is tried twice, and a miss is for score/table to count.
func TestAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("the full matrix runs with: scripts/live-tests.sh accuracy")
	}
	for _, seed := range score.Seeds() {
		for index, c := range allTrials() {
			// Four seeds in a row take each case through every setup.
			if s := c.under(setups[(index+seed)%len(setups)], seed); s.isSelected(t) {
				t.Run(fmt.Sprint(s, ".", seed), s.report)
			}
		}
	}
}

func (s scenario) report(t *testing.T) {
	const length = 3 * time.Second
	run, _ := s.judge(t, s.record(t, planted, length))
	// Beside a busy neighbour, a second recording would show neither health nor the gain of a fix.
	if s.surroundings == nil || !s.staysSlow {
		trace := s.record(t, removed, length)
		rig.ExpectPathsTile(t, trace)
		// Once fixed, a handler that never blocks may leave no name at all.
		answer := rig.Explain(t, trace, s.longpoleFlags...)
		after := answer.Leading()
		if len(run.Planted) == 1 {
			run.P99Removed = after.P99
		}
		if !s.staysSlow {
			healthy := score.Run{Runtime: run.Runtime, Group: score.Healthy, Case: run.Case, Setup: run.Setup, Seed: run.Seed, Endpoint: after.Raw, Finding: answer.Finding}
			must(t, healthy.Report())
		}
	}
	must(t, run.Report())
}

// judge pairs what was planted in a recording with longpole's answer.
func (s scenario) judge(t *testing.T, trace string) (score.Run, rig.Endpoint) {
	rig.ExpectPathsTile(t, trace)
	answer := rig.Explain(t, trace, s.longpoleFlags...)
	e := s.endpointIn(answer)
	run := score.Run{Runtime: "Go", Group: s.group, Case: s.name, Setup: s.setupName(), Seed: s.seed, Planted: s.causes(e), Endpoint: e.Raw,
		Finding: answer.Finding, IsTypical: s.isTypical}
	if s.inspect != nil {
		run.Fault = s.inspect(answer, e)
	}
	return run, e
}
