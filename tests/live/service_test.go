package live

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

// service is a running program from tests/workloads/go.
type service struct {
	Method      string
	URL         string
	DebugURL    string `json:"debug_url"`
	Certificate string

	t        *testing.T
	process  *exec.Cmd
	commands io.Writer
	replies  *json.Decoder
	answered atomic.Int64
}

func startService(t *testing.T, goVersion, caseName string, flags ...string) *service {
	t.Helper()
	return startWorkload(t, buildProgram(t, goVersion, plantedFolder), caseName, flags...)
}

const plantedFolder = "tests/workloads/go/planted"

// buildWithLibraries adds the cases that use Debian's Go packages.
func buildWithLibraries(t *testing.T, goVersion string) string {
	t.Helper()
	if _, err := os.Stat("/usr/share/gocode/src/google.golang.org/grpc"); err != nil {
		skipWithout(t, "golang-google-grpc-dev", err)
	}
	goPath := toolchain(t, goVersion)
	binary := filepath.Join(programsDir, "planted-debian-"+goVersion)
	_, err := remembered(binary, func() (string, error) {
		build := goCommand(filepath.Join(root, "scripts/with-debian-gopath.sh"), goPath, "build", "-o", binary, "longpole/"+plantedFolder)
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building with Debian's libraries and %s: %w\n%s", goVersion, err, output)
		}
		return binary, nil
	})
	must(t, err)
	return binary
}

func startWorkload(t *testing.T, binary, caseName string, flags ...string) *service {
	t.Helper()
	return startSpeaking(t, exec.Command(binary, append([]string{"-case", caseName, "-backend", startBackend(t)}, flags...)...))
}

// startSpeaking starts a workload that announces itself and answers commands, in lines of JSON.
func startSpeaking(t *testing.T, process *exec.Cmd) *service {
	t.Helper()
	process.Stderr = os.Stderr
	commands, err := process.StdinPipe()
	must(t, err)
	replies, err := process.StdoutPipe()
	must(t, err)
	startProcess(t, process)

	s := &service{t: t, process: process, commands: commands, replies: json.NewDecoder(replies)}
	must(t, s.replies.Decode(s))
	return s
}

// startLoadedService is for tests of capturing, which need requests but no
// particular cause. Its case uses little CPU, so many can run at once.
func startLoadedService(t *testing.T, goVersion string, flags ...string) *service {
	t.Helper()
	s := startService(t, goVersion, "downstream-http", flags...)
	s.startLoad()
	return s
}

func (s *service) ask(command string, reply any) {
	s.t.Helper()
	_, err := fmt.Fprintln(s.commands, command)
	must(s.t, err)
	must(s.t, s.replies.Decode(reply))
}

func (s *service) isTracing() (tracing bool) {
	s.ask("tracing", &tracing)
	return tracing
}

func (s *service) awaitTracing() {
	s.t.Helper()
	waitUntil(s.t, "tracing starts in the service", s.isTracing)
}

func (s *service) awaitTracingStopped() {
	s.t.Helper()
	waitUntil(s.t, "tracing stops in the service", func() bool { return !s.isTracing() })
}

// takeDurations returns the service's own timing of each request since the last call.
func (s *service) takeDurations() (durations []time.Duration) {
	s.ask("durations", &durations)
	return durations
}

// awaitRequests waits for at least this many requests since the durations were last taken.
func (s *service) awaitRequests(count int) (served int) {
	s.t.Helper()
	waitUntil(s.t, "the service has served enough requests", func() bool {
		served += len(s.takeDurations())
		return served >= count
	})
	return served
}

func (s *service) writeFlightSnapshot() {
	var size int64
	s.ask("snapshot", &size)
}

func (s *service) kill() { stopProcess(s.process) }
