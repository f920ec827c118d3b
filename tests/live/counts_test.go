package live

import (
	"testing"
	"time"

	"longpole/tests/live/rig"
)

func TestRequestCounts(t *testing.T) {
	t.Parallel()
	for _, goVersion := range rig.GoVersions {
		for _, protocol := range []string{"http1", "http1-post", "http1-close", "http1-tls", "http2-tls"} {
			t.Run(goVersion+"-"+protocol, func(t *testing.T) { compareHTTPCounts(t, goVersion, "-protocol", protocol) })
		}
		t.Run(goVersion+"-tasks", func(t *testing.T) { compareHTTPCounts(t, goVersion, "-tasks") })
	}
	for _, name := range []string{"grpc", "grpc-workers"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := rig.StartWorkload(t, rig.BuildWithLibraries(t, rig.NewestGo), name, "-removed")
			compareCounts(t, service, name == "grpc-workers")
		})
	}
}

func TestRequestCountsUnderOpenTelemetry(t *testing.T) {
	t.Parallel()
	for name, endpoint := range map[string]string{"otel-0": "main.tracedShop.showOrders", "otel-20": "GET /work", "otel-100": "GET /work"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			answer := compareCounts(t, rig.StartWorkload(t, rig.BuildWithLibraries(t, rig.NewestGo), name), false)
			if answer.Endpoint(t, endpoint).Requests != answer.Requests() {
				t.Errorf("want every request under %s, got %d of %d", endpoint, answer.Find(endpoint).Requests, answer.Requests())
			}
		})
	}
}

func compareHTTPCounts(t *testing.T, goVersion string, flags ...string) {
	t.Parallel()
	compareCounts(t, rig.StartService(t, goVersion, rig.LoadedCase, flags...), false)
}

// compareCounts keeps all of the load inside the capture, so both count the same requests.
// The first call of each of a pool's workers has no known start, and so is partial.
func compareCounts(t *testing.T, service *rig.Service, hasWorkers bool) rig.Report {
	trace := rig.NewTracePath(t)
	capture := rig.StartLongpole(t, "latency", service.DebugURL, "--duration", "5s", "--save", trace, "--json")
	service.AwaitTracing()
	stopLoad := service.StartLoad()
	time.Sleep(2200 * time.Millisecond) // across two changes of generation
	stopLoad()
	if !service.IsTracing() {
		t.Fatalf("the capture ended before the load did: %v", capture.Wait())
	}

	answer := capture.Wait().Report()
	count := answer.Requests()
	if hasWorkers {
		count += min(answer.Partial, 8)
	}
	rig.ExpectCountNear(t, count, len(service.TakeDurations()), "the service's own count")
	rig.ExpectPathsTile(t, trace)
	rig.DrawRequest(t, trace, "slowest")
	return answer
}
