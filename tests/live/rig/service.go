package rig

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// Service is a running program from tests/workloads/go.
type Service struct {
	Method      string
	URL         string
	DebugURL    string `json:"debug_url"`
	RPCURL      string `json:"rpc_url"`
	Certificate string

	T        *testing.T
	Process  *exec.Cmd
	commands io.Writer
	replies  *json.Decoder
	Answered atomic.Int64
}

func StartService(t *testing.T, goVersion, caseName string, flags ...string) *Service {
	t.Helper()
	return StartWorkload(t, BuildProgram(t, goVersion, PlantedFolder), caseName, flags...)
}

const PlantedFolder = "tests/workloads/go/planted"

// BuildWithLibraries adds the cases that use Debian's Go packages.
func BuildWithLibraries(t *testing.T, goVersion string) string {
	t.Helper()
	return BuildFolderWithLibraries(t, goVersion, PlantedFolder)
}

func BuildFolderWithLibraries(t *testing.T, goVersion, folder string) string {
	t.Helper()
	if _, err := os.Stat("/usr/share/gocode/src/google.golang.org/grpc"); err != nil {
		SkipWithout(t, "golang-google-grpc-dev", err)
	}
	goPath := Toolchain(t, goVersion)
	binary := filepath.Join(programsDir, filepath.Base(folder)+"-debian-"+goVersion)
	_, err := Remembered(binary, func() (string, error) {
		build := GoCommand(filepath.Join(Root, "scripts/with-debian-gopath.sh"), goPath, "build", "-o", binary, "longpole/"+folder)
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building with Debian's libraries and %s: %w\n%s", goVersion, err, output)
		}
		return binary, nil
	})
	Must(t, err)
	return binary
}

func StartWorkload(t *testing.T, binary, caseName string, flags ...string) *Service {
	t.Helper()
	return StartSpeaking(t, exec.Command(binary, append([]string{"-case", caseName, "-backend", startBackend(t)}, flags...)...))
}

// StartSpeaking starts a workload that announces itself and answers commands, in lines of JSON.
func StartSpeaking(t *testing.T, process *exec.Cmd) *Service {
	t.Helper()
	process.Stderr = os.Stderr
	commands, err := process.StdinPipe()
	Must(t, err)
	replies, err := process.StdoutPipe()
	Must(t, err)
	StartProcess(t, process)

	s := &Service{T: t, Process: process, commands: commands, replies: json.NewDecoder(replies)}
	Must(t, s.replies.Decode(s))
	return s
}

// The case that StartLoadedService runs, and the name that its requests have without tasks.
const (
	LoadedCase    = "downstream-http"
	LoadedHandler = "main.serveHome"
)

// StartLoadedService is for tests of capturing, which need requests but no
// particular cause. Its case uses little CPU, so many can run at once.
func StartLoadedService(t *testing.T, goVersion string, flags ...string) *Service {
	t.Helper()
	s := StartService(t, goVersion, LoadedCase, flags...)
	s.StartLoad()
	return s
}

func (s *Service) ask(command string, reply any) {
	s.T.Helper()
	_, err := fmt.Fprintln(s.commands, command)
	Must(s.T, err)
	Must(s.T, s.replies.Decode(reply))
}

func (s *Service) IsTracing() (tracing bool) {
	s.ask("tracing", &tracing)
	return tracing
}

func (s *Service) AwaitTracing() {
	s.T.Helper()
	WaitUntil(s.T, "tracing starts in the service", s.IsTracing)
}

func (s *Service) AwaitTracingStopped() {
	s.T.Helper()
	WaitUntil(s.T, "tracing stops in the service", func() bool { return !s.IsTracing() })
}

// TakeDurations returns the service's own timing of each request since the last call.
func (s *Service) TakeDurations() (durations []time.Duration) {
	s.ask("durations", &durations)
	return durations
}

// AwaitRequests waits for at least this many requests since the durations were last taken.
func (s *Service) AwaitRequests(count int) (served int) {
	s.T.Helper()
	WaitUntil(s.T, "the service has served enough requests", func() bool {
		served += len(s.TakeDurations())
		return served >= count
	})
	return served
}

func (s *Service) WriteFlightSnapshot() {
	var size int64
	s.ask("snapshot", &size)
}

// Nudge sends an empty line, for a workload that gives no answer.
func (s *Service) Nudge() { _, _ = fmt.Fprintln(s.commands) }

func (s *Service) Kill() { StopProcess(s.Process) }

func (s *Service) PID() string { return strconv.Itoa(s.Process.Process.Pid) }

func (s *Service) Collections() (count int) {
	s.ask("collections", &count)
	return count
}

func StartLegacyService(t *testing.T, flags ...string) *Service {
	t.Helper()
	goPath := Toolchain(t, "go-1.21")
	binary := filepath.Join(programsDir, "legacy")
	_, err := Remembered(binary, func() (string, error) {
		// By its file, because -trimpath leaves the whole path of a folder that is in no module.
		build := GoCommand(goPath, "build", "-o", binary, "tests/workloads/go/legacy/main.go")
		build.Env = append(build.Env, "GO111MODULE=off") // go.mod asks for a later release
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
		return binary, nil
	})
	Must(t, err)
	return StartSpeaking(t, exec.Command(binary, flags...))
}
