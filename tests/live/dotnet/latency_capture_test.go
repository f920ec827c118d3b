package dotnet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// traceStart reads from a trace's header when it began, on the monotonic clock that the service reads too. The
// header's time of day is cut to milliseconds, and a busy service can finish a burst of requests within one.
func traceStart(t *testing.T, file string) int64 {
	t.Helper()
	const timeOfDayBytes = 16
	_, header, _ := bytes.Cut(rig.Decompressed(t, file), []byte("Trace\x06"))
	return int64(binary.LittleEndian.Uint64(header[timeOfDayBytes:]))
}

// servedInWindows is the service's own count of the requests that it served while traced.
func (s *webService) servedInWindows(t *testing.T, answer latencyReport) (own int) {
	origin := traceStart(t, answer.File)
	for _, request := range s.takeServed() {
		for _, window := range answer.Tracing.Windows {
			if start := origin + int64(window.Start); request[0] >= start && request[1] <= start+int64(window.Duration) {
				own++
			}
		}
	}
	return own
}

// wantOwnCount compares the requests in the report with those that the service served inside its windows.
func wantOwnCount(t *testing.T, s *webService, answer latencyReport) {
	t.Helper()
	own, reported := s.servedInWindows(t, answer), 0
	for _, e := range answer.Endpoints {
		reported += e.Requests
	}
	t.Logf("%d requests in %d windows, against the service's own %d", reported, len(answer.Tracing.Windows), own)
	wantNear(t, "the count of requests", float64(reported), float64(own), 0.01*float64(own))
}

func mixedPath(number int) string {
	switch number % 4 {
	case 0:
		return fmt.Sprintf("/api/Users/user%%20%c/posts/%d", 'a'+number%26, number)
	case 1:
		return "/files/" + strings.Repeat("deep/", number%7) + "readme"
	}
	return orderPath(number)
}

var mixedRoutes = []string{"GET /api/Users/{name}/posts/{post}", "GET /files/{path}", "GET /orders/{id}"}

func TestRoutesAndCountsSurviveAnotherToolsSession(t *testing.T) {
	for _, runtime := range webRuntimes {
		t.Run(runtime, func(t *testing.T) {
			s := startWeb(t, runtime, "child-delay", "planted")
			s.startLoad(mixedPath)
			s.awaitRequests(warmUpRequests)
			ours := launchLatency(t, s.pid, "--duration", "4s", "--max-overhead", "100%")
			s.awaitTracing()
			// As it stops, it turns the routing event off for everyone.
			latency(t, s.pid, "--duration", "300ms")
			answer := ours.latency()

			if !slices.Equal(answer.names(), mixedRoutes) || !answer.warns("routes_guessed") {
				t.Errorf("want %q and a warning, got %q and %v", mixedRoutes, answer.names(), answer.Warnings)
			}
			wantOwnCount(t, s, answer)
			if again := latency(t, answer.File); !reflect.DeepEqual(again, answer) {
				t.Errorf("the saved file says\n%+v\nbut the live answer was\n%+v", again, answer)
			}
			waitUntil(t, "our sessions are gone", func() bool { return s.sessions() == 0 })
			if enabled := s.ask("sources"); enabled != "" {
				t.Errorf("these event sources are still on: %s", enabled)
			}
		})
	}
}

func TestABusyServiceIsTracedInWindows(t *testing.T) {
	for _, runtime := range webRuntimes {
		t.Run(runtime, func(t *testing.T) {
			s := startLoadedWeb(t, runtime, "child-delay")
			// It is taken to have one CPU, so it has no room to spare on any machine.
			must(t, launchCommand(t, "taskset", "--pid", "1", s.pid).command.Wait())
			s.startLoadAt(3000, orderPath)
			s.awaitRequests(1000)
			answer := latency(t, s.pid, "--duration", "4s", "--max-overhead", "5%")
			wantOwnCount(t, s, answer)
			if answer.Tracing.Throughout || answer.Tracing.Split != (runtime == "dotnet-10") {
				t.Errorf("want windows, split only on .NET 10; got %+v", answer.Tracing)
			}
			rig.ExpectPathsTile(t, answer.File)
		})
	}
}

