package score

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"
)

// ShareTolerance is how far a cause's share may be from the true one.
const ShareTolerance = 0.15

// answer is what judging reads of an endpoint.
type answer struct {
	Verdict string
	P99     time.Duration `json:"p99_ns"`
	Causes  []struct {
		Cause
		Excess     time.Duration `json:"excess_ns"`
		P99Without time.Duration `json:"p99_without_ns"`
	}
	Baseline *struct {
		P99 time.Duration `json:"p99_ns"`
	}
	MostTime Cause `json:"most_time"`
}

func (c Cause) String() string { return fmt.Sprintf("%s in `%s`", c.Kind, c.Function) }

func (c Cause) is(other Cause) bool { return c.Kind == other.Kind && c.Function == other.Function }

func (r Run) answer() (a answer) {
	if json.Unmarshal(r.Endpoint, &a) != nil {
		return answer{}
	}
	return a
}

// findsPlanted says whether the finding names a function to change, for the right reason.
func (r Run) findsPlanted() bool {
	at := slices.IndexFunc(r.Planted, r.Finding.is)
	return at >= 0 && (r.Finding.Basis == "typical") == r.IsTypical &&
		(r.Planted[at].WaitOn == "" || r.Planted[at].WaitOn == r.Finding.WaitOn)
}

// Miss says what is wrong with the run's answer, or nothing.
func (r Run) Miss() string {
	a := r.answer()
	switch {
	case a.Verdict == "":
		return "the endpoint was not found"
	case len(r.Planted) == 0 && r.Finding.Basis == "tail" && r.Finding.Function != "":
		return r.Finding.Text
	case len(r.Planted) == 0:
		return r.Fault
	case !r.findsPlanted():
		return "`" + r.Finding.Basis + "`: " + r.Finding.Text
	case r.IsTypical:
		return r.Fault
	case len(a.Causes) < len(r.Planted):
		return fmt.Sprintf("only %d causes", len(a.Causes))
	}
	for place, found := range a.Causes[:len(r.Planted)] {
		at := slices.IndexFunc(r.Planted, found.is)
		if at < 0 {
			return fmt.Sprintf("cause %d is %v, with %.0f%%", place+1, found.Cause, 100*found.Share)
		}
		if want := r.Planted[at].Share; want != 0 && math.Abs(found.Share-want) > ShareTolerance {
			return fmt.Sprintf("%v has %.0f%%, not %.0f%%", found.Cause, 100*found.Share, 100*want)
		}
	}
	return r.Fault
}

// Share is what the planted causes were given together, wherever they rank.
func (r Run) Share() (share float64) {
	for _, found := range r.answer().Causes {
		if slices.ContainsFunc(r.Planted, found.is) {
			share += found.Share
		}
	}
	return min(share, 1)
}

// ByTotalTime is what a ranking by time over all requests puts first, and whether that was planted.
func (r Run) ByTotalTime() (first Cause, isPlanted bool) {
	first = r.answer().MostTime
	return first, slices.ContainsFunc(r.Planted, first.is)
}

// PredictionError is how far the predicted p99 is from the real one, over what the fix really
// gained. There is none where the fix did not at least halve p99.
func (r Run) PredictionError() (off float64, exists bool) {
	a := r.answer()
	if a.Baseline != nil {
		a.P99 = a.Baseline.P99
	}
	if r.P99Removed == 0 || r.IsTypical || len(r.Planted) == 0 || a.P99 < 2*r.P99Removed {
		return 0, false
	}
	predicted := a.P99
	for _, found := range a.Causes {
		if found.is(r.Planted[0]) {
			predicted = found.P99Without
		}
	}
	return math.Abs(float64(predicted-r.P99Removed) / float64(a.P99-r.P99Removed)), true
}
