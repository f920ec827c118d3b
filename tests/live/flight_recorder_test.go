package live

import "testing"

func TestFlightRecorderSnapshot(t *testing.T) {
	downstreamHTTP.expectFound(t, func(int) endpoint {
		snapshot := newTracePath(t)
		service := startService(t, newestGo, downstreamHTTP.name, "-flight-recorder", snapshot)
		defer service.kill()
		stopLoad := service.startLoad()
		served := service.awaitRequests(500)
		stopLoad()
		served += len(service.takeDurations())
		service.writeFlightSnapshot()

		answer := explain(t, snapshot)
		if answer.warns("truncated") {
			t.Errorf("a snapshot is whole, but got %v", answer.Warnings)
		}
		expectCountNear(t, answer.requests(), served, "the service's own count")
		expectPathsTile(t, snapshot)
		return answer.endpoint(t, downstreamHTTP.handler)
	})
}

func TestCaptureBesideFlightRecorder(t *testing.T) {
	t.Parallel()
	service := startLoadedService(t, newestGo, "-flight-recorder", newTracePath(t))
	expectCaptures(t, service.DebugURL)
}
