package planted

import (
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// Each case runs once on today's toolchain. Only what a busy machine cannot change is checked
// here; replay_test.go judges rank and verdict.

func TestPlantedCauseIsOnTheCriticalPath(t *testing.T) {
	for _, s := range quickScenarios() {
		if s.isSelected(t) {
			t.Run(s.String(), s.checkLive)
		}
	}
}

func (s scenario) checkLive(t *testing.T) {
	trace := rig.NewTracePath(t)
	answer, least, most := s.captureLoad(t, trace)
	e := s.endpointIn(answer)
	if e.Requests == 0 {
		t.Fatalf("no endpoint %q; the busiest is %q", s.endpointName(), answer.Busiest().Name)
	}

	count := e.Requests
	switch s.name {
	case "syscall", "mutex":
		count = answer.Requests() // Their typical requests never block, and so leave no name.
	case "queue-consumer":
		least /= 2 // Messages that queue up in a stall are handled with no wait between, and count as one.
	}
	if slack := most / 100; count < least-slack || count > most+slack {
		t.Errorf("want %d to %d requests of %s, got %d", least, most, e.Name, count)
	}
	if answer.Warns("streams_left_out") || answer.Warns("truncated") {
		t.Errorf("want a whole trace with no streams, got %v", answer.Warnings)
	}
	if s.inspect != nil {
		if fault := s.inspect(answer, e); fault != "" {
			t.Error(fault)
		}
	}
	rig.ExpectPathsTile(t, trace)
	s.plant().ExpectOnPaths(t, trace, s.longpoleFlags...)
}

// captureLoad sends its load while the service is traced, and returns the bounds of the true count of
// requests. They differ only if the machine stalls so that some requests may have outlasted the trace.
func (s scenario) captureLoad(t *testing.T, trace string) (answer rig.Report, least, most int) {
	length := 2 * time.Second
	if s.plantedCase == shortCPU {
		length = 3 * time.Second // A CPU sample catches only some of its computations.
	}
	service := s.startService(t, false)
	earliestEnd := time.Now().Add(length)
	capture := rig.StartLongpole(t, append([]string{"latency", service.DebugURL, "--duration", length.String(), "--save", trace, "--json"}, s.longpoleFlags...)...)
	rig.AwaitRunning(t, service.DebugURL, rig.TracerFunction)

	stopLoad := service.StartLoad()
	const timeToFinish = 200 * time.Millisecond
	stopping := time.AfterFunc(time.Until(earliestEnd)-timeToFinish, stopLoad)
	defer stopping.Stop()
	// A count is sure to be in the trace only if the clock, read after it, is still early enough.
	for answered := 0; time.Now().Before(earliestEnd); answered = int(service.Answered.Load()) {
		least = answered
		time.Sleep(20 * time.Millisecond)
	}
	stopLoad()

	answer = capture.Wait().Report()
	if s.start == nil {
		service.ExpectLeftAlone()
	}
	return answer, least, int(service.Answered.Load())
}

// plant is the case's cause. The services slow one request in 40, or more than that if they hold a shared resource.
func (c trial) plant() rig.Plant {
	plant := rig.Plant{Kind: c.kind, Function: c.function, OneIn: 40}
	if c.start != nil {
		plant.Function = "*" + c.function
	}
	// How long the runtime's own work takes depends on the machine.
	plant.IsBrief = c.plantedCase == shortCPU || strings.HasPrefix(c.kind, "gc_")
	return plant
}

func TestFlightRecorderSnapshot(t *testing.T) {
	snapshot := rig.NewTracePath(t)
	served := flightRecorded.saveFlightSnapshot(t, snapshot, 2*time.Second)
	answer := rig.Explain(t, snapshot)
	if answer.Warns("truncated") {
		t.Errorf("a snapshot is whole, but got %v", answer.Warnings)
	}
	rig.ExpectCountNear(t, answer.Endpoint(t, flightRecorded.handler).Requests, served, "the service's own count")
	rig.ExpectPathsTile(t, snapshot)
	flightRecorded.plant().ExpectOnPaths(t, snapshot)
}
