package live

// Captures that go wrong midway. Each still answers, and leaves the target alone.

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// startEndlessCapture returns once longpole has been sent a few whole generations.
// The capture outlasts the tests' patience, so it never ends by itself.
func startEndlessCapture(t *testing.T, s *rig.Service, target string, flags ...string) *rig.Run {
	t.Helper()
	capture := rig.StartLongpole(t, append([]string{"latency", target, "--duration", "5m", "--json"}, flags...)...)
	s.AwaitTracing()
	s.TakeDurations()
	s.AwaitRequests(4 * requestsPerSecond)
	return capture
}

func expectAnswerDespite(t *testing.T, capture *rig.Run, code string) rig.Endpoint {
	t.Helper()
	answer := capture.Wait().Report()
	answer.ExpectWarning(t, code)
	return answer.Endpoint(t, rig.LoadedHandler)
}

// onEachGo matters here because versions mark the end of a generation differently.
func onEachGo(t *testing.T, test func(t *testing.T, s *rig.Service)) {
	t.Parallel()
	for _, goVersion := range rig.GoVersions {
		t.Run(goVersion, func(t *testing.T) {
			t.Parallel()
			test(t, rig.StartLoadedService(t, goVersion))
		})
	}
}

func TestTargetKilled(t *testing.T) {
	onEachGo(t, func(t *testing.T, s *rig.Service) {
		trace := rig.NewTracePath(t)
		capture := startEndlessCapture(t, s, s.DebugURL, "--save", trace)
		s.Kill()
		expectSavedAlike(t, trace, expectAnswerDespite(t, capture, "truncated"))
	})
}

func TestCtrlC(t *testing.T) {
	onEachGo(t, func(t *testing.T, s *rig.Service) {
		trace := rig.NewTracePath(t)
		capture := startEndlessCapture(t, s, s.DebugURL, "--save", trace)
		capture.Signal(syscall.SIGINT)
		expectSavedAlike(t, trace, expectAnswerDespite(t, capture, "interrupted"))
		s.ExpectLeftAlone()
	})
}

// A suspended reader would make the service buffer its trace without limit.
func TestCtrlZ(t *testing.T) {
	t.Parallel()
	service := rig.StartLoadedService(t, rig.NewestGo)
	capture := startEndlessCapture(t, service, service.DebugURL)
	capture.Signal(syscall.SIGTSTP)
	waitUntil(t, "longpole is suspended", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", capture.Command.Process.Pid))
		must(t, err)
		return strings.Contains(string(status), "T (stopped)")
	})
	service.ExpectLeftAlone()
	capture.Signal(syscall.SIGCONT)
	expectAnswerDespite(t, capture, "interrupted")
}

// slowLink passes about 2 kB a second once congested.
type slowLink struct {
	http.ResponseWriter
	congested *atomic.Bool
}

func (l slowLink) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		piece := data[written:]
		if l.congested.Load() {
			piece = piece[:min(len(piece), 100)]
			time.Sleep(50 * time.Millisecond)
		}
		if _, err = l.ResponseWriter.Write(piece); err == nil {
			written += len(piece)
			err = http.NewResponseController(l.ResponseWriter).Flush()
		}
	}
	return written, err
}

func TestSlowLink(t *testing.T) {
	t.Parallel()
	service := rig.StartLoadedService(t, rig.NewestGo)
	proxy := service.DebugProxy()
	var congested atomic.Bool
	link := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(slowLink{w, &congested}, r)
	}))
	capture := startEndlessCapture(t, service, link.URL)
	congested.Store(true)
	expectAnswerDespite(t, capture, "fell_behind")
	service.ExpectLeftAlone()
}

func TestProfilerTaken(t *testing.T) {
	onEachGo(t, func(t *testing.T, s *rig.Service) {
		s.Occupy("profile")
		rig.AwaitRunning(t, s.DebugURL, rig.ProfilerFunction)
		capture := rig.StartLongpole(t, "latency", s.DebugURL, "--duration", "1s", "--json")
		expectAnswerDespite(t, capture, "cpu_profiler_unavailable")
	})
}
