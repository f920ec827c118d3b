package live

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"longpole/tests/live/rig"
)

func buildDotnet(t *testing.T, folder string) string {
	t.Helper()
	rig.Toolchain(t, "dotnet-8")
	path, err := rig.Remembered(folder, func() (string, error) {
		output, err := exec.Command(filepath.Join(rig.Root, "scripts/dotnet-build.sh"), folder).Output()
		return strings.TrimSpace(string(output)), err
	})
	must(t, err)
	return path
}

// startDotnetIncident runs the service as `program`, so that a test can find it by a name of its own.
func startDotnetIncident(t *testing.T, runtime, program string, environment ...string) *rig.Service {
	t.Helper()
	command := exec.Command(rig.Toolchain(t, runtime), buildDotnet(t, "tests/workloads/dotnet/incident"))
	command.Args[0] = program
	command.Env = append(os.Environ(), "DOTNET_gcServer=0", "DOTNET_GCgen0size=400000")
	command.Env = append(command.Env, environment...)
	if runtime == "dotnet-10" {
		command.Env = append(command.Env, "DOTNET_ROLL_FORWARD=LatestMajor")
	}
	return rig.StartSpeaking(t, command)
}

type traceEventView struct{ Events, Lost, Frames, NamedFrames int }

func openInTraceEvent(t *testing.T, path string) (view traceEventView) {
	t.Helper()
	// TraceEvent leaves an index beside what it opens.
	link := filepath.Join(t.TempDir(), "snapshot.nettrace")
	must(t, os.Link(path, link))
	output, err := exec.Command(rig.Toolchain(t, "dotnet-8"), buildDotnet(t, "tests/tools/open_nettrace"), link).Output()
	must(t, err)
	must(t, json.Unmarshal(output, &view))
	return view
}

func expectNamedInTraceEvent(t *testing.T, path string) {
	t.Helper()
	if view := openInTraceEvent(t, path); view.Events == 0 || view.Lost != 0 || view.Frames == 0 || view.NamedFrames*100 < view.Frames*99 {
		t.Errorf("want events with named frames from TraceEvent, got %+v", view)
	}
}

func TestRecorderExplainsOneSlowDotnetRequestAtFullDetail(t *testing.T) {
	for _, each := range []struct{ runtime, query, function string }{
		{"dotnet-8", "stall=400", "Incident.Program.AwaitLedgerAsync"},
		{"dotnet-10", "spin=400", "Incident.Program.Reprice"},
	} {
		t.Run(each.runtime, func(t *testing.T) {
			s := startDotnetIncident(t, each.runtime, "dotnet")
			r := startRecorder(t, "--pid", s.PID(), "--slower-than", "380ms", "--detail", "full")
			for range 2000 {
				s.Provoke("")
			}
			s.Provoke(each.query)
			line, answer := r.awaitSnapshot(1, "latency")
			if answer.Cause.Function != each.function || answer.Request.Endpoint != "GET /work" || len(answer.Request.Path) == 0 {
				t.Errorf("want %s, and a path, in %+v", each.function, answer)
			}
			r.stopWith(1)
			expectNamedInTraceEvent(t, line.Path)
		})
	}
}

func TestDefaultRecorderNamesTheFirstSlowDotnetRequest(t *testing.T) {
	s := startDotnetIncident(t, "dotnet-10", "dotnet")
	r := startRecorder(t, s.PID(), "--slower-than", "380ms")
	s.Provoke("stall=400")
	if _, answer := r.awaitSnapshot(1, "latency"); answer.Cause.Function != "Incident.Program.AwaitLedgerAsync" || !strings.Contains(answer.Answer, "Program.cs:") {
		t.Errorf("want AwaitLedgerAsync and its line in %+v", answer)
	}
	r.stopWith(1)
}

func TestDefaultRecorderNamesTheFirstBlockedDotnetRequest(t *testing.T) {
	s := startDotnetIncident(t, "dotnet-10", "dotnet")
	r := startRecorder(t, s.PID(), "--slower-than", "1480ms")
	s.Provoke("block=1500")
	if _, answer := r.awaitSnapshot(1, "latency"); answer.Cause.Function != "Incident.Program.PollPrinter" {
		t.Errorf("want PollPrinter in %+v", answer)
	}
	r.stopWith(1)
}

func TestRecorderAdmitsWhatLightDetailMissesAndCatchesTheNext(t *testing.T) {
	s := startDotnetIncident(t, "dotnet-8", "dotnet")
	light := startRecorder(t, s.PID(), "--slower-than", "380ms", "--detail", "light")
	s.Provoke("stall=400")
	if _, answer := light.awaitSnapshot(1, "latency"); !strings.Contains(answer.Answer, "cause not recorded") || answer.Request.Endpoint != "GET /work" {
		t.Errorf("want the request but no cause in %+v", answer)
	}
	light.stopWith(1)

	auto := startRecorder(t, s.PID(), "--slower-than", "380ms", "--cooldown", "0s")
	s.Provoke("spin=400")
	if _, answer := auto.awaitSnapshot(1, "latency"); !strings.Contains(answer.Answer, "cause not recorded") {
		t.Errorf("want no cause without samples, got %+v", answer)
	}
	waitUntil(t, "the level is raised", func() bool {
		levels := auto.all("detail")
		return len(levels) > 0 && levels[len(levels)-1].Detail == "full"
	})
	s.Provoke("spin=400")
	if _, answer := auto.awaitSnapshot(2, "latency"); answer.Cause.Function != "Incident.Program.Reprice" {
		t.Errorf("want Reprice in %+v", answer)
	}
	pooled := rig.Longpole(t, "latency", light.folder, auto.folder).ExpectExit(0).ExpectStderr("lacks the events")
	if !strings.Contains(pooled.Stdout.String(), "Reprice") {
		t.Errorf("want the snapshots with detail explained by %v", pooled)
	}
}

func TestRecorderFollowsADotnetProcessByNameThroughASpikeAndACrash(t *testing.T) {
	name := "shop-" + strconv.Itoa(os.Getpid())
	s := startDotnetIncident(t, "dotnet-10", name)
	r := startRecorder(t, name, "--heap-over", "100MiB", "--detail", "light")
	for range 3000 {
		s.Provoke("")
	}
	s.Provoke("spike=200")
	if _, answer := r.awaitSnapshot(1, "heap"); answer.Cause.Function != "Incident.Program.LoadReport" {
		t.Errorf("want LoadReport in %+v", answer)
	}
	s.Kill()
	line, _ := r.awaitSnapshot(2, "target_exit")
	r.await("end_lost", 1)
	expectNamedInTraceEvent(t, line.Path)

	s = startDotnetIncident(t, "dotnet-10", name)
	r.await("gap", 1)
	s.Provoke("")
	r.signal(syscall.SIGUSR1)
	r.awaitSnapshot(3, "signal")
	r.stopWith(3)
}
