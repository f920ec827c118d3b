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
)

// startEndlessCapture returns once longpole has been sent a few whole generations.
// The capture outlasts the tests' patience, so it never ends by itself.
func startEndlessCapture(t *testing.T, s *service, target string, flags ...string) *run {
	t.Helper()
	capture := startLongpole(t, append([]string{"latency", target, "--duration", "5m", "--json"}, flags...)...)
	s.awaitTracing()
	s.takeDurations()
	s.awaitRequests(4 * requestsPerSecond)
	return capture
}

func expectAnswerDespite(t *testing.T, capture *run, code string) endpoint {
	t.Helper()
	answer := capture.wait().report()
	answer.expectWarning(t, code)
	return answer.endpoint(t, downstreamHTTP.handler)
}

// onEachGo matters here because versions mark the end of a generation differently.
func onEachGo(t *testing.T, test func(t *testing.T, s *service)) {
	t.Parallel()
	for _, goVersion := range goVersions {
		t.Run(goVersion, func(t *testing.T) {
			t.Parallel()
			test(t, startLoadedService(t, goVersion))
		})
	}
}

func TestTargetKilled(t *testing.T) {
	onEachGo(t, func(t *testing.T, s *service) {
		trace := newTracePath(t)
		capture := startEndlessCapture(t, s, s.DebugURL, "--save", trace)
		s.kill()
		expectSavedAlike(t, trace, expectAnswerDespite(t, capture, "truncated"))
	})
}

func TestCtrlC(t *testing.T) {
	onEachGo(t, func(t *testing.T, s *service) {
		trace := newTracePath(t)
		capture := startEndlessCapture(t, s, s.DebugURL, "--save", trace)
		capture.signal(syscall.SIGINT)
		expectSavedAlike(t, trace, expectAnswerDespite(t, capture, "interrupted"))
		s.expectLeftAlone()
	})
}

// A suspended reader would make the service buffer its trace without limit.
func TestCtrlZ(t *testing.T) {
	t.Parallel()
	service := startLoadedService(t, newestGo)
	capture := startEndlessCapture(t, service, service.DebugURL)
	capture.signal(syscall.SIGTSTP)
	waitUntil(t, "longpole is suspended", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", capture.command.Process.Pid))
		must(t, err)
		return strings.Contains(string(status), "T (stopped)")
	})
	service.expectLeftAlone()
	capture.signal(syscall.SIGCONT)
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
	service := startLoadedService(t, newestGo)
	proxy := service.debugProxy()
	var congested atomic.Bool
	link := startServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(slowLink{w, &congested}, r)
	}))
	capture := startEndlessCapture(t, service, link.URL)
	congested.Store(true)
	expectAnswerDespite(t, capture, "fell_behind")
	service.expectLeftAlone()
}

func TestProfilerTaken(t *testing.T) {
	onEachGo(t, func(t *testing.T, s *service) {
		s.occupy("profile")
		awaitRunning(t, s.DebugURL, profilerFunction)
		capture := startLongpole(t, "latency", s.DebugURL, "--duration", "1s", "--json")
		expectAnswerDespite(t, capture, "cpu_profiler_unavailable")
	})
}
