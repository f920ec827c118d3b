package live

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// setup is one way to run a planted case.
type setup struct {
	goVersion string
	tasks     bool
}

var setups = []setup{{oldestGo, true}, {newestGo, false}, {oldestGo, false}, {newestGo, true}}

func (s setup) String() string {
	if s.tasks {
		return s.goVersion + "-tasks"
	}
	return s.goVersion + "-http"
}

// scenario is a planted case under one setup, such as mutex.go-1.22-tasks.
type scenario struct {
	plantedCase
	setup
}

func (s scenario) String() string { return s.name + "." + s.setup.String() }

func (s scenario) isSelected(t *testing.T) bool {
	selected, err := regexp.MatchString(os.Getenv("LONGPOLE_CASES"), s.String())
	must(t, err)
	return selected
}

func (s scenario) endpointName() string {
	if s.tasks {
		return "GET /work"
	}
	return s.handler
}

// recordingsDir is LONGPOLE_KEEP, or else a folder that goes with the test.
func recordingsDir(t *testing.T) string {
	if os.Getenv("LONGPOLE_KEEP") == "" {
		return t.TempDir()
	}
	folder := pathFromEnv("LONGPOLE_KEEP", "")
	must(t, os.MkdirAll(folder, 0o755))
	return folder
}

// record returns a trace of the scenario under load, reusing one that was kept.
// Recordings are told apart by label; "removed" has the planted cause fixed.
func (s scenario) record(t *testing.T, label string) (path string) {
	t.Helper()
	path = filepath.Join(recordingsDir(t), strings.Join([]string{s.String(), label, "trace"}, "."))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	service := startService(t, s.goVersion, s.name,
		fmt.Sprint("-tasks=", s.tasks), fmt.Sprint("-removed=", label == removed))
	defer service.kill()
	defer service.startLoad()()
	service.awaitRequests(warmUpRequests)
	longpole(t, "latency", service.DebugURL, "--duration", "3s", "--save", path).expectExit(0)
	return path
}

const (
	planted = "planted"
	removed = "removed"

	// warmUpRequests lets the service open its connections before the trace starts.
	warmUpRequests = 50
)

func newTracePath(t *testing.T) string { return filepath.Join(t.TempDir(), "capture.trace") }
