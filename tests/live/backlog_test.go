package live

import (
	"context"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// A visitor sends requests without waiting for their answers, and hangs up when the test ends.
type visitor struct {
	t    *testing.T
	site string
	ctx  context.Context
}

func visit(t *testing.T, s *rig.Service) visitor {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	return visitor{t, strings.TrimSuffix(s.URL, "/work"), ctx}
}

// get returns whether the request was answered within the time.
func (v visitor) get(path string, within time.Duration) bool {
	answered := make(chan struct{})
	go func() {
		request, _ := http.NewRequestWithContext(v.ctx, http.MethodGet, v.site+path, nil)
		if path == "/chat" {
			request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"},
				"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="}}
		}
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer context.AfterFunc(v.ctx, func() { response.Body.Close() })()
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
			close(answered)
		}
	}()
	select {
	case <-answered:
		return true
	case <-time.After(within):
		return false
	}
}

func (v visitor) keepSending(perSecond int, path string) {
	rig.StartLoad(v.t, perSecond, func(int) { v.get(path, 0) })
}

func startSilentServer(t *testing.T) (url string) {
	ended := make(chan struct{})
	server := rig.StartServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ended }))
	t.Cleanup(func() { close(ended) })
	return server.URL
}

func deadlock(v visitor) {
	v.keepSending(30, "/transfer")
	waitUntil(v.t, "an audit deadlocks", func() bool { return !v.get("/audit", time.Second) })
}

func TestBacklogLeadsTheFirstScreen(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		name, basis string
		provoke     func(visitor)
		inGo        []string
		inDotnet    []string
	}{
		{"deadlock", "unfinished", deadlock,
			[]string{"deadlock: ", "main.postTransfer", "main.auditJournal"}, []string{"deadlock: ", "Backlog.PostTransfer", "Backlog.AuditJournal"}},
		{"hung-dependency", "unfinished", func(v visitor) { v.keepSending(20, "/quote?from="+startSilentServer(v.t)) },
			[]string{"main.serveQuote", "main.download", "HTTP response"}, []string{"GET /quote", "Backlog.FetchQuoteAsync", "HTTP response"}},
		{"overload", "overload", func(v visitor) { v.keepSending(80, "/preview") },
			[]string{"main.servePreview", "main.renderPreview"}, []string{"GET /preview", "Backlog.RenderPreviewAsync"}},
		{"long-polls", "", func(v visitor) {
			v.keepSending(10, "/updates?wait=60s")
			v.keepSending(10, "/updates?wait=1s")
			v.keepSending(10, "/chat")
		}, []string{"main.serveWork"}, []string{"GET /work"}},
	} {
		expect := func(t *testing.T, s *rig.Service, words []string, flags ...string) {
			v := visit(t, s)
			v.keepSending(50, "/work")
			each.provoke(v)
			finding := rig.Longpole(t, append([]string{"latency", s.PID(), "--duration", "4s", "--json"}, flags...)...).Report().Finding
			if isBacklog := finding.Basis == "unfinished" || finding.Basis == "overload"; finding.Basis != each.basis && (isBacklog || each.basis != "") {
				t.Errorf("want the basis %q in %+v", each.basis, finding)
			}
			for _, word := range words {
				if !strings.Contains(finding.Text+finding.Next, word) {
					t.Errorf("want %q in %+v", word, finding)
				}
			}
		}
		t.Run("go-"+each.name, func(t *testing.T) {
			t.Parallel()
			expect(t, rig.StartIncidentService(t, rig.NewestGo), each.inGo)
		})
		t.Run("dotnet-"+each.name, func(t *testing.T) {
			t.Parallel()
			expect(t, startDotnetIncident(t, "dotnet-10", "dotnet"), each.inDotnet, "--max-overhead", "100%")
		})
	}
}

func TestRecorderFiresOnRequestsThatWereStuckBeforeItBegan(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	v := visit(t, s)
	stop := rig.StartLoad(t, 30, func(int) { v.get("/transfer", 0) })
	waitUntil(t, "an audit deadlocks", func() bool { return !v.get("/audit", time.Second) })
	stop()
	r := startRecorder(t, s.PID(), "--slower-than", "1s")
	if _, answer := r.awaitSnapshot(1, "latency"); !strings.Contains(answer.Answer, "deadlock: ") || !answer.Request.StillRunning {
		t.Errorf("want the deadlock in %+v", answer)
	}
	r.stopWith(1)
}

func TestRecorderSavesTheSecondsBeforeAStall(t *testing.T) {
	t.Parallel()
	stall := func(t *testing.T, s *rig.Service, wakesAfter time.Duration) {
		r := startRecorder(t, s.PID(), "--keep", "8s")
		s.ProvokeEvery(t, 1, "")
		time.Sleep(2500 * time.Millisecond) // so that a generation of requests is whole
		must(t, s.Process.Process.Signal(syscall.SIGSTOP))
		defer s.Kill()
		if wakesAfter > 0 {
			time.Sleep(wakesAfter)
			must(t, s.Process.Process.Signal(syscall.SIGCONT))
		}
		line, _ := r.awaitSnapshot(1, "stall")
		if count := rig.Explain(t, line.Path).Requests(); count < 20 {
			t.Errorf("want the requests before the stall, got %d", count)
		}
	}
	t.Run("go-wakes", func(t *testing.T) { t.Parallel(); stall(t, rig.StartIncidentService(t, rig.NewestGo), 4*time.Second) })
	t.Run("go-never-wakes", func(t *testing.T) { t.Parallel(); stall(t, rig.StartIncidentService(t, rig.NewestGo), 0) })
	t.Run("dotnet", func(t *testing.T) { t.Parallel(); stall(t, startDotnetIncident(t, "dotnet-10", "dotnet"), 0) })
}

func TestRecorderCountsTheRunsOfAHandler(t *testing.T) {
	t.Parallel()
	expect := func(t *testing.T, s *rig.Service, function, query string, flags ...string) {
		r := startRecorder(t, append([]string{s.PID(), "--handler", function + "$", "--slower-than", slowLimit}, flags...)...)
		s.ProvokeAt(t, 5, 1, query)
		if _, answer := r.awaitSnapshot(1, "latency"); answer.Request.Endpoint != function || answer.Cause.Function != function {
			t.Errorf("want a run of %s in %+v", function, answer)
		}
	}
	t.Run("go", func(t *testing.T) {
		t.Parallel()
		expect(t, rig.StartIncidentService(t, rig.NewestGo), "main.awaitLedger", "stall=400ms")
	})
	t.Run("dotnet", func(t *testing.T) {
		t.Parallel()
		expect(t, startDotnetIncident(t, "dotnet-10", "dotnet"), "Incident.Program.AwaitLedgerAsync", "stall=400")
	})
}
