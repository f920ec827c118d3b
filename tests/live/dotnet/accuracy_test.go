package dotnet

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A plantedCase checks longpole's answer for a program whose faults are known.
type plantedCase struct {
	name  string
	check func(*testing.T, platform)
}

var plantedCases = []plantedCase{
	{"mix-triggers", checkMixFromTriggers},
	{"mix-sampled", checkMixFromSamples},
	{"shuffled", func(t *testing.T, on platform) { checkMixThatMisleadsTriggers(t, on, "shuffled") }},
	{"rhythm", func(t *testing.T, on platform) { checkMixThatMisleadsTriggers(t, on, "rhythm") }},
	{"skew", checkSkew},
	{"large", checkLargeBuffers},
	{"async", checkAsync},
	{"late", checkCodeFirstRunAfterAttach},
	{"dynamic", checkDynamicMethods},
	{"induced", checkInduced},
	{"leak", checkLeak},
	{"leak-background", checkLeakUnderBackgroundCollections},
	{"no-leak", checkNoLeak},
	{"spike", checkSpike},
	{"takeover", checkTakeover},
}

// TestAccuracy runs every case on every platform.
func TestAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("make accuracy runs this")
	}
	picked := regexp.MustCompile(os.Getenv("LONGPOLE_CASES"))
	for _, planted := range plantedCases {
		for _, on := range platforms {
			if name := planted.name + "." + on.String(); picked.MatchString(name) {
				t.Run(name, func(t *testing.T) { planted.check(t, on) })
			}
		}
	}
	if picked.MatchString("powershell") {
		t.Run("powershell", checkPowerShell)
	}
}

// TestEachCaseOnce takes the platforms in turn.
func TestEachCaseOnce(t *testing.T) {
	for i, planted := range plantedCases {
		on := platforms[i%len(platforms)]
		t.Run(planted.name+"."+on.String(), func(t *testing.T) {
			t.Parallel()
			planted.check(t, on)
		})
	}
}

func wantMix(t *testing.T, rows []row, tolerance float64) {
	t.Helper()
	shares := []float64{find(rows, "Planted.Mix.Seventy").Share, find(rows, "Planted.Mix.TwentyFive").Share,
		find(rows, "Planted.Mix.Five").Share}
	t.Logf("shares %.3f", shares)
	for i, want := range []float64{0.70, 0.25, 0.05} {
		wantNear(t, "a share", shares[i], want, tolerance)
	}
}

// The watch's own lines show when it has begun, and how many bytes came before and after the change.
func checkTakeover(t *testing.T, on platform) {
	p := startPlanted(t, on, "takeover", 500, frequentCollections)
	w := watch(t, p.pid)
	w.await(100)
	p.ask("go")
	w.await(300)
	w.signal(os.Interrupt)
	lines := w.lines()
	var all, imported float64
	for _, line := range lines[:len(lines)-1] {
		all += line.AllocatedBytes
		if slices.Contains(line.Stack, frame{"Planted.Takeover.Import"}) {
			imported += line.AllocatedBytes
		}
	}
	wantNear(t, "the new code's share", find(lines[len(lines)-1].Allocations, "Planted.Takeover.Import").Share, imported/all, 0.05)
}

func checkMixFromTriggers(t *testing.T, on platform) {
	w := watch(t, startPlanted(t, on, "mix", 1500, frequentCollections).pid, "--allocations", "off")
	w.await(1000)
	answer := w.interrupt()
	wantMix(t, answer.Triggers, 0.08)
	wantNamed(t, answer)
	wantWarning(t, answer, "trigger_stacks_only")
	if len(answer.Allocations) > 0 {
		t.Error("there are samples, though sampling was off")
	}
}

// measured returns the answer of `memory`, and how fast the target really allocated and leaked meanwhile.
func measured(t *testing.T, p *target, arguments ...string) (answer report, perSecond stats) {
	t.Helper()
	before, began := p.stats(), time.Now()
	answer = memory(t, append(arguments, p.pid)...)
	after, seconds := p.stats(), time.Since(began).Seconds()
	wantNamed(t, answer)
	return answer, stats{allocated: (after.allocated - before.allocated) / seconds,
		leaked: (after.leaked - before.leaked) / seconds}
}

func (r report) rateOf(bytes float64) float64 { return bytes / r.DurationNs * 1e9 }

func checkMixFromSamples(t *testing.T, on platform) {
	answer, truth := measured(t, startPlanted(t, on, "mix", 400), "--duration", "15s")
	wantMix(t, answer.Allocations, 0.02)
	wantNear(t, "the allocation rate over the true one", answer.rateOf(answer.AllocatedBytes)/truth.allocated, 1, 0.15)
	if types := find(answer.Allocations, "Planted.Mix.TwentyFive").Types; !slices.Equal(types, []string{"System.Int32[]"}) {
		t.Errorf("the types are %v", types)
	}
}

