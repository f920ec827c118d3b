package live

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

func startHoarder(t *testing.T, fault, state string, environment ...string) *rig.Service {
	t.Helper()
	command := exec.Command(rig.BuildProgram(t, "go-1.26", "tests/workloads/go/hoarder"), fault, state)
	command.Env = append(os.Environ(), environment...)
	return rig.StartSpeaking(t, command)
}

func footprintOf(t *testing.T, arguments ...string) (answer rig.Footprint) {
	t.Helper()
	rig.Longpole(t, append([]string{"memory", "--json"}, arguments...)...).Decode(&answer)
	return answer
}

func TestAccuracyOfMemoryFindings(t *testing.T) {
	if testing.Short() {
		t.Skip("make accuracy runs this")
	}
	picked := regexp.MustCompile(os.Getenv("LONGPOLE_CASES"))
	for _, each := range []struct{ fault, basis, function string }{
		{"cache", "heap_growth", "main.rememberQuote"}, {"event", "heap_growth", "main.openBasket"},
		{"channel", "heap_growth", "main.queueAudit"}, {"goroutines", "goroutines", "main.awaitCourier"},
		{"bodies", "goroutines", "main.fetchRates"}, {"stacks", "goroutines", "main.planRoute"},
		{"native", "native", ""}, {"finalizer", "finalizers", "main.releasePrinter"},
		{"limit", "limit", "main.loadCatalog"}, {"large-objects", "churn", "main.renderInvoice"},
		{"spike", "spike", "main.buildExport"},
	} {
		for _, state := range []string{"planted", "removed"} {
			name := fmt.Sprintf("footprint-%s.go-1.26.%s", each.fault, state)
			if !picked.MatchString(name) {
				continue
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				limit := "GOMEMLIMIT=4GiB"
				if each.fault == "limit" && state == "planted" {
					limit = "GOMEMLIMIT=115MiB"
				}
				s := startHoarder(t, each.fault, state, limit)
				time.Sleep(2 * time.Second)
				if each.fault == "spike" {
					time.AfterFunc(4*time.Second, s.Nudge)
				}
				if answer := footprintOf(t, s.PID()); state == "planted" {
					answer.ExpectFinding(t, each.basis, each.function)
				} else {
					answer.ExpectFinding(t, "steady", "main.renderPage")
				}
			})
		}
	}
}

func TestMemoryNamesLeakedGoroutinesAndTheirCreatorLiveAndSaved(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "heap.pprof")
	s := startHoarder(t, "goroutines", "planted")
	for _, answer := range []rig.Footprint{footprintOf(t, s.DebugURL, "--duration", "4s", "--save", saved), footprintOf(t, saved)} {
		answer.ExpectFinding(t, "goroutines", "main.awaitCourier")
		if first := answer.Goroutines[0]; first.CreatedBy != "main.askCourier" || first.WaitOn != "channel" || answer.Process.RSS == 0 {
			t.Errorf("want the creator, the wait and the RSS in %+v", answer)
		}
	}
}

func TestMemoryPartsAddUpToTheRSS(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, "go-1.26", "-live", "256", "-rate", "0", "-touch")
	footprintOf(t, s.PID(), "--duration", "500ms", "--max-wait", "1ms").ExpectRSSOf(t, s.PID())
}

func TestAccuracyOfProvedGoroutineLeaks(t *testing.T) {
	if testing.Short() {
		t.Skip("make accuracy runs this, since it compiles the runtime again")
	}
	binary := filepath.Join(t.TempDir(), "hoarder")
	build := rig.GoCommand(rig.Toolchain(t, "go-1.26"), "build", "-o", binary, "./tests/workloads/go/hoarder")
	build.Env = append(build.Env, "GOEXPERIMENT=goroutineleakprofile")
	must(t, build.Run())
	s := rig.StartSpeaking(t, exec.Command(binary, "goroutines", "planted"))
	if answer := footprintOf(t, s.PID(), "--duration", "2s", "--force-gc"); answer.Goroutines[0].Leaked < 100 {
		t.Errorf("want them proved leaked in %+v", answer)
	}
}

func TestRecorderExplainsNativeGrowthBeforeTheLimitIsReached(t *testing.T) {
	t.Parallel()
	group := rig.NewCgroup(t, "memory")
	group.Set("memory.limit_in_bytes", "400M")
	s := startHoarder(t, "native", "planted")
	group.Add(s.Process)
	r := startRecorder(t, s.PID(), "--rss-over", "16%", "--listen", "127.0.0.1:0")
	snapshot, _ := r.awaitSnapshot(1, "rss")
	text, err := os.ReadFile(snapshot.Summary)
	must(t, err)
	var summary rig.Footprint
	must(t, json.Unmarshal(text, &summary))
	summary.ExpectFinding(t, "native", "")
	if again := footprintOf(t, snapshot.Path); again.Finding.Text != summary.Finding.Text || again.Process.Limit != 400<<20 ||
		!strings.Contains(again.Finding.Text, "reaches its limit") {
		t.Errorf("the summary has %+v, and the snapshot gives %+v", summary.Finding, again)
	}
	r.awaitMetric(`memory_finding{.*basis="native"`, 1)
	r.awaitMetric(`memory_bytes{.*part="native"`, 30e6)
}
