package planted

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// setup is one way to run a planted case.
type setup struct {
	goVersion string
	tasks     bool
}

var setups = []setup{{rig.OldestGo, true}, {rig.NewestGo, false}, {rig.OldestGo, false}, {rig.NewestGo, true}}

func (s setup) String() string {
	if s.tasks {
		return s.goVersion + "-tasks"
	}
	return s.goVersion + "-http"
}

// scenario is a planted case under one setup, such as mutex.go-1.22-tasks.
type scenario struct {
	trial
	setup
	seed int
}

func (c trial) under(s setup, seed int) scenario {
	s.tasks = s.tasks && !c.noMiddleware
	return scenario{c, s, seed}
}

func (s scenario) String() string { return s.name + "." + s.setupName() }

func (s scenario) setupName() string {
	if s.start != nil {
		return "as-shipped"
	}
	return s.setup.String()
}

func (s scenario) isSelected(t *testing.T) bool {
	selected, err := regexp.MatchString(os.Getenv("LONGPOLE_CASES"), s.String())
	must(t, err)
	return selected
}

func (s scenario) endpointName() string {
	if s.tasks {
		return cmp.Or(s.taskName, "GET /work")
	}
	return s.handler
}

// endpointIn takes the busiest endpoint of a program whose names are not ours to fix.
func (s scenario) endpointIn(answer rig.Report) rig.Endpoint {
	if s.handler == "" {
		return answer.Busiest()
	}
	return answer.Find(s.endpointName())
}

// recordingsDir is LONGPOLE_KEEP, or else a folder that goes with the test.
func recordingsDir(t *testing.T) string {
	if os.Getenv("LONGPOLE_KEEP") == "" {
		return t.TempDir()
	}
	folder := rig.PathFromEnv("LONGPOLE_KEEP", "")
	must(t, os.MkdirAll(folder, 0o755))
	return folder
}

// record returns a trace of the scenario under load, reusing one that was kept.
// Recordings are told apart by label; "removed" has the planted cause fixed.
func (s scenario) record(t *testing.T, label string, length time.Duration) (path string) {
	t.Helper()
	path = filepath.Join(recordingsDir(t), strings.Join([]string{s.String(), fmt.Sprint(s.seed), label, "trace"}, "."))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	// A test of its own, so that all that it starts has ended before the next recording.
	t.Run(label, func(t *testing.T) {
		if s.isFlightRecorded {
			s.saveFlightSnapshot(t, path, length)
			return
		}
		service := s.startService(t, label == removed)
		service.StartLoad()
		waitUntil(t, "the service has warmed up", func() bool { return service.Answered.Load() >= warmUpRequests })
		rig.Longpole(t, append([]string{"latency", service.DebugURL, "--duration", length.String(), "--save", path}, s.longpoleFlags...)...).ExpectExit(0)
		if s.alter != nil {
			s.alter(t, path)
		}
	})
	if _, err := os.Stat(path); err != nil {
		t.Skip("there is no recording") // That test has failed, or said why it skipped.
	}
	return path
}

func (s scenario) startService(t *testing.T, isRemoved bool) *rig.Service {
	if s.start != nil {
		return s.start(t, s.seed, isRemoved)
	}
	if s.goVersion == legacyGo {
		return rig.StartLegacyService(t, fmt.Sprint("-tasks=", s.tasks))
	}
	var binary string
	if s.needsLibraries {
		binary = rig.BuildWithLibraries(t, s.goVersion)
	} else {
		binary = rig.BuildProgram(t, s.goVersion, rig.PlantedFolder)
	}
	flags := []string{fmt.Sprint("-tasks=", s.tasks), fmt.Sprint("-removed=", isRemoved), fmt.Sprint("-seed=", s.seed)}
	if s.surroundings != nil {
		flags = append(flags, s.surroundings(t, s.goVersion)...)
	}
	return rig.StartWorkload(t, binary, cmp.Or(s.workload, s.name), flags...)
}

// saveFlightSnapshot has the service write its own trace, which holds every request that it has served.
func (s scenario) saveFlightSnapshot(t *testing.T, path string, length time.Duration) (served int) {
	service := rig.StartService(t, s.goVersion, s.workload, "-flight-recorder", path)
	stopLoad := service.StartLoad()
	served = service.AwaitRequests(int(length.Seconds() * rig.RequestsPerSecond))
	stopLoad()
	served += len(service.TakeDurations())
	service.WriteFlightSnapshot()
	return served
}

const (
	legacyGo = "go-1.21"

	planted = "planted"
	removed = "removed"

	// warmUpRequests lets the service open its connections before the trace starts.
	warmUpRequests = 50
)
