package live

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// How many of the 18 cases may miss each mark, under each setup.
const (
	allowedNotFound     = 1
	allowedStillBlamed  = 0
	allowedMispredicted = 2
)

// outcome is what longpole said of a scenario before and after the fix.
type outcome struct {
	scenario
	before, after endpoint
}

func (o outcome) found() bool { return o.isFoundIn(o.before) }

// cleared is true when the fixed cause neither leads a verdict nor keeps much of its cost.
func (o outcome) cleared() bool {
	if o.after.Verdict == "cause_found" && o.is(o.after.firstCause()) {
		return false
	}
	return o.causeIn(o.after).Excess <= o.causeIn(o.before).Excess/4
}

// predictionError is relative to what the fix really gained. It is positive when
// longpole promised less than that.
func (o outcome) predictionError() float64 {
	return float64(o.causeIn(o.before).P99Without-o.after.P99) / float64(o.before.P99-o.after.P99)
}

func (o outcome) predicted() bool {
	off := o.predictionError()
	return o.is(o.causeIn(o.before)) && o.before.P99 > o.after.P99 && -0.25 < off && off < 0.25
}

// TestAccuracy scores every case under every setup. Nothing is tried twice.
func TestAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("the full matrix runs with: scripts/live-tests.sh accuracy")
	}
	for _, setup := range setups {
		t.Run(setup.String(), func(t *testing.T) {
			var outcomes []outcome
			for _, plant := range plantedCases {
				if s := (scenario{plant, setup}); s.isSelected(t) {
					t.Run(plant.name, func(t *testing.T) { outcomes = append(outcomes, measure(t, s)) })
				}
			}
			if len(outcomes) > 0 {
				printOutcomes(setup, outcomes)
				expectMark(t, "first, with 60% of the excess", outcomes, outcome.found, allowedNotFound)
				expectMark(t, "not blamed once removed", outcomes, outcome.cleared, allowedStillBlamed)
				expectMark(t, "p99 predicted within a quarter of the gain", outcomes, outcome.predicted, allowedMispredicted)
			}
		})
	}
}

func measure(t *testing.T, s scenario) outcome {
	before, after := s.record(t, planted), s.record(t, removed)
	expectPathsTile(t, before)
	expectPathsTile(t, after)
	return outcome{
		scenario: s,
		before:   explain(t, before).endpoint(t, s.endpointName()),
		// Once fixed, a handler that never blocks may leave no name at all.
		after: explain(t, after).busiest(),
	}
}

func expectMark(t *testing.T, mark string, outcomes []outcome, passes func(outcome) bool, allowedMisses int) {
	var missed []string
	for _, o := range outcomes {
		if !passes(o) {
			missed = append(missed, o.name)
		}
	}
	fmt.Printf("%2d of %d %s\n", len(outcomes)-len(missed), len(outcomes), mark)
	if len(missed) > allowedMisses {
		t.Errorf("%s: at most %d may miss, but these did: %s", mark, allowedMisses, strings.Join(missed, ", "))
	}
}

func printOutcomes(under setup, outcomes []outcome) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintf(table, "\n%v\tfirst cause\tshare\tfound\tcleared\tp99 ms\tpredicted\treal\terror\tclose\n", under)
	for _, o := range outcomes {
		first := o.before.firstCause()
		fmt.Fprintf(table, "%s\t%v\t%3.0f%%\t%s\t%s\t%5.1f\t%5.1f\t%5.1f\t%+4.0f%%\t%s\n",
			o.name, first, 100*first.Share, yesOrNo(o.found()), yesOrNo(o.cleared()),
			milliseconds(o.before.P99), milliseconds(o.causeIn(o.before).P99Without), milliseconds(o.after.P99),
			100*o.predictionError(), yesOrNo(o.predicted()))
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func yesOrNo(passed bool) string {
	if passed {
		return "yes"
	}
	return "NO"
}
