package dotnet

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// A platform is a runtime and a kind of collector.
type platform struct {
	runtime  string
	isServer bool
}

var (
	workstation8  = platform{"dotnet-8", false}
	server8       = platform{"dotnet-8", true}
	workstation10 = platform{"dotnet-10", false}
	server10      = platform{"dotnet-10", true}
	platforms     = []platform{workstation8, server8, workstation10, server10}
)

func (p platform) String() string {
	if p.isServer {
		return p.runtime + "-server"
	}
	return p.runtime + "-workstation"
}

// frequentCollections stops the collector from sizing its budget by this machine's cache.
const frequentCollections = "DOTNET_GCgen0size=400000"

// A target is a running program that takes commands on standard input.
type target struct {
	t       *testing.T
	process *os.Process
	pid     string
	input   io.WriteCloser
	output  *bufio.Scanner
	// greeting is its first line.
	greeting string
}

// start runs a program, with a TMPDIR of its own, until the test ends. It returns at the first line printed.
func start(t *testing.T, environment []string, arguments ...string) *target {
	t.Helper()
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Env = append(append(os.Environ(), "TMPDIR="+rig.ShortTempDir(t)), environment...)
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	must(t, err)
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	stop := func() { _ = command.Process.Kill() }
	watchdog := time.AfterFunc(5*patience, stop)
	t.Cleanup(func() {
		watchdog.Stop()
		stop()
		_ = command.Wait()
	})
	started := &target{t: t, process: command.Process, pid: strconv.Itoa(command.Process.Pid),
		input: input, output: bufio.NewScanner(output)}
	started.greeting = started.readLine()
	return started
}

func plantedCommand(t *testing.T, on platform, name string, megabytesPerSecond int) []string {
	t.Helper()
	return []string{toolchain(t, on.runtime), build(t, "tests/workloads/dotnet/planted"), name,
		strconv.Itoa(megabytesPerSecond)}
}

func startPlanted(t *testing.T, on platform, name string, megabytesPerSecond int, environment ...string) *target {
	t.Helper()
	server := "DOTNET_gcServer=0"
	if on.isServer {
		server = "DOTNET_gcServer=1"
	}
	if on.runtime == "dotnet-10" {
		// In case 8 is installed beside it.
		environment = append(environment, "DOTNET_ROLL_FORWARD=LatestMajor")
	}
	return start(t, append(environment, server), plantedCommand(t, on, name, megabytesPerSecond)...)
}

func (p *target) readLine() string {
	p.t.Helper()
	if !p.output.Scan() {
		p.t.Fatal("the target ended early")
	}
	return p.output.Text()
}

func (p *target) ask(command string) string {
	p.t.Helper()
	_, err := fmt.Fprintln(p.input, command)
	must(p.t, err)
	return p.readLine()
}

type stats struct{ cpuSeconds, allocated, leaked float64 }

func (p *target) stats() (now stats) {
	p.t.Helper()
	_, err := fmt.Sscan(p.ask("stats"), &now.cpuSeconds, &now.allocated, &now.leaked)
	must(p.t, err)
	return now
}

// sessions counts the tracing sessions in the target: each holds one connected socket.
func (p *target) sessions() int {
	table, _ := os.ReadFile(filepath.Join("/proc", p.pid, "net/unix"))
	const listeners = 1
	return strings.Count(string(table), "dotnet-diagnostic-"+p.pid+"-") - listeners
}

// socket returns the path of the target's diagnostics socket.
func (p *target) socket() string {
	p.t.Helper()
	table, err := os.ReadFile(filepath.Join("/proc", p.pid, "net/unix"))
	must(p.t, err)
	for _, word := range strings.Fields(string(table)) {
		if strings.Contains(word, "dotnet-diagnostic-"+p.pid+"-") {
			return word
		}
	}
	p.t.Fatal("the target has no diagnostics socket")
	return ""
}
