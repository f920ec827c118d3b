package live

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

type memoryRow struct {
	Function, Reason string
	Bytes, Samples   int64
	Share            float64
}

type memoryReport struct {
	Type, Runtime         string
	Collections           int
	AllocatedBytes        int64       `json:"allocated_bytes"`
	Triggers              []memoryRow `json:"gc_triggers"`
	InUse                 []memoryRow `json:"in_use"`
	Allocations, Retained []memoryRow
	Warnings              []struct{ Code string }
}

func (m memoryReport) warns(code string) bool {
	return slices.ContainsFunc(m.Warnings, func(w struct{ Code string }) bool { return w.Code == code })
}

func startAllocator(t *testing.T, goVersion string, flags ...string) *rig.Service {
	t.Helper()
	return rig.StartSpeaking(t, exec.Command(rig.BuildProgram(t, goVersion, "tests/workloads/go/allocator"), flags...))
}

func rankMemory(t *testing.T, arguments ...string) (answer memoryReport) {
	t.Helper()
	rig.Longpole(t, append([]string{"memory", "--json"}, arguments...)...).Decode(&answer)
	return answer
}

func expectMix(t *testing.T, rows []memoryRow, points float64) {
	t.Helper()
	for i, want := range []memoryRow{
		{Function: "main.decodeOrder", Share: 0.70}, {Function: "main.renderPage", Share: 0.25}, {Function: "main.writeAudit", Share: 0.05},
	} {
		if i >= len(rows) || rows[i].Function != want.Function || math.Abs(rows[i].Share-want.Share) > points/100 {
			t.Fatalf("want %s at %.2f, within %v points, in place %d of %+v", want.Function, want.Share, points, i, rows)
		}
	}
	t.Logf("%.1f / %.1f / %.1f", 100*rows[0].Share, 100*rows[1].Share, 100*rows[2].Share)
}

func expectFirst(t *testing.T, rows []memoryRow, function string) memoryRow {
	t.Helper()
	if len(rows) == 0 || rows[0].Function != function {
		t.Fatalf("want %s first in %+v", function, rows)
	}
	return rows[0]
}

func TestMemoryRanksTheMixAndSavesItForPprof(t *testing.T) {
	for _, version := range []string{"go-1.22", "go-1.26"} {
		t.Run(version, func(t *testing.T) {
			saved := filepath.Join(t.TempDir(), "heap.pprof")
			live := rankMemory(t, startAllocator(t, version, "-rate", "800").DebugURL, "--duration", "4s", "--save", saved)
			expectMix(t, live.Allocations, 3)
			if live.Runtime != "go" || live.Collections == 0 || len(live.Warnings) > 0 {
				t.Errorf("want collections and no warning in %+v", live)
			}
			if again := rankMemory(t, saved); !reflect.DeepEqual(again.Allocations[:3], live.Allocations[:3]) {
				t.Errorf("the saved profile gives %+v, not %+v", again.Allocations, live.Allocations)
			}
			top, err := exec.Command(rig.Toolchain(t, version), "tool", "pprof", "-top", "-sample_index=alloc_space", saved).CombinedOutput()
			if err != nil || !strings.Contains(string(top), "main.decodeOrder") {
				t.Errorf("go tool pprof: %v\n%s", err, top)
			}
		})
	}
}

// The cache was filled just before we attach, and Go's profile has yet to show it.
func TestMemoryWaitsForCollectionsOfALargeHeap(t *testing.T) {
	answer := rankMemory(t, startAllocator(t, "go-1.26", "-live", "1024", "-rate", "800").DebugURL, "--duration", "100ms")
	expectMix(t, answer.Allocations, 4)
	if cache := expectFirst(t, answer.Retained, "main.fillCache"); math.Abs(float64(cache.Bytes)/(1<<30)-1) > 0.06 {
		t.Errorf("want 1 GiB in %+v", cache)
	}
}

func TestMemoryWithoutACollectionShowsWhatIsInUseAndForcesOnlyIfAsked(t *testing.T) {
	s := startAllocator(t, "go-1.26", "-live", "256", "-rate", "50", "-gc-percent", "5000")
	before := s.Collections()
	patient := rankMemory(t, s.DebugURL, "--duration", "200ms", "--max-wait", "300ms")
	expectFirst(t, patient.Retained, "main.fillCache")
	if !patient.warns("no_collection") || len(patient.Allocations) > 0 || s.Collections() != before {
		t.Errorf("want no collection, and a warning that says so, in %+v", patient)
	}
	forced := rankMemory(t, s.DebugURL, "--duration", "2s", "--force-gc")
	expectFirst(t, forced.Allocations, "main.decodeOrder")
	if made := s.Collections() - before; made != 2 || forced.Collections != made {
		t.Errorf("want two collections, but the service counts %d and longpole %d", made, forced.Collections)
	}
}

func TestMemoryFindsALeakUnderChurnBesideALargerCache(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "heap.pprof")
	s := startAllocator(t, "go-1.22", "-leak", "-live", "256", "-rate", "800")
	for _, answer := range []memoryReport{rankMemory(t, s.DebugURL, "--leaks", "--duration", "4s", "--save", saved), rankMemory(t, saved, "--leaks")} {
		expectFirst(t, answer.Retained, "main.rememberSession")
		expectFirst(t, answer.InUse, "main.fillCache")
	}
}

func TestWatchLogsEachCollectionOfAGoService(t *testing.T) {
	for _, version := range []string{"go-1.22", "go-1.26"} {
		t.Run(version, func(t *testing.T) {
			s := startAllocator(t, version, "-rate", "800")
			log := filepath.Join(t.TempDir(), "gc.log")
			watch := rig.StartLongpole(t, "watch", s.DebugURL, "--json", "--log", log)
			waitUntil(t, "a thousand collections are logged", func() bool {
				lines, _ := os.ReadFile(log)
				return strings.Count(string(lines), `"type":"gc"`) >= 1000
			})
			watch.Signal(os.Interrupt)
			lines := strings.Split(strings.TrimSpace(watch.Wait().ExpectExit(0).Stdout.String()), "\n")

			var summary memoryReport
			must(t, json.Unmarshal([]byte(lines[len(lines)-1]), &summary))
			expectMix(t, summary.Triggers, 8)
			if logged := rankMemory(t, log); summary.Type != "summary" || summary.Collections != len(lines)-1 || logged.Collections != summary.Collections {
				t.Errorf("%d lines, but %d collections in the summary and %d in the log", len(lines), summary.Collections, logged.Collections)
			}
		})
	}
}

func TestWatchNamesWhoForcesCollectionsAndStatesItsCost(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "gc.trace")
	s := startAllocator(t, "go-1.26", "-rate", "0", "-force")
	if text := rig.Longpole(t, "watch", s.DebugURL, "--duration", "1s", "--save", saved).ExpectExit(0).Stdout.String(); !strings.Contains(text, "% of a core") {
		t.Errorf("want the cost of tracing in %s", text)
	}
	if first := expectFirst(t, rankMemory(t, saved).Triggers, "main.tidyUp"); first.Reason != "induced" {
		t.Errorf("want the reason induced in %+v", first)
	}
}
