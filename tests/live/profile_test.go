package live

import (
	"math"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

type profileRow struct {
	Function  string
	Flat, Cum float64
}

type profileReport struct {
	Type, Unit string
	Total      float64
	Duration   time.Duration `json:"duration_ns"`
	Functions  []profileRow
}

func profile(t *testing.T, arguments ...string) (answer profileReport) {
	t.Helper()
	rig.Longpole(t, append([]string{"profile", "--json"}, arguments...)...).Decode(&answer)
	return answer
}

// share is that of the function with its callees.
func (p profileReport) share(function string) float64 {
	for _, row := range p.Functions {
		if row.Function == function {
			return row.Cum / p.Total
		}
	}
	return 0
}

func (p profileReport) expectShare(t *testing.T, function string, least float64) {
	t.Helper()
	if share := p.share(function); !(share >= least) {
		t.Errorf("want %.0f%% of %s in %s, got %.0f%% in %+v", 100*least, p.Type, function, 100*share, p.Functions)
	}
}

func TestProfileReadsEachPageOfAGoService(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, rig.NewestGo, "-live", "64")
	waitUntil(t, "the heap profile has enough in it", func() bool { return s.Collections() > 12 })

	profile(t, s.DebugURL, "--type", "heap").expectShare(t, "main.fillCache", 0.8)
	profile(t, s.DebugURL+"/debug/pprof/heap").expectShare(t, "main.fillCache", 0.8)
	profile(t, s.DebugURL, "--type", "goroutine").expectShare(t, "main.churn", 0.05)
	garbage := profile(t, s.DebugURL, "--type", "alloc_space", "--focus", `main\.churn`)
	if share := garbage.share("main.decodeOrder"); math.Abs(share-0.7) > 0.1 {
		t.Errorf("want 70%% of the garbage in main.decodeOrder, got %.0f%%", 100*share)
	}
	for _, page := range []string{"mutex", "block"} {
		if text := rig.Longpole(t, "profile", s.DebugURL, "--type", page).ExpectExit(0).Stdout.String(); !strings.Contains(text, "--type sync") {
			t.Errorf("want a way on from an empty %s profile, got %s", page, text)
		}
	}
	rig.Longpole(t, "profile", s.DebugURL, "--type", "disk").ExpectRefusal("goroutine", "sched")

	saved := filepath.Join(t.TempDir(), "cpu.pprof")
	cpu := profile(t, s.DebugURL, "--duration", "3s", "--save", saved)
	cpu.expectShare(t, "main.churn", 0.2)
	if again := profile(t, saved); again.Total != cpu.Total || cpu.Duration < 2900*time.Millisecond {
		t.Errorf("want the same 3 s from the saved file, got %v in %v, then %v", cpu.Total, cpu.Duration, again.Total)
	}
	if top, err := rig.GoCommand(rig.Toolchain(t, rig.NewestGo), "tool", "pprof", "-top", saved).CombinedOutput(); err != nil || !strings.Contains(string(top), "main.churn") {
		t.Errorf("go tool pprof: %v\n%s", err, top)
	}
}

func TestProfileOfCpuAnswersAfterCtrlC(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, rig.NewestGo)
	r := rig.StartLongpole(t, "profile", s.DebugURL, "--duration", "10m", "--json")
	rig.AwaitRunning(t, s.DebugURL, rig.ProfilerFunction)
	time.Sleep(4 * time.Second) // past the first piece
	r.Signal(syscall.SIGINT)
	var answer profileReport
	r.Wait().Decode(&answer)
	answer.expectShare(t, "main.churn", 0.1)
}

func TestProfileDerivesWaitsFromAGoServicesTrace(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo, "-tasks")
	s.ProvokeEvery(t, 10, "hold=20ms")
	profile(t, s.DebugURL, "--duration", "2s", "--type", "sync", "--focus", `main\.serveWork`).expectShare(t, "main.searchIndex", 0.3)
	profile(t, s.DebugURL, "--duration", "2s", "--type", "wall", "--endpoint", "GET /work").expectShare(t, "main.compactIndex", 0.3)
}

func TestProfileSamplesADotnetProcess(t *testing.T) {
	for _, runtime := range []string{"dotnet-8", "dotnet-10"} {
		t.Run(runtime, func(t *testing.T) {
			s := startDotnetIncident(t, runtime, "dotnet")
			s.ProvokeEvery(t, 20, "spin=40")
			saved := filepath.Join(t.TempDir(), "cpu.nettrace")
			// Ten requests a second compute for 40 ms each. The pool's spinning takes CPU too, by how busy the host is.
			cpu := profile(t, s.PID(), "--duration", "2s", "--save", saved)
			if cores := cpu.share("Incident.Program.Reprice") * cpu.Total / float64(cpu.Duration); math.Abs(cores-0.4) > 0.2 {
				t.Errorf("want 0.4 cores in Reprice, got %.2f in %+v", cores, cpu)
			}
			if share := profile(t, saved, "--type", "wall").share("Incident.Program.Reprice"); share == 0 || share > 0.3 {
				t.Errorf("want idle threads to have most of the wall time, but Reprice has %.0f%%", 100*share)
			}
			profile(t, "--pid", s.PID(), "--duration", "2s", "--type", "alloc_space").expectShare(t, "Incident.Program.RenderPage", 0.4)
		})
	}
}
