package live

// The Kubernetes examples' own config files, with namespaces standing in for containers.

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

// contained runs a shell script in new PID and mount namespaces, and then the command with no capability.
func contained(script string, command ...string) *exec.Cmd {
	return exec.Command("unshare", append([]string{"--map-root-user", "--pid", "--mount-proc", "--kill-child", "sh", "-ec",
		script + "\nexec setpriv --bounding-set -all --inh-caps -all --no-new-privs \"$@\"", "sh"}, command...)...)
}

// startSidecar replaces pairs of texts in the example's config, beside those of its folders and its port.
func startSidecar(t *testing.T, example, script string, replacements ...string) *recorder {
	t.Helper()
	manifest, err := os.ReadFile(filepath.Join(root, "deploy/kubernetes", example))
	must(t, err)
	folder := t.TempDir()
	config := strings.NewReplacer(append(replacements, "0.0.0.0:9464", "127.0.0.1:0", "/snapshots", folder,
		"/secrets/token", writeFile(t, "token", "sesame"))...,
	).Replace(string(regexp.MustCompile(`(?s)longpole.toml: \|\n(.*?)\n---`).FindSubmatch(manifest)[1]))
	return followRecorder(t, folder, contained(script, "env", "TMPDIR=/nonexistent", longpoleBinary(), "record", "--config", writeFile(t, "longpole.toml", config), "--json"))
}

func TestSidecarOfGo(t *testing.T) {
	t.Parallel()
	s := startIncidentService(t, newestGo)
	r := startSidecar(t, "go.yaml", "", "localhost:6060", s.DebugURL)
	s.provoke("stall=1100ms")
	if _, answer := r.awaitSnapshot(1, "latency"); answer.Cause.Function != "main.awaitLedger" {
		t.Errorf("want main.awaitLedger in %+v", answer)
	}
}

func TestSidecarOfDotnetSharesOnlyAFolder(t *testing.T) {
	shared := t.TempDir()
	start := func() *service {
		dll := buildDotnet(t, "tests/workloads/dotnet/incident")
		// Not /tmp, as in the example, since the checkout may lie there.
		command := contained("mount --bind '"+shared+"' /mnt", "env", "TMPDIR=/mnt", "DOTNET_gcServer=0", "DOTNET_GCgen0size=400000", toolchain(t, "dotnet-8"), dll)
		return startSpeaking(t, command)
	}
	s := start()
	r := startSidecar(t, "dotnet.yaml", "mount --bind -o ro '"+shared+"' /srv", "/diagnostics", "/srv")
	stopLoad := rig.StartLoad(t, 100, func(number int) {
		if number%20 == 0 {
			s.provoke("stall=200")
		} else {
			s.provoke("")
		}
	})
	r.awaitMetric(`tail_excess_seconds.*endpoint="GET /work",kind="sleep",function="Incident.Program.AwaitLedgerAsync"`, 0.15)
	r.awaitMetric(`collections_total.*function="Incident.Program.RenderPage"`, 1)
	s.provoke("stall=1100")
	if _, answer := r.awaitSnapshot(1, "latency"); answer.Cause.Function != "Incident.Program.AwaitLedgerAsync" {
		t.Errorf("want AwaitLedgerAsync in %+v", answer)
	}
	stopLoad()

	// A killed container leaves its socket behind, and the next has the same process id.
	s.kill()
	r.awaitSnapshot(2, "target_exit")
	start()
	r.awaitMetric("gaps_total", 1)
	r.orderSnapshot("sesame")
}
