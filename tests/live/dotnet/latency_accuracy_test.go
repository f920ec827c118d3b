package dotnet

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"text/tabwriter"
	"time"
)

// A slowCase is a case of tests/workloads/dotnet/web and the answer to it.
type slowCase struct{ name, kind, function string }

var slowCases = []slowCase{
	{"child-delay", "sleep", "Web.Children.ReserveStockAsync"},
	{"straggler", "sleep", "Web.Children.ReadArchiveAsync"},
	{"http-call", "network", "Web.Downstream.FetchRecommendationsAsync"},
	{"blocking-gc", "gc_pause", "Web.Heap.TrimCache"},
	{"channel-worker", "sleep", "Web.Queues.SendNewsletterAsync"},
	{"semaphore", "sleep", "Web.Queues.ExportLedgerAsync"},
	{"starved-pool", "runnable", "Web.Pool.WaitForReport"},
	{"held-lock", "running", "Web.Locks.EvictSessions"},
	{"cpu-branch", "running", "Web.Compute.Reprice"},
	// Only the full matrix has the rest.
	{"overlapped-child", "sleep", "Web.Children.ReadArchiveAsync"},
	{"shared-task", "sleep", "Web.Children.ReloadCatalogAsync"},
	{"blocking-call", "network", "Web.Downstream.FetchRatesAsync"},
	{"sleeping-pool", "runnable", "Web.Pool.PollPrinter"},
	{"cpu-child", "running", "Web.Compute.Reprice"},
}

const (
	quickSlowCases = 9
	leastShare     = 0.7
)

func (c slowCase) is(other cause) bool { return other.Kind == c.kind && other.Function == c.function }

func (c slowCase) isFoundIn(e endpoint) bool {
	return e.Verdict == "cause_found" && c.is(e.firstCause()) && e.firstCause().Share >= leastShare
}

// causeIn returns the planted cause wherever it ranks, or the zero cause.
func (c slowCase) causeIn(e endpoint) cause {
	if at := slices.IndexFunc(e.Causes, c.is); at >= 0 {
		return e.Causes[at]
	}
	return cause{}
}

func (c slowCase) isSelected(t *testing.T, runtime string) bool {
	selected, err := regexp.MatchString(os.Getenv("LONGPOLE_CASES"), c.name+"."+runtime)
	must(t, err)
	return selected
}

// record returns a three-second capture, reusing one that LONGPOLE_KEEP kept.
func (c slowCase) record(t *testing.T, runtime, state, label string) (path string) {
	t.Helper()
	folder := t.TempDir()
	if kept := os.Getenv("LONGPOLE_KEEP"); kept != "" {
		folder = fromRoot(kept)
		must(t, os.MkdirAll(folder, 0o755))
	}
	path = filepath.Join(folder, fmt.Sprintf("%s.%s.%s%s.nettrace", c.name, runtime, state, label))
	if _, err := os.Stat(path); err != nil {
		s := startWeb(t, runtime, c.name, state)
		defer s.process.Kill()
		defer s.startLoad(orderPath)()
		s.awaitRequests(warmUpRequests)
		latency(t, "--pid", s.pid, "--duration", "3s", "--save", path)
	}
	wantPathsTile(t, path)
	return path
}

// A second recording is allowed, because a stall of the whole machine is a real cause too. A wrong analysis
// fails both; TestAccuracyOfLatency, which never repeats, measures how often the first is right.
func TestEachKindOfSlowRequest(t *testing.T) {
	for i, c := range slowCases[:quickSlowCases] {
		runtime := webRuntimes[i%len(webRuntimes)]
		if !c.isSelected(t, runtime) {
			continue
		}
		t.Run(c.name+"."+runtime, func(t *testing.T) {
			for _, label := range []string{"", "-again"} {
				trace := c.record(t, runtime, "planted", label)
				e := latency(t, trace).orders(t)
				if c.isFoundIn(e) {
					c.wantInExample(t, trace, e.firstCause().Example)
					return
				}
				t.Logf("the verdict is %s, led by %v with %.0f%%", e.Verdict, e.firstCause(), 100*e.firstCause().Share)
			}
			t.Errorf("want %s in %s first, with at least %.0f%%", c.kind, c.function, 100*leastShare)
		})
	}
}

func (c slowCase) wantInExample(t *testing.T, trace, id string) {
	t.Helper()
	var request struct {
		ID   string
		Path []cause
	}
	launchLatency(t, trace, "--request", id).decode(&request)
	if request.ID != id || !slices.ContainsFunc(request.Path, c.is) {
		t.Errorf("request %s is the example, but the path of %s is %v", id, request.ID, request.Path)
	}
}

func TestAccuracyOfLatency(t *testing.T) {
	if testing.Short() {
		t.Skip("the full matrix runs with: scripts/live-tests.sh accuracy")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "\ncase\tfirst cause\tshare\tp99 ms\tpredicted\treal")
	for _, runtime := range webRuntimes {
		for _, c := range slowCases {
			if !c.isSelected(t, runtime) {
				continue
			}
			t.Run(c.name+"."+runtime, func(t *testing.T) {
				before := latency(t, c.record(t, runtime, "planted", "")).orders(t)
				after := latency(t, c.record(t, runtime, "removed", "")).orders(t)
				first := before.firstCause()
				fmt.Fprintf(table, "%s.%s\t%v\t%3.0f%%\t%5.1f\t%5.1f\t%5.1f\n", c.name, runtime, first, 100*first.Share,
					milliseconds(before.P99), milliseconds(c.causeIn(before).P99Without), milliseconds(after.P99))
				if !c.isFoundIn(before) {
					t.Errorf("want %s in %s first, with at least %.0f%%", c.kind, c.function, 100*leastShare)
				}
				leads := after.Verdict == "cause_found" && c.is(after.firstCause())
				if leads || c.causeIn(after).Excess > c.causeIn(before).Excess/4 {
					t.Errorf("once removed, it is still blamed for %v", c.causeIn(after).Excess)
				}
			})
		}
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