func checkMixThatMisleadsTriggers(t *testing.T, on platform, name string) {
	answer, _ := measured(t, startPlanted(t, on, name, 400, frequentCollections), "--duration", "6s")
	tolerance := 0.04
	if name == "rhythm" && on.runtime == "dotnet-8" {
		// .NET 8 samples at fixed intervals, which a strict rhythm can bias too.
		tolerance = 0.10
	}
	wantMix(t, answer.Allocations, tolerance)
	t.Logf("the first site has %.3f of triggers", find(answer.Triggers, "Planted.Mix.Seventy").Share)
}

func checkSkew(t *testing.T, on platform) {
	answer, _ := measured(t, startPlanted(t, on, "skew", 400), "--duration", "4s")
	share := wantFirst(t, "allocations", answer.Allocations, "Planted.Skew.Buffer").Share
	t.Logf("%.3f of bytes, %.3f of triggers", share, find(answer.Triggers, "Planted.Skew.Buffer").Share)
	wantNear(t, "the buffer's share", share, 0.9, 0.04)
}

func checkLargeBuffers(t *testing.T, on platform) {
	answer, truth := measured(t, startPlanted(t, on, "large", 400), "--duration", "4s")
	wantNear(t, "the buffer's share", wantFirst(t, "allocations", answer.Allocations, "Planted.Large.Buffer").Share, 0.9, 0.04)
	if first := wantFirst(t, "triggers", answer.Triggers, "Planted.Large.Buffer"); first.Reason != "large_allocation" {
		t.Errorf("the reason is %s", first.Reason)
	}
	wantNear(t, "the allocation rate over the true one", answer.rateOf(answer.AllocatedBytes)/truth.allocated, 1, 0.35)
}

func checkAsync(t *testing.T, on platform) {
	const method = "Planted.Awaiting.Loader<System.Int32>.LoadAsync"
	answer, _ := measured(t, startPlanted(t, on, "async", 300, frequentCollections), "--duration", "2s")
	wantFirst(t, "allocations", answer.Allocations, method)
	wantFirst(t, "triggers", answer.Triggers, method)
}

func checkCodeFirstRunAfterAttach(t *testing.T, on platform) {
	// Without tiering, precompiled code is never compiled again, so only a rundown can name it.
	p := startPlanted(t, on, "late", 200, frequentCollections, "DOTNET_TieredCompilation=0")
	w := watch(t, p.pid, "--allocations", "off")
	waitUntil(t, "the first rundown is over", func() bool { return p.sessions() == 2 })
	time.Sleep(time.Second)
	p.ask("go")
	w.await(60)
	w.signal(os.Interrupt)
	lines := w.lines()
	answer := lines[len(lines)-1]
	wantFirst(t, "triggers", answer.Triggers, "Planted.Late.Encode")
	wantNamed(t, answer)
	if !slices.ContainsFunc(lines, func(line report) bool {
		return len(line.Stack) > 0 && strings.HasPrefix(line.Stack[0].Function, "System.")
	}) {
		t.Error("no line names a precompiled method")
	}
}

func checkDynamicMethods(t *testing.T, on platform) {
	saved := filepath.Join(t.TempDir(), "dynamic.nettrace")
	live, _ := measured(t, startPlanted(t, on, "dynamic", 400, frequentCollections),
		"--duration", "4s", "--allocations", "on", "--save", saved)
	for _, answer := range []report{live, memory(t, saved)} {
		wantNear(t, "Hot's share", wantFirst(t, "allocations", answer.Allocations, "Hot").Share, 0.8, 0.03)
		wantFirst(t, "triggers", answer.Triggers, "Hot")
		wantNamed(t, answer)
	}
}

func checkInduced(t *testing.T, on platform) {
	answer, _ := measured(t, startPlanted(t, on, "induced", 20), "--duration", "2s")
	if first := wantFirst(t, "triggers", answer.Triggers, "Planted.Induced.Tidy"); first.Reason != "induced" {
		t.Errorf("the reason is %s", first.Reason)
	}
	wantFirst(t, "allocations", answer.Allocations, "Planted.Garbage.Churn")
}

func wantLeak(t *testing.T, answer report, truth stats) row {
	t.Helper()
	leak := wantFirst(t, "retained", answer.Retained, "Planted.Leak.Keep")
	found := answer.rateOf(leak.Bytes) / truth.leaked
	t.Logf("found %.2f of the leak, %.3f of all retained, over %d collections", found, leak.Share, answer.Collections)
	// The newest objects have not yet been through a collection.
	wantNear(t, "the part of the leak found", found, 0.85, 0.35)
	wantNear(t, "the leak's share", leak.Share, 1, 0.2)
	return leak
}

