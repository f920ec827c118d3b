package live

import (
	"fmt"
	"math"
	"testing"
	"time"
)

func expectCountNear(t *testing.T, got, want int, witness string) {
	t.Helper()
	t.Logf("%s: %d requests, against %d in %s", t.Name(), got, want, witness)
	if want == 0 || math.Abs(float64(got-want)) > 0.005*float64(want) {
		t.Errorf("want a count within 0.5%% of %s", witness)
	}
}

func TestRequestCounts(t *testing.T) {
	t.Parallel()
	for _, goVersion := range goVersions {
		for _, protocol := range []string{"http1", "http1-post", "http1-close", "http1-tls", "http2-tls"} {
			t.Run(goVersion+"-"+protocol, func(t *testing.T) { compareHTTPCounts(t, setup{goVersion, false}, protocol) })
		}
		t.Run(goVersion+"-tasks", func(t *testing.T) { compareHTTPCounts(t, setup{goVersion, true}, "http1") })
	}
	for _, name := range []string{"grpc", "grpc-workers"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := startWorkload(t, buildWithLibraries(t, newestGo), name, "-removed")
			compareCounts(t, service, name == "grpc-workers")
		})
	}
}

func compareHTTPCounts(t *testing.T, under setup, protocol string) {
	t.Parallel()
	compareCounts(t, startService(t, under.goVersion, downstreamHTTP.name, "-protocol", protocol, fmt.Sprint("-tasks=", under.tasks)), false)
}

// compareCounts keeps all of the load inside the capture, so both count the same requests.
// The first call of each of a pool's workers has no known start, and so is partial.
func compareCounts(t *testing.T, service *service, hasWorkers bool) {
	trace := newTracePath(t)
	capture := startLongpole(t, "latency", service.DebugURL, "--duration", "5s", "--save", trace, "--json")
	service.awaitTracing()
	stopLoad := service.startLoad()
	time.Sleep(2200 * time.Millisecond) // across two changes of generation
	stopLoad()
	if !service.isTracing() {
		t.Fatalf("the capture ended before the load did: %v", capture.wait())
	}

	answer := capture.wait().report()
	count := answer.requests()
	if hasWorkers {
		count += min(answer.Partial, 8)
	}
	expectCountNear(t, count, len(service.takeDurations()), "the service's own count")
	expectPathsTile(t, trace)
	drawRequest(t, trace, "slowest")
}
