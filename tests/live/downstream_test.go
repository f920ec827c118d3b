package live

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// The cases that are replayed, with the requests a second that they were recorded at. Their ids are logged.
var recordedRates = map[string]int{"two-hops": 500, "grpc": 100, "replicas": 100, "proxy": 200, "there-and-back": 100}

func recordingOf(name string, service int) string {
	return rig.RecordingPath("downstream", false, fmt.Sprint(name, ".", service, ".trace"))
}

func TestMakeRecordingsDownstream(t *testing.T) {
	rig.SkipUnlessRecording(t)
	for name, rate := range recordedRates {
		if !regexp.MustCompile(os.Getenv("LONGPOLE_CASES")).MatchString(name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			f := downstreamCaseNamed(name).run(t, &fleet{seed: 1, isPlanted: true, rate: rate, goFlags: []string{"-log-ids"}})
			length := 3 * time.Second
			if rate >= 500 {
				length /= 2
			}
			_, files := f.capture(length)
			for service, file := range files {
				rig.StoreRecording(t, file, recordingOf(name, service))
			}
		})
	}
}

func explainTogether(t *testing.T, files []string) rig.Report {
	t.Helper()
	var flags []string
	for _, file := range files[1:] {
		flags = append(flags, "--downstream", file)
	}
	return rig.Explain(t, files[0], flags...)
}

func TestReplayDownstream(t *testing.T) {
	// The number of the service that the cause lies in. The decoy is 1. The other causes lie in no callee.
	culprits := map[string]int{"two-hops": 2, "grpc": 2, "replicas": 3}
	for name := range recordedRates {
		t.Run(name, func(t *testing.T) {
			files, err := filepath.Glob(strings.Replace(recordingOf(name, 0), ".0.", ".?.", 1))
			must(t, err)
			culprit := ""
			if number, known := culprits[name]; known {
				culprit = recordingOf(name, number)
			}
			answer := explainTogether(t, files)
			run := downstreamCaseNamed(name).judge(answer, culprit, 1)
			if run.Miss() != "" || run.Share() < 0.8 || len(answer.Downstream.Missing) > 0 {
				t.Errorf("%s; the share is %.2f, and %v are missing", run.Miss(), run.Share(), answer.Downstream.Missing)
			}
			for _, file := range files {
				rig.ExpectNoLocalPath(t, file)
			}
			// A gRPC call has no id in its path.
			if name != "grpc" {
				if counts := checkMatches(t, files...); 4*counts.Followed < 3*counts.Calls {
					t.Errorf("want three quarters of the calls followed: %+v", counts)
				}
			}
		})
	}
}

func TestAClockThatIsAMinuteAheadChangesNothing(t *testing.T) {
	var files []string
	for service := range 4 {
		files = append(files, filepath.Join(t.TempDir(), fmt.Sprint(service, ".trace")))
		must(t, os.WriteFile(files[service], rig.Decompressed(t, recordingOf("two-hops", service)), 0o600))
	}
	before := explainTogether(t, files)
	rig.ShiftClocks(t, files[3], time.Minute)
	after := explainTogether(t, files)
	if string(after.Busiest().Raw) != string(before.Busiest().Raw) || after.Downstream.MatchedShare != before.Downstream.MatchedShare || len(after.Warnings) > 0 {
		t.Errorf("it was %q, and is %q, with the warnings %v", before.Finding.Text, after.Finding.Text, after.Warnings)
	}
	if offset := after.Downstream.Services[2].ClockOffset; (offset - time.Minute).Abs() > time.Millisecond {
		t.Errorf("want the middle service's clock a minute ahead, got %v", offset)
	}
}

// A busy machine can change the rank, so this asks only that the planted cause is reached.
func expectReached(t *testing.T, answer rig.Report, c downstreamCase, service string) {
	t.Helper()
	var found struct {
		Causes  []rig.Cause
		Slowest []struct{ Parts []rig.Cause }
	}
	must(t, json.Unmarshal(checkoutIn(answer).Raw, &found))
	for _, request := range found.Slowest {
		found.Causes = append(found.Causes, request.Parts...)
	}
	if !slices.ContainsFunc(found.Causes, func(each rig.Cause) bool { return each.Function == c.planted.Function && each.Service == service }) {
		t.Errorf("want %s in %s among %v; the finding is %q, and the warnings are %v", c.planted.Function, service, found.Causes, answer.Finding.Text, answer.Warnings)
	}
}

