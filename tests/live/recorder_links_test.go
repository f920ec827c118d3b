package live

import (
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

const captureLength = time.Minute

// startTunnel forwards to a service's debug port, as a port-forward does. Once it is dead, nothing
// passes in either direction, not even a hang-up.
func startTunnel(s *rig.Service) (address string, dead *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.T, err)
	dead = new(atomic.Bool)
	over := make(chan struct{})
	s.T.Cleanup(func() { close(over); listener.Close() })
	pass := func(to, from net.Conn) {
		defer to.Close()
		for buffer := make([]byte, 32<<10); ; {
			size, err := from.Read(buffer)
			if dead.Load() {
				<-over
				return
			}
			if to.Write(buffer[:size]); err != nil {
				return
			}
		}
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if dead.Load() {
				go io.Copy(io.Discard, near)
			} else if far, err := net.Dial("tcp", strings.TrimPrefix(s.DebugURL, "http://")); err == nil {
				go pass(far, near)
				go pass(near, far)
			}
		}
	}()
	return listener.Addr().String(), dead
}

// The four cases share one wait for the first capture's end.
func TestEndlessCapturesEndByThemselvesAndAreJoined(t *testing.T) {
	t.Parallel()
	recorded, watched := rig.StartIncidentService(t, rig.OldestGo), rig.StartIncidentService(t, rig.OldestGo)
	cutFromRecorder, cutFromWatch := rig.StartIncidentService(t, rig.NewestGo), rig.StartIncidentService(t, rig.NewestGo)
	saved := t.TempDir() + "/watch.trace"

	recorderLink, recorderLinkIsDead := startTunnel(cutFromRecorder)
	watchLink, watchLinkIsDead := startTunnel(cutFromWatch)
	cutOff := startRecorder(t, recorderLink)
	rig.StartLongpole(t, "watch", watchLink)
	watch := rig.StartLongpole(t, "watch", watched.DebugURL, "--save", saved, "--log", saved+".log")
	r := startRecorder(t, recorded.DebugURL, "--slower-than", "18s")
	cutFromWatch.AwaitTracing()
	watched.AwaitTracing()
	began := time.Now()
	watched.Provoke("collect=3")
	cutOff.signal(syscall.SIGUSR1)
	cutOff.awaitSnapshot(1, "signal")
	recorderLinkIsDead.Store(true)
	watchLinkIsDead.Store(true)

	time.Sleep(time.Until(began.Add(captureLength - 16*time.Second)))
	if !cutFromRecorder.IsTracing() || !cutFromWatch.IsTracing() {
		t.Error("a hang-up got through the dead link")
	}
	recorded.Provoke("stall=19s")
	watched.Provoke("collect=4")
	cutFromRecorder.AwaitTracingStopped()
	cutFromWatch.AwaitTracingStopped()
	cutOff.awaitSnapshot(2, "stall")
	cutOff.awaitSnapshot(3, "target_exit")

	line, answer := r.awaitSnapshot(1, "latency")
	if answer.Cause.Function != "main.awaitLedger" || answer.Request.Duration < int64(19*time.Second) || len(r.all("gap")) > 0 {
		t.Errorf("want the whole request, which began in the first capture, in %+v", answer)
	}
	waitUntil(t, "the second capture's collections are shown", func() bool {
		log, _ := os.ReadFile(saved + ".log")
		return strings.Count(string(log), `"induced"`) >= 7
	})
	watch.Signal(syscall.SIGINT)
	watch.Wait().ExpectExit(0)
	var memory struct{ Collections int }
	rig.Longpole(t, "memory", saved, "--json").Decode(&memory)
	if memory.Collections != 7 {
		t.Errorf("want the 7 collections of both captures in the saved file, got %d", memory.Collections)
	}
	for _, version := range rig.GoVersions {
		expectOpensInGo(t, version, line.Path)
		expectOpensInGo(t, version, saved)
	}
}

func TestRecorderSaysThatAServiceIsFrozen(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	must(t, s.Process.Process.Signal(syscall.SIGSTOP))
	rig.Longpole(t, "record", s.DebugURL, "--duration", "30s", "--out", t.TempDir()).ExpectExit(1).ExpectStderr("sends no trace", "sent no answer", "frozen")
}

func TestRecorderSaysThatADotnetProcessIsStopped(t *testing.T) {
	t.Parallel()
	s := startDotnetIncident(t, "dotnet-8", "dotnet")
	r := startRecorder(t, s.PID())
	must(t, s.Process.Process.Signal(syscall.SIGSTOP))
	rig.Longpole(t, "record", s.PID(), "--duration", "2s", "--out", t.TempDir()).ExpectRefusal("nothing was recorded", "frozen")
	r.await("target_silent", 1)
}
