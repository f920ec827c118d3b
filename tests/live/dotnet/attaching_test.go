package dotnet

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"longpole/tests/live/rig"
)

// inNamespaces is a command prefix for new PID and mount namespaces, as a container has.
func inNamespaces(t *testing.T) []string {
	t.Helper()
	prefix := []string{"unshare", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		prefix = append(prefix, "--map-root-user")
	}
	if output, err := exec.Command(prefix[0], append(prefix[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("this machine allows no namespaces: %v %s", err, output)
	}
	return slices.Clip(prefix)
}

func TestAttachesAcrossNamespacesAndTMPDIR(t *testing.T) {
	t.Parallel()
	command := append(inNamespaces(t), "sh", "-c", `mount -t tmpfs none "$TMPDIR" && exec "$@"`, "sh")
	outer := start(t, []string{frequentCollections}, append(command, plantedCommand(t, workstation8, "mix", 100)...)...)
	children, err := os.ReadFile(filepath.Join("/proc", outer.pid, "task", outer.pid, "children"))
	must(t, err)
	answer := memory(t, "--pid", strings.TrimSpace(string(children)), "--duration", "2s")
	wantFirst(t, "allocations", answer.Allocations, "Planted.Mix.Seventy")
}

func TestPsInANamespaceOfItsOwn(t *testing.T) {
	t.Parallel()
	goService := filepath.Join(t.TempDir(), "listener")
	source := `package main
		import ("fmt"; "net")
		func main() { l, _ := net.Listen("tcp", "127.0.0.1:0"); fmt.Println(l.Addr()); l.Accept() }`
	must(t, os.WriteFile(goService+".go", []byte(source), 0o600))
	compile := exec.Command(toolchain(t, "go-1.26"), "build", "-ldflags=-s -w", "-o", goService, goService+".go")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	// Each service prints a line that ends with its port once it listens.
	const script = `cd "$TMPDIR"; mkfifo a b
		"$1" "$2" --urls http://127.0.0.1:0 >a & exec 3<a; read -r dotnet <&3
		"$3" >b & exec 4<b; read -r go <&4
		echo "${dotnet##*:} ${go##*:} $("$4" ps --json)"`
	greeting := start(t, nil, append(inNamespaces(t), "sh", "-c", script, "sh",
		toolchain(t, "dotnet-8"), build(t, "examples/gallery"), goService, rig.LongpoleBinary())...).greeting

	words := strings.SplitN(greeting, " ", 3)
	var listed struct {
		Processes []struct {
			Runtime, Version, Command string
			Ports                     []int
		}
	}
	must(t, json.Unmarshal([]byte(words[2]), &listed))
	if len(listed.Processes) != 2 {
		t.Fatalf("want two processes, got %s", words[2])
	}
	for i, want := range []struct{ runtime, version, command string }{{"dotnet", "8.0.", "gallery.dll"}, {"go", "1.26", "listener"}} {
		got := listed.Processes[i]
		if got.Runtime != want.runtime || !strings.HasPrefix(got.Version, want.version) ||
			!strings.Contains(got.Command, want.command) || fmt.Sprint(got.Ports) != "["+words[i]+"]" {
			t.Errorf("want %v on port %s, got %+v", want, words[i], got)
		}
	}
}

func TestSaysWhyItCannotAttach(t *testing.T) {
	t.Parallel()
	idle := []string{"sh", "-c", "echo ready; read -r line"}
	t.Run("no such process", func(t *testing.T) {
		// Linux has no id this high.
		watch(t, "99999999").refuses("no such process", "/proc/99999999", "longpole ps")
	})
	t.Run("not .NET", func(t *testing.T) {
		p := start(t, nil, idle...)
		watch(t, p.pid).refuses("not a .NET process", "dotnet-diagnostic-"+p.pid, "longpole ps")
	})
	t.Run("Go without pprof", func(t *testing.T) {
		startBackend(t)
		watch(t, strconv.Itoa(os.Getpid())).refuses("on none of its ports", "net/http/pprof")
	})
	leaveSocket := func(t *testing.T, folder, pid string) string {
		name := "dotnet-diagnostic-" + pid + "-1-socket"
		// A listener would stay open for a moment in any child that a parallel test is starting.
		must(t, syscall.Mknod(filepath.Join(folder, name), syscall.S_IFSOCK|0o600, 0))
		return name
	}
	t.Run("diagnostics off", func(t *testing.T) {
		folder := rig.ShortTempDir(t)
		p := startPlanted(t, workstation8, "mix", 1, "DOTNET_EnableDiagnostics=0", "TMPDIR="+folder)
		leaveSocket(t, folder, p.pid)
		watch(t, p.pid).refuses("turned off by DOTNET_EnableDiagnostics=0", "dotnet-diagnostic-"+p.pid, "Restart")
	})
	t.Run("deleted socket", func(t *testing.T) {
		p := startPlanted(t, workstation10, "mix", 1)
		socket := p.socket()
		must(t, os.Remove(socket))
		leaveSocket(t, filepath.Dir(socket), p.pid)
		watch(t, p.pid).refuses("deleted", "TMPDIR")
	})
	t.Run("stale socket", func(t *testing.T) {
		folder := rig.ShortTempDir(t)
		p := start(t, []string{"TMPDIR=" + folder}, idle...)
		name := leaveSocket(t, folder, p.pid)
		watch(t, p.pid).refuses("stale socket", name)
	})
	t.Run("another user's", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("only root can become another user")
		}
		folder := rig.ShortTempDir(t)
		must(t, os.Chmod(folder, 0o755))
		must(t, exec.Command("install", "-m", "755", rig.LongpoleBinary(), folder).Run())
		p := startPlanted(t, workstation10, "mix", 1)
		launchCommand(t, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
			filepath.Join(folder, filepath.Base(rig.LongpoleBinary())), "watch", p.pid).
			refuses("another user", "dotnet-diagnostic-"+p.pid, "sudo -u")
	})
	t.Run("stopped", func(t *testing.T) {
		p := startPlanted(t, workstation8, "mix", 1)
		must(t, p.process.Signal(syscall.SIGSTOP))
		watch(t, p.pid).refuses("did not answer", "It is stopped")
	})
}
