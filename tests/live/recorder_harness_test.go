package live

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"longpole/tests/live/rig"
)

// news is one line from `longpole record --json`.
type news struct {
	Type, Path, Summary, Trigger, Reason, Detail string
	Target, Address                              string
	Count                                        int
	Folded                                       int `json:"folded_triggers"`
	Warnings                                     []struct{ Code string }
}

type summary struct {
	Answer, Detail string
	Cause          struct{ Kind, Function, Service string }
	LostEnd        int64 `json:"lost_end_ns"`
	Duration       int64 `json:"duration_ns"`
	Request        struct {
		ID, Endpoint, Start string
		StillRunning        bool  `json:"still_running"`
		Duration            int64 `json:"duration_ns"`
		Path                []struct{ Function string }
	}
}

type recorder struct {
	t       *testing.T
	command *exec.Cmd
	folder  string
	ended   chan struct{}

	mu   sync.Mutex
	news []news
	text []string
}

func startRecorder(t *testing.T, arguments ...string) *recorder {
	t.Helper()
	return startRecorderUnder(t, "", arguments...)
}

// startRecorderUnder runs a shell command first, such as ulimit. It returns once the recorder has attached.
func startRecorderUnder(t *testing.T, shell string, arguments ...string) *recorder {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "out")
	return followRecorder(t, folder, exec.Command("sh", append([]string{"-c", shell + "\nexec \"$@\"", "sh", rig.LongpoleBinary(), "record", "--json", "--out", folder}, arguments...)...))
}

// followRecorder starts a command that runs `longpole record --json`.
func followRecorder(t *testing.T, folder string, command *exec.Cmd) *recorder {
	t.Helper()
	r := &recorder{t: t, command: command, folder: folder, ended: make(chan struct{})}
	output, err := r.command.StdoutPipe()
	must(t, err)
	rig.StartProcess(t, r.command)
	go func() {
		defer close(r.ended)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			line := news{Type: "not JSON: " + lines.Text()}
			json.Unmarshal(lines.Bytes(), &line)
			r.mu.Lock()
			r.news, r.text = append(r.news, line), append(r.text, lines.Text())
			r.mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the recorder said: %+v", r.all(""))
		}
	})
	r.await("recording", 1)
	return r
}

// all gives the lines of a type, or with a warning of that code, or every line for "".
func (r *recorder) all(kind string) (found []news) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, line := range r.news {
		if kind == "" || line.Type == kind || strings.Contains(fmt.Sprint(line.Warnings), "{"+kind+"}") {
			found = append(found, line)
		}
	}
	return found
}

func (r *recorder) lines() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text
}

func (r *recorder) await(kind string, count int) news {
	r.t.Helper()
	waitUntil(r.t, fmt.Sprintf("the recorder has said %q %d times", kind, count), func() bool { return len(r.all(kind)) >= count })
	return r.all(kind)[count-1]
}

func (r *recorder) awaitSnapshot(count int, trigger string) (news, summary) {
	r.t.Helper()
	line := r.await("snapshot", count)
	if line.Trigger != trigger {
		r.t.Fatalf("want the trigger %s in %+v", trigger, line)
	}
	text, err := os.ReadFile(line.Summary)
	must(r.t, err)
	var answer summary
	must(r.t, json.Unmarshal(text, &answer))
	return line, answer
}

func (r *recorder) signal(signal syscall.Signal) { must(r.t, r.command.Process.Signal(signal)) }

// stopWith expects a clean exit, and that many snapshots with their summaries and nothing else.
func (r *recorder) stopWith(snapshots int) {
	r.t.Helper()
	r.signal(syscall.SIGINT)
	<-r.ended
	must(r.t, r.command.Wait())
	files, err := os.ReadDir(r.folder)
	must(r.t, err)
	if len(files) != 2*snapshots {
		r.t.Errorf("want %d snapshots, but there are the files %v", snapshots, files)
	}
}

func expectOpensInGo(t *testing.T, goVersion, path string) {
	t.Helper()
	if output, err := rig.GoCommand(rig.Toolchain(t, goVersion), "tool", "trace", "-pprof=sched", path).CombinedOutput(); err != nil || strings.Contains(string(output), "rror") {
		t.Errorf("go tool trace on %s: %v\n%.500s", path, err, output)
	}
}
