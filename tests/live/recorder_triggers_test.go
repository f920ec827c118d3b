package live

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// Far enough above a busy machine's hiccups that a healthy service gives no snapshot.
const slowLimit = "280ms"

func TestRecorderSavesOneSlowRequestEvenIfTrafficStops(t *testing.T) {
	t.Parallel()
	for _, each := range []struct{ version, tasks, query, function, endpoint string }{
		{"go-1.22", "-tasks=false", "stall=300ms", "main.awaitLedger", "main.serveWork"},
		{"go-1.26", "-tasks=true", "hold=300ms", "main.compactIndex", "GET /work"},
	} {
		t.Run(each.version, func(t *testing.T) {
			s := rig.StartIncidentService(t, each.version, each.tasks)
			r := startRecorder(t, s.DebugURL, "--slower-than", slowLimit)
			for range 3000 {
				s.Provoke("")
			}
			s.Provoke(each.query)
			slowed := time.Now()
			line, answer := r.awaitSnapshot(1, "latency")
			t.Logf("the snapshot came after %v", time.Since(slowed))
			if answer.Cause.Function != each.function || answer.Request.Endpoint != each.endpoint || len(answer.Request.Path) == 0 {
				t.Errorf("want %s at %s, and a path, in %+v", each.function, each.endpoint, answer)
			}
			if drawn := rig.Longpole(t, "latency", line.Path, "--request", answer.Request.ID).ExpectExit(0).Stdout.String(); !strings.Contains(drawn, each.function) {
				t.Errorf("the summary's id leads to another request:\n%s", drawn)
			}
			if info, err := os.Stat(line.Path); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("want a private file, got %v, %v", info, err)
			}
			rig.Longpole(t, "latency", s.DebugURL).ExpectRefusal("longpole record", "USR1")
			r.stopWith(1)
			s.ExpectLeftAlone()
			if each.version == rig.NewestGo {
				expectOpensInGo(t, rig.NewestGo, line.Path)
			}
		})
	}
}

func TestRecorderFoldsAStormAndRaisesItsDetail(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo, "-tasks")
	s.StartLoad()
	r := startRecorder(t, s.DebugURL, "--slower-than", "10s", "--slower-than", "GET /work="+slowLimit, "--cooldown", "1h", "--keep", "1h")
	s.ServeMore(requestsPerSecond)
	storm := func() {
		var all sync.WaitGroup
		for range 10 {
			all.Add(1)
			go func() { defer all.Done(); s.Provoke("stall=300ms") }()
		}
		all.Wait()
	}
	storm()
	first, _ := r.awaitSnapshot(1, "latency")
	rig.AwaitRunning(t, s.DebugURL, rig.ProfilerFunction)
	storm()
	s.ServeMore(requestsPerSecond)
	r.signal(syscall.SIGUSR1) // once this is answered, the second storm has been seen
	second, _ := r.awaitSnapshot(2, "signal")
	r.stopWith(2)
	counted := first.Folded + second.Folded
	for _, line := range r.all("suppressed") {
		counted += line.Count
	}
	if counted != 19 {
		t.Errorf("want the 19 other slow requests counted, got %d", counted)
	}
}

func TestRecorderKeepsTheNameAndStartOfARequestThatHangs(t *testing.T) {
	t.Parallel()
	// With the shorter ring, the request began before its snapshot.
	for _, keep := range []string{"1m", "1ms"} {
		t.Run("keep "+keep, func(t *testing.T) {
			t.Parallel()
			s := rig.StartIncidentService(t, rig.NewestGo, "-tasks")
			s.StartLoad()
			r := startRecorder(t, s.DebugURL, "--slower-than", "2s", "--keep", keep)
			began := time.Now()
			go s.Provoke("stall=1h")
			_, answer := r.awaitSnapshot(1, "latency")
			start, err := time.Parse(time.RFC3339, answer.Request.Start)
			must(t, err)
			if !answer.Request.StillRunning || answer.Request.Endpoint != "GET /work" || start.Sub(began).Abs() > time.Second {
				t.Errorf("want GET /work, still running since %v, in %+v", began, answer)
			}
			if answer.Cause.Function != "main.awaitLedger" {
				t.Errorf("want main.awaitLedger in %+v", answer)
			}
			r.stopWith(1)
		})
	}
}

func TestRecorderNamesTheAllocatorOfASpikeAndTheCallerOfCollections(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, "go-1.22")
	s.StartLoad()
	r := startRecorder(t, s.DebugURL, "--heap-over", "100MiB", "--gc-rate-over", "40/s")
	s.ServeMore(2 * requestsPerSecond)
	s.Provoke("collect=200")
	if _, answer := r.awaitSnapshot(1, "gc_rate"); answer.Cause.Function != "main.tidyUp" {
		t.Errorf("want main.tidyUp in %+v", answer)
	}
	s.Provoke("spike=200")
	if _, answer := r.awaitSnapshot(2, "heap"); answer.Cause.Function != "main.loadReport" {
		t.Errorf("want main.loadReport in %+v", answer)
	}
	s.ServeMore(2 * requestsPerSecond)
	r.stopWith(2)
}

func TestRecorderConfigGivesEachTargetItsOwnRules(t *testing.T) {
	t.Parallel()
	strict, lax := rig.StartIncidentService(t, rig.NewestGo), rig.StartIncidentService(t, rig.NewestGo)
	config := filepath.Join(t.TempDir(), "longpole.toml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, "slower_than = %q\n[[target]]\nname = 'strict'\nurl = %q\n[[target]]\nurl = %q\nslower_than = '1m'\n",
		slowLimit, strict.DebugURL, lax.DebugURL), 0o600))
	strict.StartLoad()
	lax.StartLoad()
	r := startRecorder(t, "--config", config)
	r.await("recording", 2)
	lax.Provoke("stall=300ms")
	lax.ServeMore(2 * requestsPerSecond)
	strict.Provoke("stall=300ms")
	if line, _ := r.awaitSnapshot(1, "latency"); !strings.Contains(filepath.Base(line.Path), "strict") {
		t.Errorf("want the strict target's snapshot, got %s", line.Path)
	}
	r.stopWith(1)
}

func TestSaveSlowRecipeIsExplainedSinglyAndAsAFolder(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := rig.StartIncidentService(t, rig.NewestGo, "-tasks", "-save-slow", folder)
	var files []string
	for seen := map[string]bool{}; len(seen) < 4; {
		for range 60 {
			s.Provoke("")
		}
		s.Provoke("stall=300ms")
		before := len(seen)
		waitUntil(t, "the recipe saves a trace", func() bool {
			files, _ = filepath.Glob(filepath.Join(folder, "*.trace"))
			for _, file := range files {
				seen[file] = true
			}
			return len(seen) > before && len(files) <= 3
		})
	}
	pooled := rig.Explain(t, folder).Endpoint(t, "GET /work")
	if pooled.Requests != s.Served() || pooled.Causes[0].Function != "main.awaitLedger" {
		t.Errorf("want each of %d requests once, and main.awaitLedger, in %+v", s.Served(), pooled)
	}
	slowest := pooled.Slowest[0]
	for _, source := range []string{folder, slowest.Source} {
		if drawn := rig.Longpole(t, "latency", source, "--request", slowest.ID).ExpectExit(0).Stdout.String(); !strings.Contains(drawn, "main.awaitLedger") {
			t.Errorf("want main.awaitLedger in:\n%s", drawn)
		}
	}
}
