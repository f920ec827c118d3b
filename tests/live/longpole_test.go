package live

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func longpoleBinary() string { return pathFromEnv("LONGPOLE_BIN", "build/longpole") }

// run is one invocation of longpole.
type run struct {
	t              *testing.T
	command        *exec.Cmd
	cacheDir       string
	stdout, stderr strings.Builder
}

func startLongpole(t *testing.T, arguments ...string) *run {
	t.Helper()
	return startRun(t, exec.Command(longpoleBinary(), arguments...))
}

// startRun gives each run an empty cache folder, and never the user's.
func startRun(t *testing.T, command *exec.Cmd) *run {
	t.Helper()
	r := &run{t: t, command: command, cacheDir: t.TempDir()}
	r.command.Env = append(os.Environ(), "XDG_CACHE_HOME="+r.cacheDir)
	r.command.Stdout, r.command.Stderr = &r.stdout, &r.stderr
	startProcess(t, r.command)
	return r
}

func longpole(t *testing.T, arguments ...string) *run {
	t.Helper()
	return startLongpole(t, arguments...).wait()
}

func (r *run) signal(signal os.Signal) {
	r.t.Helper()
	must(r.t, r.command.Process.Signal(signal))
}

func (r *run) wait() *run {
	r.t.Helper()
	watchdog := time.AfterFunc(patience, func() { r.command.Process.Kill() })
	r.command.Wait()
	if !watchdog.Stop() {
		r.t.Fatalf("hung: %v", r)
	}
	return r
}

func (r *run) String() string {
	return fmt.Sprintf("longpole %s\n%v\nstderr: %s\nstdout: %.3000s",
		strings.Join(r.command.Args[1:], " "), r.command.ProcessState, &r.stderr, &r.stdout)
}

func (r *run) expectExit(code int) *run {
	r.t.Helper()
	if r.command.ProcessState.ExitCode() != code {
		r.t.Fatalf("want exit status %d from %v", code, r)
	}
	return r
}

// expectStderr ignores case.
func (r *run) expectStderr(phrases ...string) *run {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.ToLower(r.stderr.String()), strings.ToLower(phrase)) {
			r.t.Errorf("want %q on stderr from %v", phrase, r)
		}
	}
	return r
}

// expectRefusal checks that there is no answer, and what is said in its place.
func (r *run) expectRefusal(phrases ...string) {
	r.t.Helper()
	r.expectExit(1).expectStderr(phrases...)
	if r.stdout.Len() > 0 {
		r.t.Errorf("want nothing on stdout from %v", r)
	}
}

func (r *run) decode(into any) {
	r.t.Helper()
	r.expectExit(0)
	if err := json.Unmarshal([]byte(r.stdout.String()), into); err != nil {
		r.t.Fatalf("%v in the output of %v", err, r)
	}
}

func (r *run) report() (answer report) {
	r.t.Helper()
	r.decode(&answer)
	if answer.SchemaVersion != 1 || answer.Runtime != "go" || len(answer.Endpoints) == 0 {
		r.t.Fatalf("want schema 1, runtime go and an endpoint from %v", r)
	}
	return answer
}

// explain runs `longpole latency --json`.
func explain(t *testing.T, source string, flags ...string) report {
	t.Helper()
	return longpole(t, append([]string{"latency", source, "--json"}, flags...)...).report()
}
