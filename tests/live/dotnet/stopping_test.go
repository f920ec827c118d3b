package dotnet

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// watchMix returns once the watch is printing collections and saving them.
func watchMix(t *testing.T, on platform) (p *target, w *run, saved string) {
	t.Helper()
	p = startPlanted(t, on, "mix", 100, frequentCollections)
	saved = filepath.Join(t.TempDir(), "saved.nettrace")
	w = watch(t, p.pid, "--save", saved)
	w.await(30)
	if p.sessions() < 2 {
		t.Fatalf("the target shows %d sessions, so a count of none would prove nothing", p.sessions())
	}
	return p, w, saved
}

func wantLetGo(t *testing.T, p *target) {
	t.Helper()
	waitUntil(t, "the target has no session left", func() bool { return p.sessions() == 0 })
}

func TestCtrlCStopsTheSessionsAndRanks(t *testing.T) {
	t.Parallel()
	p, w, _ := watchMix(t, server8)
	w.signal(os.Interrupt)
	lines := w.lines()
	wantLetGo(t, p)

	collections, answer := lines[:len(lines)-1], lines[len(lines)-1]
	if answer.Type != "summary" || answer.Collections != len(collections) || len(answer.Warnings) > 0 {
		t.Errorf("after %d lines: %+v", len(collections), answer)
	}
	for _, line := range collections {
		when, err := time.Parse(time.RFC3339, line.Time)
		must(t, err)
		if line.Type != "gc" || time.Since(when).Abs() > 2*patience || line.HeapBytes <= 0 || line.PauseNs <= 0 ||
			line.Reason != "small_allocation" || len(line.Stack) == 0 {
			t.Fatalf("a line is wrong: %+v", line)
		}
	}
}

func TestAClosedPipeStopsTheSessions(t *testing.T) {
	t.Parallel()
	p := startPlanted(t, workstation10, "mix", 100, frequentCollections)
	piped := launchCommand(t, "sh", "-c", `"$0" watch "$1" | head -n 4`, rig.LongpoleBinary(), p.pid)
	if piped.exitCode() != 0 || piped.errors.Len() > 0 || !strings.Contains(piped.text(), "Planted.Mix.") {
		t.Errorf("printed %s and %s", piped.text(), &piped.errors)
	}
	wantLetGo(t, p)
}

func TestBlockedOutputDoesNotLeaveSamplingOn(t *testing.T) {
	t.Parallel()
	p := startPlanted(t, workstation8, "deep", 20, frequentCollections)
	unread, output, err := os.Pipe()
	must(t, err)
	defer unread.Close()
	blocked := exec.Command(rig.LongpoleBinary(), "watch", "--json", p.pid)
	blocked.Stdout = output
	must(t, blocked.Start())
	defer func() { _, _ = blocked.Process.Kill(), blocked.Wait() }()
	must(t, output.Close())

	// At this rate sampling has no breaks, until the pipe is full.
	for _, sessions := range []int{3, 2} {
		steady := 0
		waitUntil(t, "the number of sessions settles", func() bool {
			if steady++; p.sessions() != sessions {
				steady = 0
			}
			return steady > 50
		})
	}
}

func TestAKilledTargetStillGivesAnAnswerAndAFile(t *testing.T) {
	t.Parallel()
	p, w, saved := watchMix(t, workstation10)
	must(t, p.process.Kill())
	live := w.answer()
	wantWarning(t, live, "target_gone")
	for _, answer := range []report{live, memory(t, saved)} {
		wantFirst(t, "allocations", answer.Allocations, "Planted.Mix.Seventy")
		wantNamed(t, answer)
	}
}

func TestAStopThatIsNeverAnsweredEndsAtADeadline(t *testing.T) {
	t.Parallel()
	p, w, saved := watchMix(t, workstation8)
	must(t, p.process.Signal(syscall.SIGSTOP))
	wantWarning(t, w.interrupt(), "stop_unanswered")
	if again := memory(t, saved); again.Collections < 30 || again.warns("truncated") {
		t.Errorf("the saved file gives %+v", again)
	}
	must(t, p.process.Signal(syscall.SIGCONT))
	wantLetGo(t, p)
}

func TestASecondCtrlCExitsAtOnce(t *testing.T) {
	t.Parallel()
	p, w, _ := watchMix(t, workstation8)
	must(t, p.process.Signal(syscall.SIGSTOP))
	w.signal(os.Interrupt)
	time.Sleep(500 * time.Millisecond)
	w.signal(os.Interrupt)
	w.exitCode()
	if status := w.command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGINT {
		t.Errorf("it waited for its deadline: %v", w.command.ProcessState)
	}
}

func TestLostEventsAreCountedEverywhere(t *testing.T) {
	t.Parallel()
	p := startPlanted(t, workstation10, "deep", 4000)
	log, saved := filepath.Join(t.TempDir(), "gc.log"), filepath.Join(t.TempDir(), "saved.nettrace")
	w := watch(t, p.pid, "--allocations", "on", "--log", log, "--save", saved)
	w.await(1)
	w.signal(syscall.SIGSTOP)
	// Samples of this many bytes overflow the buffer that longpole asks for.
	overflowing := p.stats().allocated + 13e9
	waitUntil(t, "the target's buffer overflows", func() bool { return p.stats().allocated > overflowing })
	w.signal(syscall.SIGCONT)
	waitUntil(t, "the loss is printed", func() bool { return strings.Contains(w.text(), `"type":"lost"`) })

	live := w.interrupt()
	for _, answer := range []report{live, memory(t, log), memory(t, saved), launch(t, "info", "--json", saved).answer()} {
		wantWarning(t, answer, "events_lost")
		if answer.EventsLost != live.EventsLost {
			t.Errorf("%d events lost, but the watch counted %d", answer.EventsLost, live.EventsLost)
		}
	}
	if theirs := openWithTraceEvent(t, saved); theirs.Lost != live.EventsLost {
		t.Errorf("TraceEvent counts %d events lost, the watch %d", theirs.Lost, live.EventsLost)
	}
}
