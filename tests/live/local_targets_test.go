package live

import (
	"io"
	"net/http"

	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"longpole/tests/live/rig"
)

func TestAGoProcessIsATargetByItsIDOrName(t *testing.T) {
	t.Parallel()
	var strangersVisits atomic.Int64
	rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		strangersVisits.Add(1)
		io.WriteString(w, "Types of profiles available")
	}))
	command := exec.Command(rig.BuildProgram(t, rig.NewestGo, "tests/workloads/go/incident"))
	command.Args[0] = "shop-" + filepath.Base(filepath.Dir(t.TempDir()))
	s := rig.StartSpeaking(t, command)
	s.ProvokeEvery(t, 1, "")

	rig.Longpole(t, "latency", command.Args[0], "--duration", "1s", "--json").Report().Endpoint(t, "main.serveWork")
	if dump := rig.Longpole(t, "profile", s.PID(), "--type", "goroutine").ExpectExit(0).Stdout.String(); !strings.Contains(dump, "main.main") {
		t.Errorf("want the service's goroutines in:\n%s", dump)
	}
	if strangersVisits.Load() > 0 {
		t.Error("a port of another process was asked")
	}
}

func TestADotnetProcessIsATargetByItsNameOrSocketFolder(t *testing.T) {
	t.Parallel()
	name, folder := "shop-"+filepath.Base(filepath.Dir(t.TempDir())), rig.ShortTempDir(t)
	startDotnetIncident(t, "dotnet-10", name, "TMPDIR="+folder).ProvokeAt(t, 50, 1, "")
	for _, target := range []string{name, folder} {
		rig.Longpole(t, "latency", target, "--duration", "1s", "--max-overhead", "100%", "--json").Report().Endpoint(t, "GET /work")
	}
}
