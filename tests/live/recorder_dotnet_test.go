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
)

func buildDotnet(t *testing.T, folder string) string {
	t.Helper()
	toolchain(t, "dotnet-8")
	path, err := remembered(folder, func() (string, error) {
		output, err := exec.Command(filepath.Join(root, "scripts/dotnet-build.sh"), folder).Output()
		return strings.TrimSpace(string(output)), err
	})
	must(t, err)
	return path
}

// startDotnetIncident runs the service as `program`, so that a test can find it by a name of its own.
func startDotnetIncident(t *testing.T, runtime, program string) *service {
	t.Helper()
	command := exec.Command(toolchain(t, runtime), buildDotnet(t, "tests/workloads/dotnet/incident"))
	command.Args[0] = program
	command.Env = append(os.Environ(), "DOTNET_gcServer=0", "DOTNET_GCgen0size=400000")
	if runtime == "dotnet-10" {
		command.Env = append(command.Env, "DOTNET_ROLL_FORWARD=LatestMajor")
	}
	return startSpeaking(t, command)
}

func (s *service) pid() string { return strconv.Itoa(s.process.Process.Pid) }

type traceEventView struct{ Events, Lost, Frames, NamedFrames int }

func openInTraceEvent(t *testing.T, path string) (view traceEventView) {
	t.Helper()
	// TraceEvent leaves an index beside what it opens.
	link := filepath.Join(t.TempDir(), "snapshot.nettrace")
	must(t, os.Link(path, link))
	output, err := exec.Command(toolchain(t, "dotnet-8"), buildDotnet(t, "tests/tools/open_nettrace"), link).Output()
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
			r := startRecorder(t, "--pid", s.pid(), "--slower-than", "380ms", "--detail", "full")
			for range 2000 {
				s.provoke("")
			}
			s.provoke(each.query)
			line, answer := r.awaitSnapshot(1, "latency")
			if answer.Cause.Function != each.function || answer.Request.Endpoint != "GET /work" || len(answer.Request.Path) == 0 {
				t.Errorf("want %s, and a path, in %+v", each.function, answer)
			}
			r.stopWith(1)
			expectNamedInTraceEvent(t, line.Path)
		})
	}
}

func TestRecorderAdmitsWhatLightDetailMissesAndCatchesTheNext(t *testing.T) {
	s := startDotnetIncident(t, "dotnet-8", "dotnet")
	light := startRecorder(t, s.pid(), "--slower-than", "380ms", "--detail", "light")
	s.provoke("stall=400")
	if _, answer := light.awaitSnapshot(1, "latency"); !strings.Contains(answer.Answer, "cause not recorded") || answer.Request.Endpoint != "GET /work" {
		t.Errorf("want the request but no cause in %+v", answer)
	}
	light.stopWith(1)

	auto := startRecorder(t, s.pid(), "--slower-than", "380ms", "--cooldown", "0s")
	s.provoke("spin=400")
	if _, answer := auto.awaitSnapshot(1, "latency"); !strings.Contains(answer.Answer, "cause not recorded") {
		t.Errorf("want no cause without samples, got %+v", answer)
	}
	waitUntil(t, "the level is raised", func() bool {
		levels := auto.all("detail")
		return len(levels) > 0 && levels[len(levels)-1].Detail == "full"
	})
	s.provoke("spin=400")
	if _, answer := auto.awaitSnapshot(2, "latency"); answer.Cause.Function != "Incident.Program.Reprice" {
		t.Errorf("want Reprice in %+v", answer)
	}
	pooled := longpole(t, "latency", light.folder, auto.folder).expectExit(0).expectStderr("lacks the events")
	if !strings.Contains(pooled.stdout.String(), "Reprice") {
		t.Errorf("want the snapshots with detail explained by %v", pooled)
	}
}

func TestRecorderFollowsADotnetProcessByNameThroughASpikeAndACrash(t *testing.T) {
	name := "shop-" + strconv.Itoa(os.Getpid())
	s := startDotnetIncident(t, "dotnet-10", name)
	r := startRecorder(t, name, "--heap-over", "100MiB", "--detail", "light")
	for range 3000 {
		s.provoke("")
	}
	s.provoke("spike=200")
	if _, answer := r.awaitSnapshot(1, "heap"); answer.Cause.Function != "Incident.Program.LoadReport" {
		t.Errorf("want LoadReport in %+v", answer)
	}
	s.kill()
	line, _ := r.awaitSnapshot(2, "target_exit")
	r.await("end_lost", 1)
	expectNamedInTraceEvent(t, line.Path)

	s = startDotnetIncident(t, "dotnet-10", name)
	r.await("gap", 1)
	s.provoke("")
	r.signal(syscall.SIGUSR1)
	r.awaitSnapshot(3, "signal")
	r.stopWith(3)
}
