package live

// However a live command is ended, the tracing stops and what was asked for is saved.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// inShell runs a script in which "$0" is longpole.
func inShell(t *testing.T, script string, arguments ...string) *rig.Run {
	t.Helper()
	return rig.StartRun(t, exec.Command("bash", append([]string{"-c", script, rig.LongpoleBinary()}, arguments...)...)).Wait()
}

// It is in a goroutine dump for as long as a trace is being served.
const traceHandler = "net/http/pprof.Trace"

// SIGPIPE stands for a reader that has left before anything was printed.
var endings = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE}

// Each writes its files in the current folder.
var savingCommands = [][]string{
	{"latency", "--save", "saved"},
	{"memory", "--save", "saved"},
	{"watch", "--save", "saved", "--log", "log"},
	{"profile", "--save", "saved"},
	{"export", "--save", "saved", "--format", "chrome"},
	{"report", "--save", "saved", "-o", "page.html"},
}

// startToBeEnded runs for longer than the tests' patience, unless only its end can show it that the reader has left.
func startToBeEnded(t *testing.T, command []string, target string, ending syscall.Signal) *rig.Run {
	t.Helper()
	script, duration := `exec "$0" "$@"`, "5m"
	if ending == syscall.SIGPIPE {
		script = `exec > >(true); wait $!; ` + script
		if command[0] != "watch" {
			duration = "2s"
		}
	}
	process := exec.Command("bash", append(append([]string{"-c", script, rig.LongpoleBinary()}, command...), target, "--duration", duration)...)
	process.Dir = t.TempDir()
	return rig.StartRun(t, process)
}

func expectSavedFilesOpen(r *rig.Run) {
	r.T.Helper()
	r.Wait().ExpectExit(0)
	for index, argument := range r.Command.Args {
		path := filepath.Join(r.Command.Dir, argument)
		switch r.Command.Args[max(index-1, 0)] {
		case "--save":
			rig.Longpole(r.T, "info", path).ExpectExit(0)
		case "--log":
			if content, _ := os.ReadFile(path); len(content) > 0 {
				rig.Longpole(r.T, "memory", path).ExpectExit(0)
			}
		case "-o":
			if page, _ := os.ReadFile(path); !strings.HasSuffix(strings.TrimSpace(string(page)), "</html>") {
				r.T.Errorf("want a whole page from %v", r)
			}
		}
	}
}

// endEveryCommand ends one run in each way at once. Nothing outside longpole shows that it has read a whole
// generation, so the runs are given the time for several.
func endEveryCommand(t *testing.T, targets []string, awaitAttached func(target int, command string)) {
	for _, command := range savingCommands {
		var runs []*rig.Run
		for index, ending := range endings {
			runs = append(runs, startToBeEnded(t, command, targets[index], ending))
		}
		signalled := endings[:len(endings)-1]
		for index := range signalled {
			awaitAttached(index, command[0])
		}
		time.Sleep(time.Second)
		for _, each := range runs[:len(signalled)] {
			each.Signal(syscall.SIGUSR1)
		}
		time.Sleep(3 * time.Second)
		for index, ending := range signalled {
			if state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", runs[index].Command.Process.Pid)); strings.Contains(string(state), "zombie") {
				t.Errorf("SIGUSR1 ended %v", runs[index].Wait())
			}
			// A closing terminal and timeout both send theirs twice.
			runs[index].Signal(ending)
			runs[index].Signal(ending)
		}
		for _, each := range runs {
			expectSavedFilesOpen(each)
		}
	}
}

func startCollectingService(t *testing.T) *rig.Service {
	command := exec.Command(rig.BuildProgram(t, rig.NewestGo, "tests/workloads/go/incident"), "-tasks")
	command.Env = append(os.Environ(), "GOGC=1")
	s := rig.StartSpeaking(t, command)
	s.ProvokeAt(t, 50, 1, "")
	return s
}

func TestEveryEndingOfAGoCommandSaves(t *testing.T) {
	t.Parallel()
	var targets []string
	for range endings {
		targets = append(targets, startCollectingService(t).DebugURL)
	}
	endEveryCommand(t, targets, func(target int, command string) {
		if command == "profile" {
			rig.AwaitRunning(t, targets[target], rig.ProfilerFunction)
		} else if command != "memory" {
			rig.AwaitRunning(t, targets[target], traceHandler)
		}
	})
	for _, target := range targets {
		waitUntil(t, "the tracing stops", func() bool {
			return !rig.IsRunning(target, traceHandler) && !rig.IsRunning(target, rig.ProfilerFunction)
		})
	}
}

func TestEveryEndingOfADotnetCommandSaves(t *testing.T) {
	t.Parallel()
	s := startDotnetIncident(t, "dotnet-10", "dotnet")
	s.ProvokeAt(t, 20, 4, "spin=1&spike=1")
	endEveryCommand(t, []string{s.PID(), s.PID(), s.PID(), s.PID()}, func(int, string) {})
}