func TestCtrlCStillExplainsRequests(t *testing.T) {
	t.Parallel()
	s := startLoadedWeb(t, "dotnet-10", "child-delay")
	capture := launchLatency(t, s.pid, "--duration", "1m")
	s.awaitTracing()
	s.awaitRequests(100)
	capture.signal(os.Interrupt)
	if answer := capture.latency(); !answer.warns("interrupted") || answer.warns("unnamed_frames") {
		t.Errorf("want named frames and a warning of the interruption, got %v", answer.Warnings)
	}
	waitUntil(t, "our sessions are gone", func() bool { return s.sessions() == 0 })
}

func TestAKilledServiceStillGivesPercentiles(t *testing.T) {
	t.Parallel()
	s := startLoadedWeb(t, "dotnet-8", "child-delay")
	capture := launchLatency(t, s.pid, "--duration", "1m")
	s.awaitTracing()
	s.awaitRequests(150)
	must(t, s.process.Signal(syscall.SIGKILL))
	answer := capture.latency()
	if !answer.warns("target_gone") || !answer.warns("unnamed_frames") || len(answer.orders(t).Causes) > 0 {
		t.Errorf("want warnings, and no cause without a name; got %+v", answer)
	}
}

func TestAProcessWithoutHTTPIsSentToMemory(t *testing.T) {
	t.Parallel()
	console := startPlanted(t, workstation8, "mix", 1)
	launchLatency(t, console.pid, "--duration", "1m").refuses("serves no HTTP", "longpole memory "+console.pid)
	idle := startWeb(t, "dotnet-10", "child-delay", "planted")
	launchLatency(t, idle.pid, "--duration", "300ms").refuses("no requests", "traffic", "longpole memory")
}

func collectWithDotnetTrace(t *testing.T, s *webService, providers string, duration time.Duration) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "theirs.nettrace")
	collect := launchCommand(t, toolchain(t, "dotnet-8"), toolchain(t, "dotnet-trace"), "collect", "--diagnostic-port", s.socket()+",connect",
		"--providers", providers, "--duration", fmt.Sprintf("00:00:%02.0f", duration.Seconds()), "--output", path)
	if collect.exitCode() != 0 {
		t.Fatalf("dotnet-trace failed: %s %s", collect.text(), &collect.errors)
	}
	return path
}

func TestTheManualsDotnetTraceCommand(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(rig.Root, "docs/dotnet-latency.md"))
	must(t, err)
	providers := string(regexp.MustCompile(`--providers \$'([^']*)'`).FindSubmatch(manual)[1])
	s := startLoadedWeb(t, "dotnet-10", slowCases[0].name)

	whole := collectWithDotnetTrace(t, s, strings.ReplaceAll(providers, `\n`, "\n"), 3*time.Second)
	answer := latency(t, whole)
	if len(answer.orders(t).Causes) == 0 || answer.warns("routes_guessed") || answer.warns("events_missing") {
		t.Errorf("want causes, and all the events that they need; got %+v", answer)
	}
	slowCases[0].plant().ExpectOnPaths(t, whole)
	rig.ExpectPathsTile(t, whole)

	const requestsOnly = "Microsoft.AspNetCore.Hosting:0:4,System.Threading.Tasks.TplEventSource:0x80:4"
	light := launchLatency(t, collectWithDotnetTrace(t, s, requestsOnly, time.Second))
	if e := light.latency().orders(t); e.P99 == 0 || len(e.Causes) > 0 || !strings.Contains(light.errors.String(), providers) {
		t.Errorf("want percentiles, no cause, and the manual's command; got %+v and %s", e, &light.errors)
	}
}
