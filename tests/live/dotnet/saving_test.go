package dotnet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

type traceEventView struct {
	Events, Lost, Collections, Frames, NamedFrames int
	Triggers                                       map[string]int
}

func openWithTraceEvent(t *testing.T, path string) (view traceEventView) {
	t.Helper()
	opened := launchCommand(t, toolchain(t, "dotnet-8"), build(t, "tests/tools/open_nettrace"), path)
	if opened.exitCode() != 0 {
		t.Fatalf("TraceEvent cannot open the file: %s", &opened.errors)
	}
	must(t, json.Unmarshal([]byte(opened.text()), &view))
	return view
}

func TestASavedFileGivesTheSameAnswerHereAndInTraceEvent(t *testing.T) {
	for _, on := range []platform{workstation8, server10} {
		t.Run(on.String(), func(t *testing.T) {
			t.Parallel()
			saved := filepath.Join(t.TempDir(), "saved.nettrace")
			live := memory(t, startPlanted(t, on, "mix", 400, frequentCollections).pid, "--duration", "3s", "--save", saved)
			again := memory(t, saved)
			for _, function := range []string{"Planted.Mix.Seventy", "Planted.Mix.TwentyFive"} {
				if !reflect.DeepEqual(find(live.Allocations, function), find(again.Allocations, function)) {
					t.Errorf("live: %+v\nsaved: %+v", find(live.Allocations, function), find(again.Allocations, function))
				}
			}

			ours, theirs := launch(t, "info", "--json", saved).answer(), openWithTraceEvent(t, saved)
			if theirs.Events != ours.EventsTotal || theirs.Collections != ours.Collections || theirs.Lost != 0 ||
				theirs.NamedFrames != theirs.Frames || again.Collections != live.Collections {
				t.Errorf("TraceEvent finds %+v; we find %d events and %d collections", theirs, ours.EventsTotal, ours.Collections)
			}
			// A collection can straddle either end of the recording.
			wantNear(t, "the collections of Seventy in TraceEvent", float64(theirs.Triggers["Planted.Mix.Seventy"]),
				float64(wantFirst(t, "triggers", live.Triggers, "Planted.Mix.Seventy").Count), 1)
		})
	}
}

func TestReadsWhatDotnetTraceRecords(t *testing.T) {
	t.Parallel()
	p := startPlanted(t, workstation10, "leak", 200, frequentCollections)
	recorded := filepath.Join(t.TempDir(), "theirs.nettrace")
	collect := launchCommand(t, toolchain(t, "dotnet-8"), toolchain(t, "dotnet-trace"), "collect",
		"--diagnostic-port", p.socket()+",connect", "--providers", "Microsoft-Windows-DotNETRuntime:0x400011:5", "--duration", "00:00:03", "--output", recorded)
	if collect.exitCode() != 0 {
		t.Fatalf("dotnet-trace failed: %s %s", collect.text(), &collect.errors)
	}
	answer := memory(t, recorded, "--leaks")
	wantFirst(t, "allocations", answer.Allocations, "Planted.Garbage.Churn")
	wantFirst(t, "retained", answer.Retained, "Planted.Leak.Keep")
	wantNamed(t, answer)
}

func TestTheLogRotatesAndRanksAsTheWatchDid(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	w := watch(t, startPlanted(t, server10, "mix", 200, frequentCollections).pid,
		"--log", filepath.Join(folder, "gc.log"), "--log-size", "20kB", "--log-keep", "1000")
	w.await(150)
	live, logged := w.interrupt(), memory(t, folder)
	files, err := os.ReadDir(folder)
	must(t, err)
	if len(files) < 3 || logged.Collections != live.Collections || len(logged.Warnings) > 0 {
		t.Errorf("%d files hold %d of %d collections: %+v", len(files), logged.Collections, live.Collections, logged.Warnings)
	}
	wantNear(t, "the first share in the log", logged.Allocations[0].Share, live.Allocations[0].Share, 0.001)
	wantNear(t, "the growth in the log", logged.Growth, live.Growth, 1)
}

func TestAFullDiskCostsOnlyTheLaterLines(t *testing.T) {
	t.Parallel()
	p := startPlanted(t, workstation8, "mix", 200, frequentCollections)
	log := filepath.Join(t.TempDir(), "gc.log")
	w := launchCommand(t, "sh", "-c", `ulimit -f 16; exec "$@"`, "sh", rig.LongpoleBinary(), "watch", "--json", p.pid, "--log", log)
	w.await(60)
	wantWarning(t, w.interrupt(), "log_failed")
	text, err := os.ReadFile(log)
	must(t, err)
	if logged := memory(t, log); logged.Collections < 5 || logged.warns("bad_log_lines") || !strings.HasSuffix(string(text), "\n") {
		t.Errorf("the log gives %+v", logged)
	}
}

func TestTheExampleServicesFaultsAreFound(t *testing.T) {
	t.Parallel()
	p := start(t, []string{frequentCollections}, toolchain(t, "dotnet-10"), build(t, "examples/gallery"), "--urls", "http://127.0.0.1:0")
	answer := memory(t, p.pid, "--leaks", "--duration", "8s")
	wantFirst(t, "allocations", answer.Allocations, "Gallery.Albums.RenderAsync")
	wantFirst(t, "retained", answer.Retained, "Gallery.History.Remember")
	wantNamed(t, answer)
}