func TestEveryEndingOfTheRecorderKeepsWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	s := startCollectingService(t)
	for _, ending := range append(endings, syscall.SIGQUIT, syscall.SIGUSR2) {
		reader, writer, err := os.Pipe()
		rig.Must(t, err)
		process := exec.Command("bash", "-c", `exec "$0" record --out out "$1" >&3`, rig.LongpoleBinary(), s.DebugURL)
		process.Dir, process.ExtraFiles = t.TempDir(), []*os.File{writer}
		recorder := rig.StartRun(t, process)
		writer.Close()
		rig.AwaitRunning(t, s.DebugURL, traceHandler)
		s.ServeMore(120)
		// The reader stays until now, since any line printed after it has left ends the recorder.
		if ending == syscall.SIGPIPE {
			reader.Close()
		}
		recorder.Signal(syscall.SIGUSR1)
		if ending != syscall.SIGPIPE {
			recorder.Signal(ending)
		}
		recorder.Wait().ExpectExit(0)
		reader.Close()
		snapshots, _ := filepath.Glob(filepath.Join(recorder.Command.Dir, "out/*.trace"))
		if len(snapshots) != 1 {
			t.Fatalf("want one snapshot after %v, got %v from %v", ending, snapshots, recorder)
		}
		rig.Explain(t, snapshots[0]).Endpoint(t, "GET /work")
		waitUntil(t, "the tracing stops", func() bool { return !rig.IsRunning(s.DebugURL, traceHandler) })
	}
}

func TestUnderNohupAHangUpEndsNothing(t *testing.T) {
	t.Parallel()
	s := startCollectingService(t)
	recorder := startRecorderUnder(t, "trap '' HUP", s.DebugURL)
	recorder.signal(syscall.SIGHUP)
	s.ServeMore(60)
	recorder.signal(syscall.SIGUSR1)
	recorder.awaitSnapshot(1, "signal")
}

func TestAStalledReaderDoesNotCostTheSavedFile(t *testing.T) {
	t.Parallel()
	saved := rig.NewTracePath(t)
	target := startAllocator(t, rig.NewestGo).DebugURL
	// The reader takes nothing until the file is there, so the pipe is full long before the end.
	inShell(t, `"$0" watch "$1" --json --duration 3s --save "$2" | { until [ -e "$2" ]; do sleep 0.1; done; wc -c; }`, target, saved).ExpectExit(0)
	expectFirst(t, rankMemory(t, saved).Triggers, "main.decodeOrder")
}

func TestClosedDescriptorsAreNotGivenToOurFiles(t *testing.T) {
	t.Parallel()
	target, folder := startAllocator(t, rig.NewestGo, "-rate", "50").DebugURL, t.TempDir()
	log, saved := filepath.Join(folder, "log"), filepath.Join(folder, "saved")
	inShell(t, `"$0" watch "$1" --duration 1s --log "$2" --save "$3" <&- >&- 2>&-`, target, log, saved).ExpectExit(0)
	fromLog, fromSaved := rankMemory(t, log), rankMemory(t, saved)
	if fromLog.warns("bad_log_lines") || fromLog.Collections == 0 || fromLog.Collections != fromSaved.Collections {
		t.Errorf("want the same collections in %+v and %+v", fromLog, fromSaved)
	}
	inShell(t, `"$0" watch "$1" --duration 5m >&-`, target).ExpectRefusal("standard output")
}

func TestADeletedLogIsStartedAgain(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "gc.log")
	watch := rig.StartLongpole(t, "watch", startAllocator(t, rig.NewestGo, "-rate", "50").DebugURL, "--log", log)
	hasLines := func() bool {
		content, _ := os.ReadFile(log)
		return strings.Contains(string(content), `"type":"gc"`)
	}
	waitUntil(t, "the log has lines", hasLines)
	must(t, os.Remove(log))
	waitUntil(t, "a new log has lines", hasLines)
	watch.Signal(syscall.SIGTERM)
	if said := strings.Count(watch.Wait().ExpectExit(0).Stderr.String(), "a new one was started"); said != 1 {
		t.Errorf("want it said once by %v", watch)
	}
}

func TestAFullTemporaryFolderDoesNotCostTheSavedFile(t *testing.T) {
	t.Parallel()
	saved := rig.NewTracePath(t)
	// The folder is too small for the shop's trace, and is gone with the namespace.
	inShell(t, `unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=150k none "$1" && TMPDIR=$1 "$0" report "$2" --save "$3" -o /dev/null' "$0" "$@"`,
		t.TempDir(), rig.StartServer(t, newReplay()).URL, saved).ExpectRefusal("TMPDIR")
	rig.Explain(t, saved).Endpoint(t, "GET /cart")
}