func checkLeak(t *testing.T, on platform) {
	answer, truth := measured(t, startPlanted(t, on, "leak", 400), "--leaks", "--duration", "6s")
	wantLeak(t, answer, truth)
	wantFirst(t, "allocations", answer.Allocations, "Planted.Garbage.Churn")
	wantNear(t, "the heap's growth over the leak", answer.Growth/truth.leaked, 1, 0.3)
}

func checkLeakUnderBackgroundCollections(t *testing.T, on platform) {
	saved := filepath.Join(t.TempDir(), "leak.nettrace")
	answer, truth := measured(t, startPlanted(t, on, "leak-large", 400), "--leaks", "--duration", "6s", "--save", saved)
	if leak := wantLeak(t, answer, truth); leak.ConfirmedBytes < leak.Bytes/2 {
		t.Errorf("only %.0f of %.0f bytes are confirmed", leak.ConfirmedBytes, leak.Bytes)
	}
	wantNear(t, "the leak in the saved file", find(memory(t, saved, "--leaks").Retained, "Planted.Leak.Keep").Bytes,
		answer.Retained[0].Bytes, 0)
	events := launch(t, "events", "--no-stacks", saved)
	if events.exitCode() != 0 || !strings.Contains(events.text(), "Depth=2 Reason=4 Type=1") {
		t.Error("no collection ran in the background, so the case proves nothing")
	}
}

func checkNoLeak(t *testing.T, on platform) {
	answer, _ := measured(t, startPlanted(t, on, "mix", 400, frequentCollections), "--leaks", "--duration", "3s")
	// A few samples outlive their collections by chance. The planted leak is thirty times this bound.
	if answer.Collections < 10 || (len(answer.Retained) > 0 && answer.Retained[0].Bytes > answer.AllocatedBytes/1000) {
		t.Errorf("%d collections, and retained: %+v", answer.Collections, answer.Retained)
	}
}

func checkSpike(t *testing.T, on platform) {
	log := filepath.Join(t.TempDir(), "gc.log")
	p := startPlanted(t, on, "spike", 200, frequentCollections)
	w := watch(t, p.pid, "--log", log)
	time.Sleep(5 * time.Second)
	p.ask("go")
	time.Sleep(6 * time.Second)
	wantFirst(t, "allocations", w.interrupt().Allocations, "Planted.Garbage.Churn")

	jump := memory(t, log).Jump
	if jump == nil {
		t.Fatal("the jump was not found")
	}
	during := memory(t, log, "--since", time.Duration(jump.SinceNs).String(), "--until", time.Duration(jump.UntilNs).String())
	// The collector's budget grows with what survives, so a jump may hold just two collections, and they may tie.
	if count := find(during.Triggers, "Planted.Spike.LoadReport").Count; count == 0 || count < during.Triggers[0].Count {
		t.Errorf("want no trigger ahead of Planted.Spike.LoadReport in %+v", during.Triggers)
	}
	if before := memory(t, log, "--until", "3s"); find(before.Allocations, "Planted.Spike.LoadReport").Samples > 0 {
		t.Error("the spike shows before it began")
	}
}

// A large precompiled program that keeps starting new kinds of work.
func checkPowerShell(t *testing.T) {
	const script = `'ready'; Start-Sleep 2
		$jobs = { ConvertTo-Json }, { ConvertTo-Csv }, { ConvertTo-Xml -As String }, { Format-Table | Out-String },
			{ Sort-Object Name | Group-Object Name }, { ConvertTo-Html }
		while ($true) { foreach ($job in $jobs) {
			$pipeline = [scriptblock]::Create('1..2000 | % { [pscustomobject]@{ Id = $_; Name = "n$_" } } | ' + $job)
			1..3 | % { $null = & $pipeline } } }`
	p := start(t, []string{"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"},
		toolchain(t, "powershell"), "-NoProfile", "-NonInteractive", "-Command", script)
	w := watch(t, p.pid, "--duration", "20s")
	lines := w.lines()
	answer := lines[len(lines)-1]
	frames, unnamed := 0, 0
	for _, line := range lines {
		for _, f := range line.Stack {
			frames++
			if f.Function == "(unnamed)" {
				unnamed++
			}
		}
	}
	t.Logf("named: %.4f in the ranking, %.4f in %d collections as printed", answer.ResolvedFrames,
		1-float64(unnamed)/float64(frames), answer.Collections)
	wantNamed(t, answer)
	if answer.Collections == 0 || len(answer.Allocations) < 10 {
		t.Errorf("too little was seen: %d collections, %d functions", answer.Collections, len(answer.Allocations))
	}
}
