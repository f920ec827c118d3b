package live

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestRecorderSavesACrashAndRecordsTheRestart(t *testing.T) {
	t.Parallel()
	for _, version := range goVersions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			address := reserveAddress(t)
			s := startIncidentService(t, version, "-debug", address)
			s.startLoad()
			r := startRecorder(t, address)
			s.serveMore(4 * requestsPerSecond)
			s.kill()
			line, answer := r.awaitSnapshot(1, "target_exit")
			if answer.LostEnd <= 0 || len(r.all("end_lost")) != 1 {
				t.Errorf("want to be told how much of the end was lost, in %+v", answer)
			}
			expectOpensInGo(t, newestGo, line.Path)

			s = startIncidentService(t, version, "-debug", address)
			s.startLoad()
			r.await("gap", 1)
			r.signal(syscall.SIGUSR1)
			line, _ = r.awaitSnapshot(2, "signal")
			if found := explain(t, line.Path); len(found.Warnings) > 0 || found.requests() > s.served() {
				t.Errorf("want only the second run's %d requests, got %d and %v", s.served(), found.requests(), found.Warnings)
			}
			r.stopWith(2)
		})
	}
}

func TestRecorderTakesShorterWindowsFromAServerThatRefusesLongOnes(t *testing.T) {
	t.Parallel()
	s := startIncidentService(t, "go-1.22", "-write-timeout", "3s")
	s.startLoad()
	r := startRecorder(t, s.DebugURL)
	r.await("gap", 2)
	r.signal(syscall.SIGUSR1)
	line, answer := r.awaitSnapshot(1, "signal")
	if answer.Duration < int64(4*time.Second) {
		t.Errorf("want the earlier windows too in %+v", answer)
	}
	expectOpensInGo(t, newestGo, line.Path)
	r.await("gap", len(r.all("gap"))+1)
	s.kill()
	r.awaitSnapshot(2, "target_exit")
	r.stopWith(2)
}

func TestRecorderTakesShorterWindowsFromAProxyThatCutsLongOnes(t *testing.T) {
	t.Parallel()
	s := startIncidentService(t, newestGo)
	s.startLoad()
	proxy := s.debugProxy()
	gateway := startServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limited, cancel := context.WithTimeout(r.Context(), 3*time.Second)
		defer cancel()
		proxy.ServeHTTP(w, r.WithContext(limited))
	}))
	r := startRecorder(t, gateway.URL)
	waitUntil(t, "a window ends as planned", func() bool { return strings.Contains(fmt.Sprint(r.all("gap")), "allows captures of only") })
	r.stopWith(0) // a cut is no crash
}

func TestRecorderLetsGoOfASlowLinkAndOnCtrlZ(t *testing.T) {
	t.Parallel()
	s := startIncidentService(t, newestGo)
	s.startLoad()
	proxy := s.debugProxy()
	var congested atomic.Bool
	link := startServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { proxy.ServeHTTP(slowLink{w, &congested}, r) }))
	r := startRecorder(t, link.URL, "--detail", "full")
	s.serveMore(2 * requestsPerSecond)
	congested.Store(true)
	r.await("fell_behind", 1)
	congested.Store(false)
	r.await("gap", 1)

	r.signal(syscall.SIGTSTP)
	waitUntil(t, "longpole is suspended", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.command.Process.Pid))
		return strings.Contains(string(status), "T (stopped)")
	})
	s.expectLeftAlone()
	gaps := len(r.all("gap"))
	r.signal(syscall.SIGCONT)
	r.await("gap", gaps+1)

	r.signal(syscall.SIGKILL)
	s.expectLeftAlone()
}

func TestRecorderGoesOnWhenItsDiskIsFull(t *testing.T) {
	t.Parallel()
	s := startIncidentService(t, newestGo)
	r := startRecorderUnder(t, "ulimit -f 800", s.DebugURL, "--keep", "1m") // blocks of 512 bytes
	r.signal(syscall.SIGUSR1)
	earlier, _ := r.awaitSnapshot(1, "signal")
	for range 10000 {
		s.provoke("")
	}
	r.signal(syscall.SIGUSR1)
	r.await("snapshot_failed", 1)
	longpole(t, "info", earlier.Path).expectExit(0)
	if !s.isTracing() {
		t.Error("recording has stopped")
	}
	r.stopWith(1)
}

func TestRecorderReportsAGenerationLargerThanItsRing(t *testing.T) {
	t.Parallel()
	s := startIncidentService(t, newestGo)
	r := startRecorder(t, s.DebugURL, "--max-memory", "200kB")
	waitUntil(t, "a generation outgrows the ring", func() bool {
		for range 1000 {
			s.provoke("")
		}
		return len(r.all("ring_too_small")) > 0
	})
	s.provoke("stall=2s")
	r.signal(syscall.SIGUSR1)
	line, _ := r.awaitSnapshot(1, "signal")
	expectOpensInGo(t, newestGo, line.Path)
}

func TestRecorderFailsAtTheStartIfItCannotWriteOrAttach(t *testing.T) {
	t.Parallel()
	s := startIncidentService(t, newestGo)
	longpole(t, "record", s.DebugURL, "--out", "/proc/none").expectRefusal("/proc/none", "--out")
	longpole(t, "record", reserveAddress(t), "--out", t.TempDir()).expectRefusal("refused")
}
