package live

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

type diffReport struct {
	Endpoints []struct {
		Name, Verdict string
		Before        time.Duration `json:"p99_before_ns"`
		After         time.Duration `json:"p99_after_ns"`
		Causes        []struct{ Kind, Function string }
	}
	Functions []struct{ Function string }
}

// A diffedService is one runtime's healthy service, and the query that makes a request of it slow.
type diffedService struct {
	runtime, regression, function string
	start                         func(t *testing.T) (s *rig.Service, target string)
}

var diffedServices = []diffedService{
	{"go", "stall=250ms", "main.awaitLedger", func(t *testing.T) (*rig.Service, string) {
		s := rig.StartIncidentService(t, rig.NewestGo)
		return s, s.DebugURL
	}},
	{"dotnet", "stall=250", "Incident.Program.AwaitLedgerAsync", func(t *testing.T) (*rig.Service, string) {
		s := startDotnetIncident(t, "dotnet-8", "dotnet")
		for range 2000 {
			s.Provoke("")
		}
		return s, s.PID()
	}},
}

func recordUnderLoad(t *testing.T, s *rig.Service, target string, perSecond, seconds int, query string) string {
	t.Helper()
	defer s.ProvokeAt(t, perSecond, 12, query)()
	path := filepath.Join(t.TempDir(), "run")
	rig.Longpole(t, "latency", target, "--duration", fmt.Sprint(seconds, "s"), "--max-overhead", "100%", "--save", path).ExpectExit(0)
	return path
}

func diff(t *testing.T, before, after string, flags ...string) (answer diffReport, exitCode int) {
	t.Helper()
	r := rig.Longpole(t, append([]string{"diff", before, after, "--json", "--fail-over", "20%"}, flags...)...)
	if err := json.Unmarshal([]byte(r.Stdout.String()), &answer); err != nil {
		t.Fatalf("%v in the output of %v", err, r)
	}
	return answer, r.Command.ProcessState.ExitCode()
}

func TestDiffNamesAPlantedRegression(t *testing.T) {
	for _, each := range diffedServices {
		t.Run(each.runtime, func(t *testing.T) {
			s, target := each.start(t)
			before := recordUnderLoad(t, s, target, 200, 3, "")
			answer, exitCode := diff(t, before, recordUnderLoad(t, s, target, 120, 4, each.regression))
			if first := answer.Endpoints[0]; exitCode != 3 || len(first.Causes) == 0 || first.Causes[0].Function != each.function {
				t.Errorf("want exit status 3 and %s first, got %d and %+v", each.function, exitCode, answer)
			}
		})
	}
}

func TestDiffNamesTheDotnetMethodThatComputesMore(t *testing.T) {
	s, target := diffedServices[1].start(t)
	before := recordUnderLoad(t, s, target, 200, 2, "")
	answer, exitCode := diff(t, before, recordUnderLoad(t, s, target, 100, 3, "spin=60"), "--type", "cpu")
	if exitCode != 3 || len(answer.Functions) == 0 || answer.Functions[0].Function != "Incident.Program.Reprice" {
		t.Errorf("want exit status 3 and Reprice first, got %d and %+v", exitCode, answer)
	}
}

// Each pair is of two processes, at different rates and for different lengths.
func TestAccuracyOfDiffOnUnchangedRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a quiet machine; make accuracy runs it")
	}
	for _, each := range diffedServices {
		t.Run(each.runtime, func(t *testing.T) {
			var before string
			for run := 0; run <= 10; run++ {
				s, target := each.start(t)
				after := recordUnderLoad(t, s, target, 150+50*(run%3), 3+run%2, "")
				s.Kill()
				if before != "" {
					answer, exitCode := diff(t, before, after)
					t.Logf("exit status %d: %+v", exitCode, answer.Endpoints[0])
					if exitCode != 0 {
						t.Errorf("pair %d failed the gate", run)
					}
				}
				before = after
			}
		})
	}
}
