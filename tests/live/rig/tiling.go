package rig

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// ExpectPathsTile checks every request in a trace, where the command line shows one.
func ExpectPathsTile(t *testing.T, trace string) {
	t.Helper()
	checker := PathFromEnv("LONGPOLE_CHECK_PATHS", "build/check_paths")
	if output, err := exec.Command(checker, trace).CombinedOutput(); err != nil {
		t.Errorf("%s %s: %v\n%s", checker, trace, err, output)
	}
}

type Interval struct {
	Start    time.Duration `json:"start_ns"`
	Duration time.Duration `json:"duration_ns"`
}

func (i Interval) end() time.Duration { return i.Start + i.Duration }

// Waterfall is what the tests read of `longpole latency --request ID --json`.
type Waterfall struct {
	ID, Endpoint string
	Interval
	Path []struct {
		Interval
		Kind, Function string
	}
}

// DrawRequest fails the test unless the request's path tiles it exactly.
func DrawRequest(t *testing.T, trace, id string, flags ...string) (request Waterfall) {
	t.Helper()
	Longpole(t, append([]string{"latency", trace, "--json", "--request", id}, flags...)...).Decode(&request)
	reached := request.Start
	for i, segment := range request.Path {
		if segment.Start != reached || segment.Duration <= 0 {
			t.Fatalf("request %s: segment %d is %+v, but the path had reached %v", id, i, segment, reached)
		}
		reached = segment.end()
	}
	if reached != request.end() || request.Duration <= 0 {
		t.Fatalf("request %s is %+v, but its path ends at %v", id, request.Interval, reached)
	}
	return request
}

func NewTracePath(t *testing.T) string { return filepath.Join(t.TempDir(), "capture.trace") }
