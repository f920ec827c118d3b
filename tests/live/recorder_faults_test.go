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

	"longpole/tests/live/rig"
)

func TestRecorderSavesACrashAndRecordsTheRestart(t *testing.T) {
	t.Parallel()
	for _, version := range rig.GoVersions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			address := reserveAddress(t)
			s := rig.StartIncidentService(t, version, "-debug", address)
			s.StartLoad()
			r := startRecorder(t, address)
			s.ServeMore(4 * requestsPerSecond)
			s.Kill()
			line, answer := r.awaitSnapshot(1, "target_exit")
			if answer.LostEnd <= 0 || len(r.all("end_lost")) != 1 {
				t.Errorf("want to be told how much of the end was lost, in %+v", answer)
			}
			expectOpensInGo(t, rig.NewestGo, line.Path)

			s = rig.StartIncidentService(t, version, "-debug", address)
			s.StartLoad()
			r.await("gap", 1)
			r.signal(syscall.SIGUSR1)
			line, _ = r.awaitSnapshot(2, "signal")
			if found := rig.Explain(t, line.Path); len(found.Warnings) > 0 || found.Requests() > s.Served() {
				t.Errorf("want only the second run's %d requests, got %d and %v", s.Served(), found.Requests(), found.Warnings)
			}
			r.stopWith(2)
		})
	}
}

func TestRecorderTakesShorterWindowsFromAServerThatRefusesLongOnes(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, "go-1.22", "-write-timeout", "3s")
	s.StartLoad()
	r := startRecorder(t, s.DebugURL)
	r.await("gap", 2)
	r.signal(syscall.SIGUSR1)
	line, answer := r.awaitSnapshot(1, "signal")
	if answer.Duration < int64(4*time.Second) {
		t.Errorf("want the earlier windows too in %+v", answer)
	}
	expectOpensInGo(t, rig.NewestGo, line.Path)
	r.await("gap", len(r.all("gap"))+1)
	s.Kill()
	r.awaitSnapshot(2, "target_exit")
	r.stopWith(2)
}

func TestRecorderTakesShorterWindowsFromAProxyThatCutsLongOnes(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	s.StartLoad()
	proxy := s.DebugProxy()
	gateway := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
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
	s := rig.StartIncidentService(t, rig.NewestGo)
	s.StartLoad()
	proxy := s.DebugProxy()
	var congested atomic.Bool
	link := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { proxy.ServeHTTP(slowLink{w, &congested}, r) }))
	r := startRecorder(t, link.URL, "--detail", "full")
	s.ServeMore(2 * requestsPerSecond)
	congested.Store(true)
	r.await("fell_behind", 1)
	congested.Store(false)
	r.await("gap", 1)

	r.signal(syscall.SIGTSTP)
	waitUntil(t, "longpole is suspended", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.command.Process.Pid))
		return strings.Contains(string(status), "T (stopped)")
	})
	s.ExpectLeftAlone()
	gaps := len(r.all("gap"))
	r.signal(syscall.SIGCONT)
	r.await("gap", gaps+1)

	r.signal(syscall.SIGKILL)
	s.ExpectLeftAlone()
}

func TestRecorderGoesOnWhenItsDiskIsFull(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	r := startRecorderUnder(t, "ulimit -f 800", s.DebugURL, "--keep", "1m") // blocks of 512 bytes
	r.signal(syscall.SIGUSR1)
	earlier, _ := r.awaitSnapshot(1, "signal")
	for range 10000 {
		s.Provoke("")
	}
	r.signal(syscall.SIGUSR1)
	r.await("snapshot_failed", 1)
	rig.Longpole(t, "info", earlier.Path).ExpectExit(0)
	if !s.IsTracing() {
		t.Error("recording has stopped")
	}
	r.stopWith(1)
}

func TestRecorderReportsAGenerationLargerThanItsRing(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	r := startRecorder(t, s.DebugURL, "--max-memory", "200kB")
	waitUntil(t, "a generation outgrows the ring", func() bool {
		for range 1000 {
			s.Provoke("")
		}
		return len(r.all("ring_too_small")) > 0
	})
	s.Provoke("stall=2s")
	r.signal(syscall.SIGUSR1)
	line, _ := r.awaitSnapshot(1, "signal")
	expectOpensInGo(t, rig.NewestGo, line.Path)
}

func TestRecorderFailsAtTheStartIfItCannotWriteOrAttach(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	rig.Longpole(t, "record", s.DebugURL, "--out", "/proc/none").ExpectRefusal("/proc/none", "--out")
	rig.Longpole(t, "record", reserveAddress(t), "--out", t.TempDir()).ExpectRefusal("refused")
}