func TestCallsAreFollowedBetweenRuntimes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"go-to-dotnet", "grpc-dotnet-to-go"} {
		t.Run(name, func(t *testing.T) {
			c := downstreamCaseNamed(name)
			f := c.run(t, &fleet{seed: 1, isPlanted: true, rate: 50})
			answer, files := f.capture(3 * time.Second)
			expectReached(t, answer, c, f.culpritSource())
			expectReached(t, rig.Explain(t, files[0]), c, f.culpritSource())
		})
	}
}

func TestDownstreamThatIsUnreachableUncalledOrRepeated(t *testing.T) {
	t.Parallel()
	c := downstreamCaseNamed("one-hop")
	f := c.run(t, &fleet{seed: 1, isPlanted: true, rate: 100})
	gone, idle := rig.ReserveAddress(t), f.startGo()
	f.sendOthers(idle.URL+"/export", 20)
	arguments := append(f.arguments(), "--duration", "2s", "--json")
	for _, source := range []string{"user:hunter2@" + gone, idle.source(), f.culprit.PID(), f.front.DebugURL + "/debug/pprof/"} {
		arguments = append(arguments, "--downstream", source)
	}
	run := rig.Longpole(t, append([]string{"latency"}, arguments...)...)
	answer := run.Report()
	expectReached(t, answer, c, f.culpritSource())
	for code, source := range map[string]string{"downstream_unreachable": gone, "downstream_not_called": idle.source(), "downstream_repeated": f.culprit.PID() + "; " + f.front.DebugURL} {
		if !slices.ContainsFunc(answer.Warnings, func(w rig.Warning) bool { return w.Code == code && strings.Contains(w.Message, source) }) {
			t.Errorf("want %s to name %s in %v", code, source, answer.Warnings)
		}
	}
	if strings.Contains(run.Stdout.String()+run.Stderr.String(), "hunter2") {
		t.Errorf("the password is in %v", run)
	}
	// With no --save, the cache has them all.
	cached, err := filepath.Glob(filepath.Join(run.CacheDir, "longpole", "capture-*[0-9].trace"))
	must(t, err)
	expectReached(t, rig.Explain(t, cached[0]), c, f.culpritSource())
}

func TestRequestsThatAreStuckInACalleeLeadToItsHolder(t *testing.T) {
	t.Parallel()
	f := &fleet{t: t, rate: 20}
	callee := f.startGo("-deadlocked")
	f.goFront(f.addDecoy(), f.addCallee(callee, "/tax"))
	f.load(5)
	answer, _ := f.capture(4 * time.Second)
	callee.Kill()
	if found := answer.Finding; found.Basis != "unfinished" || found.Function != "main.migrateRates" || found.Service != callee.source() {
		t.Errorf("got %+v", found)
	}
}

func TestRecorderSavesTheCalleesOfASlowRequest(t *testing.T) {
	t.Parallel()
	f := downstreamCaseNamed("two-hops").run(t, &fleet{seed: 1, rate: 50})
	config := filepath.Join(t.TempDir(), "longpole.toml")
	const targets = `
		target = [
		  {name = "decoy", url = "%s"},
		  {name = "tax", url = "%s", downstream = "front"},
		  {name = "quotes", url = "%s", downstream = ["tax"]},
		  {name = "gone", url = "%s"},
		  {name = "front", url = "%s", downstream = ["quotes", "gone"], slower_than = "700ms"},
		]`
	must(t, os.WriteFile(config, fmt.Appendf(nil, targets, f.callees[0].source(), f.callees[1].source(), f.callees[2].source(), rig.ReserveAddress(t), f.front.source()), 0o600))
	r := startRecorder(t, "--config", config)
	r.await("recording", 4)
	f.get(f.newClient(), f.culprit.URL+"/refresh", 0)

	line, said := r.awaitSnapshot(3, "latency")
	if line.Target != "front" || said.Cause.Function != "main.refreshRates" || said.Cause.Service != "tax" {
		t.Errorf("want the front's summary to name the callee's function, got %+v", said.Answer)
	}
	for number, target := range []string{"quotes", "tax"} {
		if callee, _ := r.awaitSnapshot(number+1, "upstream"); callee.Target != target {
			t.Errorf("want %s saved with the front, got %+v", target, callee)
		}
	}
	r.stopWith(3)
	if len(r.all("downstream_unreachable")) == 0 {
		t.Error("want a warning of the target that is gone")
	}
	for _, source := range []string{line.Path, r.folder} {
		answer := rig.Explain(t, source)
		expectReached(t, answer, downstreamCaseNamed("two-hops"), "tax")
	}
}
