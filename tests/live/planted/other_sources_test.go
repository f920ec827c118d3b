package planted

// Traces that do not come from a recent Go's debug endpoint.

import (
	"fmt"
	"testing"

	"longpole/tests/live/rig"
)

func TestFlightRecorderSnapshot(t *testing.T) {
	downstreamHTTP.expectFound(t, func(int) rig.Endpoint {
		snapshot := rig.NewTracePath(t)
		service := rig.StartService(t, rig.NewestGo, downstreamHTTP.name, "-flight-recorder", snapshot)
		defer service.Kill()
		stopLoad := service.StartLoad()
		served := service.AwaitRequests(500)
		stopLoad()
		served += len(service.TakeDurations())
		service.WriteFlightSnapshot()

		answer := rig.Explain(t, snapshot)
		if answer.Warns("truncated") {
			t.Errorf("a snapshot is whole, but got %v", answer.Warnings)
		}
		rig.ExpectCountNear(t, answer.Requests(), served, "the service's own count")
		rig.ExpectPathsTile(t, snapshot)
		return answer.Endpoint(t, downstreamHTTP.handler)
	})
}

var staleRates = plantedCase{"legacy", "main.serveQuote", "sleep", "main.reloadRates"}

func TestLegacyServiceIsExplained(t *testing.T) {
	for name, tasks := range map[string]bool{"quote": true, staleRates.handler: false} {
		t.Run(name, func(t *testing.T) {
			service := rig.StartLegacyService(t, fmt.Sprint("-tasks=", tasks))
			service.StartLoad()
			trace := rig.NewTracePath(t)
			staleRates.expectFound(t, func(int) rig.Endpoint {
				return rig.Explain(t, service.DebugURL, "--duration", "3s", "--save", trace).Endpoint(t, name)
			})
			rig.ExpectPathsTile(t, trace)
			service.ExpectLeftAlone()
		})
	}
}
