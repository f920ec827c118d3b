package live

// The Kubernetes examples' sidecars, with their own arguments and config files.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"longpole/tests/live/rig"
)

func expectSnapshotBlames(r *recorder, function string) {
	r.t.Helper()
	line := r.await("snapshot", 1)
	_, text := r.call("GET", "/snapshots/"+filepath.Base(line.Summary), "sesame")
	var answer summary
	must(r.t, json.Unmarshal(text, &answer))
	if line.Trigger != "latency" || answer.Cause.Function != function {
		r.t.Errorf("want a slow request in %s, got %+v and %+v", function, line, answer)
	}
}

func onlyChildOf(t *testing.T, parent int) int {
	t.Helper()
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", parent))
	must(t, err)
	child, err := strconv.Atoi(strings.TrimSpace(string(children)))
	must(t, err)
	return child
}

func TestSidecarOfGo(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	p := newPod(t, "go.yaml", s.DebugURL).provision()
	r := p.follow(p.sidecarCommand())
	s.Provoke("stall=1100ms")
	expectSnapshotBlames(r, "main.awaitLedger")
}

func TestSidecarOutlivesACrashAndObeysSignals(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	rig.StartLoad(t, 50, func(int) { s.Provoke("") })
	p := newPod(t, "go.yaml", s.DebugURL).provision()
	r := p.follow(p.sidecarCommand())
	first := onlyChildOf(t, r.command.Process.Pid)
	must(t, syscall.Kill(onlyChildOf(t, first), syscall.SIGKILL))
	r.await("recording", 2)

	must(t, syscall.Kill(first, syscall.SIGUSR1))
	if line := r.await("snapshot", 1); line.Trigger != "signal" {
		t.Errorf("want the signal to be passed on, got %+v", line)
	}
	must(t, syscall.Kill(first, syscall.SIGTERM))
	<-r.ended
	must(t, r.command.Wait())
}

// A logWatch calls `seen` when a phrase is first written to it.
type logWatch struct {
	phrase, text string
	seen         func()
}

func (w *logWatch) Write(data []byte) (int, error) {
	if w.text += string(data); strings.Contains(w.text, w.phrase) {
		w.seen()
	}
	return len(data), nil
}

// An exit would take the pod out of service.
func TestSidecarSaysWhatIsWrongAndWaitsForItToBeMended(t *testing.T) {
	for name, state := range map[string]struct {
		spoil func(*pod)
		said  string
	}{
		"no secret":    {func(p *pod) { must(p.t, os.Remove(p.volumes+"/secrets/token")) }, "/secrets/token"},
		"no ConfigMap": {func(p *pod) { must(p.t, os.Remove(p.volumes+"/config/longpole.toml")) }, "/config/longpole.toml"},
		"a typo":       {func(p *pod) { p.put("/config/longpole.toml", "slower_then = '1s'\n"+p.config) }, "unknown key slower_then"},
		"no program":   {func(p *pod) { p.put("/config/longpole.toml", "on_snapshot = '/upload'\n"+p.config) }, "/upload"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := rig.StartIncidentService(t, rig.NewestGo)
			rig.StartLoad(t, 50, func(int) { s.Provoke("") })
			p := newPod(t, "go.yaml", s.DebugURL).provision()
			state.spoil(p)
			mended := make(chan struct{}, 1)
			command := p.sidecarCommand()
			command.Stderr = &logWatch{phrase: state.said, seen: sync.OnceFunc(func() {
				p.provision()
				mended <- struct{}{}
			})}
			r := p.follow(command)
			waitUntil(t, "the log has "+state.said, func() bool { return len(mended) > 0 })
			r.orderSnapshot("sesame")
		})
	}
}

func TestSupervisedRecorderEndsAtItsDurationWithTheLastExitCode(t *testing.T) {
	t.Parallel()
	rig.Longpole(t, "record", "--supervise", "--duration", "500ms", "--config", writeFile(t, "longpole.toml", "oot = 'x'\n")).
		ExpectExit(2).ExpectStderr("unknown key oot")
}

func TestCommandsWorkInTheSidecar(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	rig.StartLoad(t, 50, func(int) { s.Provoke("") })
	p := newPod(t, "go.yaml", s.DebugURL)
	expectPrints := func(want string, arguments ...string) {
		done := rig.StartRun(t, p.container(append(arguments, s.DebugURL, "--duration", "1s")...)).Wait().ExpectExit(0)
		if !strings.Contains(done.Stdout.String(), want) {
			t.Errorf("want %s from %v", want, done)
		}
	}
	expectPrints("</html>", "report", "-o", "-")
	expectPrints("/tmp/longpole/capture-", "latency")
	go s.Provoke("collect=20000") // so that there is CPU time to sample
	expectPrints(`"functions":[{"function":"`, "profile", "--json")
}

func TestSidecarOfDotnetSharesOnlyAFolder(t *testing.T) {
	p := newPod(t, "dotnet.yaml", "").provision()
	start := func() *rig.Service {
		dll := buildDotnet(t, "tests/workloads/dotnet/incident")
		// Not /tmp, as in the example, since the checkout may lie there.
		command := contained("mount --bind '"+p.volumes+"/diagnostics' /mnt", "", "env", "TMPDIR=/mnt", "DOTNET_EventPipeEnableStackwalk=1", "DOTNET_gcServer=0", "DOTNET_GCgen0size=400000", rig.Toolchain(t, "dotnet-8"), dll)
		return rig.StartSpeaking(t, command)
	}
	s := start()
	r := p.follow(p.sidecarCommand())
	stopLoad := rig.StartLoad(t, 100, func(number int) {
		if number%20 == 0 {
			s.Provoke("stall=200")
		} else {
			s.Provoke("")
		}
	})
	r.awaitMetric(`tail_excess_seconds.*endpoint="GET /work",kind="sleep",function="Incident.Program.AwaitLedgerAsync"`, 0.15)
	r.awaitMetric(`collections_total.*function="Incident.Program.RenderPage"`, 1)
	s.Provoke("stall=1100")
	expectSnapshotBlames(r, "Incident.Program.AwaitLedgerAsync")
	stopLoad()
	rig.StartRun(t, p.container("report", "/snapshots", "-o", "-")).Wait().ExpectExit(0)

	// A killed container leaves its socket behind, and the next has the same process id.
	s.Kill()
	if line := r.await("snapshot", 2); line.Trigger != "target_exit" {
		t.Errorf("want the trigger target_exit in %+v", line)
	}
	start()
	r.awaitMetric("gaps_total", 1)
	r.orderSnapshot("sesame")
}
