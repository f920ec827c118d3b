package dotnet

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

func startHoarder(t *testing.T, on platform, fault, state string, environment ...string) *target {
	t.Helper()
	if on.runtime == "dotnet-10" {
		environment = append(environment, "DOTNET_ROLL_FORWARD=LatestMajor")
	}
	return start(t, append(environment, "DOTNET_gcServer=0", "DOTNET_GCgen0size=1000000"), toolchain(t, on.runtime),
		build(t, "tests/workloads/dotnet/hoarder"), fault, state)
}

func (r *run) footprint() (answer rig.Footprint) {
	r.t.Helper()
	r.answer()
	must(r.t, json.Unmarshal([]byte(r.text()), &answer))
	return answer
}

func footprintOf(t *testing.T, arguments ...string) rig.Footprint {
	t.Helper()
	return launch(t, append([]string{"memory", "--json"}, arguments...)...).footprint()
}

type footprintCase struct{ fault, basis, function, holder string }

var footprintCases = []footprintCase{
	{"cache", "heap_growth", "", "static ByOrder"}, {"event", "heap_growth", "", "Hoarder.PriceFeed"},
	{"channel", "heap_growth", "", "Hoarder.AuditQueue"}, {"stacks", "native", "Hoarder.Couriers.Dispatch", ""},
	{"native", "native", "", ""}, {"assemblies", "native", "Hoarder.Manifests.Write", ""},
	{"finalizer", "finalizers", "Hoarder.Receipt.Finalize", ""}, {"limit", "limit", "", "Hoarder.Catalog"},
	{"large-objects", "churn", "Hoarder.Checkout.RenderInvoice", ""}, {"spike", "spike", "Hoarder.Ledger.BuildExport", ""},
}

func (c footprintCase) check(t *testing.T, on platform, state string) {
	limit := "DOTNET_GCHeapHardLimit=0x80000000"
	if c.fault == "limit" && state == "planted" {
		limit = "DOTNET_GCHeapHardLimit=0x7800000"
	}
	p := startHoarder(t, on, c.fault, state, limit)
	time.Sleep(5 * time.Second)
	if c.fault == "spike" {
		time.AfterFunc(4*time.Second, func() { _, _ = fmt.Fprintln(p.input) })
	}
	answer := footprintOf(t, p.pid)
	if state == "removed" {
		if basis := answer.Finding.Basis; basis != "steady" && basis != "unknown" {
			t.Errorf("want no fault, got %+v", answer.Finding)
		}
		t.Log(answer.Finding.Basis)
		return
	}
	answer.ExpectFinding(t, c.basis, c.function)
	if c.holder == "" {
		return
	}
	if !strings.HasSuffix(answer.Finding.Next, "longpole memory "+p.pid+" --holders") {
		t.Errorf("want --holders as the next step in %+v", answer.Finding)
	}
	footprintOf(t, p.pid, "--holders", "--duration", "1s").ExpectFinding(t, "holder", c.holder)
}

func TestAccuracyOfMemoryFindings(t *testing.T) {
	if testing.Short() {
		t.Skip("make accuracy runs this")
	}
	picked := regexp.MustCompile(os.Getenv("LONGPOLE_CASES"))
	for _, each := range footprintCases {
		for _, on := range []platform{workstation8, workstation10} {
			for _, state := range []string{"planted", "removed"} {
				if name := fmt.Sprintf("footprint-%s.%s.%s", each.fault, on, state); picked.MatchString(name) {
					t.Run(name, func(t *testing.T) {
						t.Parallel()
						each.check(t, on, state)
					})
				}
			}
		}
	}
}

func TestHoldersAreNamedLiveAndSavedAfterThePauseIsStated(t *testing.T) {
	t.Parallel()
	p := startHoarder(t, workstation10, "crowd", "500000")
	launch(t, "memory", p.pid, "--holders", "--duration", "100ms", "--max-pause", "1ms").refuses("would pause", "--max-pause")

	saved := filepath.Join(t.TempDir(), "heap.nettrace")
	live := launch(t, "memory", "--json", p.pid, "--holders", "--duration", "100ms", "--max-pause", "1m", "--save", saved)
	for _, answer := range []rig.Footprint{live.footprint(), footprintOf(t, saved)} {
		if first := answer.Holders[0]; first.Name != "static last (Visit)" || first.Objects != 500_000 {
			t.Errorf("want the whole chain under its field, got %+v", first)
		}
	}
	if !strings.Contains(live.errors.String(), "pauses the service for about") || p.sessions() != 0 {
		t.Errorf("want the pause stated and no session left, got %d and: %s", p.sessions(), &live.errors)
	}
}

func TestGcdumpGivesTheCountsOfItsOwnTool(t *testing.T) {
	t.Parallel()
	p := startHoarder(t, workstation8, "event", "planted")
	dump := filepath.Join(t.TempDir(), "heap.gcdump")
	gcdump := func(arguments ...string) string {
		tool := launchCommand(t, append([]string{toolchain(t, "dotnet-8"), toolchain(t, "dotnet-gcdump")}, arguments...)...)
		if tool.exitCode() != 0 {
			t.Fatalf("dotnet-gcdump failed: %s %s", tool.text(), &tool.errors)
		}
		return strings.ReplaceAll(tool.text(), ",", "")
	}
	gcdump("collect", "--diagnostic-port", p.socket()+",connect", "--output", dump)
	listed := gcdump("report", dump)
	figure := func(pattern string) int {
		number, err := strconv.Atoi(regexp.MustCompile(pattern).FindStringSubmatch(listed)[1])
		must(t, err)
		return number
	}

	answer := footprintOf(t, dump)
	answer.ExpectFinding(t, "holder", "Hoarder.PriceFeed")
	// Its count of objects includes the roots.
	if graph := answer.Graph; graph.Bytes != figure(`(\d+) +GC Heap bytes`) || graph.Objects+graph.Roots != figure(`(\d+) +GC Heap objects`) {
		t.Errorf("got %d bytes in %d objects and %d roots, against: %.100s", graph.Bytes, graph.Objects, graph.Roots, listed)
	}
	for _, each := range answer.Graph.Types {
		if each.Name == "Hoarder.Basket" && each.Objects == figure(`(\d+) +Hoarder.Basket `) {
			return
		}
	}
	t.Error("the count of baskets differs")
}
