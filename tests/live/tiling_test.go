package live

import (
	"os/exec"
	"testing"
	"time"
)

// expectPathsTile checks every request in a trace, where the command line shows one.
func expectPathsTile(t *testing.T, trace string) {
	t.Helper()
	checker := pathFromEnv("LONGPOLE_CHECK_PATHS", "build/check_paths")
	if output, err := exec.Command(checker, trace).CombinedOutput(); err != nil {
		t.Errorf("%s %s: %v\n%s", checker, trace, err, output)
	}
}

type interval struct {
	Start    time.Duration `json:"start_ns"`
	Duration time.Duration `json:"duration_ns"`
}

func (i interval) end() time.Duration { return i.Start + i.Duration }

// waterfall is what the tests read of `longpole latency --request ID --json`.
type waterfall struct {
	ID, Endpoint string
	interval
	Path []struct {
		interval
		Kind, Function string
	}
}

// drawRequest fails the test unless the request's path tiles it exactly.
func drawRequest(t *testing.T, trace, id string, flags ...string) (request waterfall) {
	t.Helper()
	longpole(t, append([]string{"latency", trace, "--json", "--request", id}, flags...)...).decode(&request)
	reached := request.Start
	for i, segment := range request.Path {
		if segment.Start != reached || segment.Duration <= 0 {
			t.Fatalf("request %s: segment %d is %+v, but the path had reached %v", id, i, segment, reached)
		}
		reached = segment.end()
	}
	if reached != request.end() || request.Duration <= 0 {
		t.Fatalf("request %s is %+v, but its path ends at %v", id, request.interval, reached)
	}
	return request
}
