package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func LongpoleBinary() string { return PathFromEnv("LONGPOLE_BIN", "build/longpole") }

// Run is one invocation of longpole.
type Run struct {
	T              *testing.T
	Command        *exec.Cmd
	CacheDir       string
	Stdout, Stderr strings.Builder
}

func StartLongpole(t *testing.T, arguments ...string) *Run {
	t.Helper()
	return StartRun(t, exec.Command(LongpoleBinary(), arguments...))
}

// StartRun gives each run an empty cache folder, and never the user's.
func StartRun(t *testing.T, command *exec.Cmd) *Run {
	t.Helper()
	r := &Run{T: t, Command: command, CacheDir: t.TempDir()}
	r.Command.Env = append(os.Environ(), "XDG_CACHE_HOME="+r.CacheDir)
	r.Command.Stdout, r.Command.Stderr = &r.Stdout, &r.Stderr
	StartProcess(t, r.Command)
	return r
}

func Longpole(t *testing.T, arguments ...string) *Run {
	t.Helper()
	return StartLongpole(t, arguments...).Wait()
}

func (r *Run) Signal(signal os.Signal) {
	r.T.Helper()
	Must(r.T, r.Command.Process.Signal(signal))
}

func (r *Run) Wait() *Run {
	r.T.Helper()
	watchdog := time.AfterFunc(Patience, func() { r.Command.Process.Kill() })
	r.Command.Wait()
	if !watchdog.Stop() {
		r.T.Fatalf("hung: %v", r)
	}
	return r
}

func (r *Run) String() string {
	return fmt.Sprintf("longpole %s\n%v\nstderr: %s\nstdout: %.3000s",
		strings.Join(r.Command.Args[1:], " "), r.Command.ProcessState, &r.Stderr, &r.Stdout)
}

func (r *Run) ExpectExit(code int) *Run {
	r.T.Helper()
	if r.Command.ProcessState.ExitCode() != code {
		r.T.Fatalf("want exit status %d from %v", code, r)
	}
	return r
}

// ExpectStderr ignores case.
func (r *Run) ExpectStderr(phrases ...string) *Run {
	r.T.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.ToLower(r.Stderr.String()), strings.ToLower(phrase)) {
			r.T.Errorf("want %q on stderr from %v", phrase, r)
		}
	}
	return r
}

// ExpectRefusal checks that there is no answer, and what is said in its place.
func (r *Run) ExpectRefusal(phrases ...string) {
	r.T.Helper()
	r.ExpectExit(1).ExpectStderr(phrases...)
	if r.Stdout.Len() > 0 {
		r.T.Errorf("want nothing on stdout from %v", r)
	}
}

func (r *Run) Decode(into any) {
	r.T.Helper()
	r.ExpectExit(0)
	if err := json.Unmarshal([]byte(r.Stdout.String()), into); err != nil {
		r.T.Fatalf("%v in the output of %v", err, r)
	}
}

func (r *Run) Report() (answer Report) {
	r.T.Helper()
	r.Decode(&answer)
	if answer.SchemaVersion != 1 || answer.Runtime == "" || len(answer.Endpoints) == 0 {
		r.T.Fatalf("want schema 1, a runtime and an endpoint from %v", r)
	}
	return answer
}

// Explain runs `longpole latency --json`.
func Explain(t *testing.T, source string, flags ...string) Report {
	t.Helper()
	return Longpole(t, append([]string{"latency", source, "--json"}, flags...)...).Report()
}
