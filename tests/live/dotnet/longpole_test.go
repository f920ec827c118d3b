package dotnet

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

type frame struct{ Function string }

type row struct {
	Function, Reason string
	Stack            []frame
	Types            []string
	Count, Samples   int
	Bytes, Share     float64
	ConfirmedBytes   float64 `json:"confirmed_bytes"`
}

// A report is the output of `memory --json`, or any line of `watch --json` or `info --json`.
type report struct {
	Type, Time, Reason string
	Generation         int
	Background         bool
	HeapBytes          float64 `json:"heap_bytes"`
	PauseNs            float64 `json:"pause_ns"`
	Stack              []frame

	Collections           int
	AllocatedBytes        float64 `json:"allocated_bytes"`
	DurationNs            float64 `json:"duration_ns"`
	Growth                float64 `json:"heap_growth_bytes_per_s"`
	ResolvedFrames        float64 `json:"resolved_frames"`
	EventsLost            int     `json:"events_lost"`
	EventsTotal           int     `json:"events_total"`
	Triggers              []row   `json:"gc_triggers"`
	Allocations, Retained []row
	Jump                  *struct {
		SinceNs int64 `json:"since_ns"`
		UntilNs int64 `json:"until_ns"`
	} `json:"heap_jump"`
	Warnings []struct{ Code, Message string }
}

func (r report) warns(code string) bool {
	return slices.ContainsFunc(r.Warnings, func(w struct{ Code, Message string }) bool { return w.Code == code })
}

func find(rows []row, function string) row {
	if at := slices.IndexFunc(rows, func(r row) bool { return r.Function == function }); at >= 0 {
		return rows[at]
	}
	return row{}
}

func wantFirst(t *testing.T, list string, rows []row, function string) row {
	t.Helper()
	if len(rows) == 0 || rows[0].Function != function {
		t.Fatalf("want %s first in %s, got %+v", function, list, rows[:min(len(rows), 3)])
	}
	return rows[0]
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s is %.4g, want %.4g within %.2g", what, got, want, tolerance)
	}
}

func wantWarning(t *testing.T, r report, code string) {
	t.Helper()
	if !r.warns(code) {
		t.Errorf("want the warning %s, got %+v", code, r.Warnings)
	}
}

func wantNamed(t *testing.T, r report) {
	t.Helper()
	if r.ResolvedFrames < 0.99 {
		t.Errorf("only %.1f%% of frames are named: %+v", 100*r.ResolvedFrames, r.Warnings)
	}
}

// A run is longpole in the background.
type run struct {
	t       *testing.T
	command *exec.Cmd
	errors  bytes.Buffer
	lock    sync.Mutex
	output  bytes.Buffer
}

func (r *run) Write(data []byte) (int, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.output.Write(data)
}

func (r *run) text() string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.output.String()
}

func launch(t *testing.T, arguments ...string) *run {
	t.Helper()
	return launchCommand(t, append([]string{rig.LongpoleBinary()}, arguments...)...)
}

func launchCommand(t *testing.T, arguments ...string) *run {
	t.Helper()
	deadline, cancel := context.WithTimeout(context.Background(), 3*patience)
	t.Cleanup(cancel)
	r := &run{t: t, command: exec.CommandContext(deadline, arguments[0], arguments[1:]...)}
	r.command.Stdout, r.command.Stderr = r, &r.errors
	r.command.WaitDelay = time.Second
	must(t, r.command.Start())
	return r
}

func (r *run) signal(signal os.Signal) { must(r.t, r.command.Process.Signal(signal)) }

func (r *run) collections() int { return strings.Count(r.text(), `"type":"gc"`) }

// await returns once a watch has printed this many more collections.
func (r *run) await(collections int) {
	r.t.Helper()
	wanted := r.collections() + collections
	waitUntil(r.t, "the watch has printed enough collections", func() bool { return r.collections() >= wanted })
}

func (r *run) exitCode() int {
	_ = r.command.Wait()
	return r.command.ProcessState.ExitCode()
}

// lines waits for success, and parses each line.
func (r *run) lines() (lines []report) {
	r.t.Helper()
	if code := r.exitCode(); code != 0 {
		r.t.Fatalf("%v exited with %d: %s", r.command.Args, code, &r.errors)
	}
	for _, line := range strings.Split(strings.TrimSpace(r.text()), "\n") {
		var parsed report
		must(r.t, json.Unmarshal([]byte(line), &parsed))
		lines = append(lines, parsed)
	}
	return lines
}

func (r *run) answer() report {
	r.t.Helper()
	lines := r.lines()
	return lines[len(lines)-1]
}

func (r *run) interrupt() report {
	r.t.Helper()
	r.signal(os.Interrupt)
	return r.answer()
}

// refuses waits for exit code 1, with each of the words in the message.
func (r *run) refuses(words ...string) {
	r.t.Helper()
	if code := r.exitCode(); code != 1 {
		r.t.Errorf("exit code %d, want 1", code)
	}
	for _, word := range words {
		if !strings.Contains(r.errors.String(), word) {
			r.t.Errorf("the message lacks %q: %s", word, &r.errors)
		}
	}
}

func watch(t *testing.T, arguments ...string) *run {
	t.Helper()
	return launch(t, append([]string{"watch", "--json"}, arguments...)...)
}

func memory(t *testing.T, arguments ...string) report {
	t.Helper()
	return launch(t, append([]string{"memory", "--json"}, arguments...)...).answer()
}
