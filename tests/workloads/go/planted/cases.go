package main

import (
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"
)

// The answer expected for each case is in tests/live/cases_test.go.
var cases = map[string]struct {
	handler http.HandlerFunc
	start   func()
}{
	"cpu-branch":        {handler: serveOrder},
	"cpu-between-calls": {handler: serveTransfer, start: openSessions},
	"short-cpu":         {handler: serveLogin},

	"syscall":         {handler: serveAudit},
	"timer":           {handler: serveReservation},
	"deadline":        {handler: serveShipping},
	"downstream-http": {handler: serveHome},

	"child":             {handler: serveAvatar},
	"fan-out":           {handler: serveSearch},
	"fan-out-runner-up": {handler: serveLookup},
	"overlapped-child":  {handler: serveStatement},

	"mutex":       {handler: serveSession, start: startEviction},
	"rwmutex":     {handler: serveRoute, start: startRouteReloads},
	"shared-load": {handler: serveCatalog},

	"worker-pool":     {handler: serveThumbnail, start: startWorkers},
	"connection-pool": {handler: serveBalance, start: openDatabase},

	"mark-assist":    {handler: serveUpload, start: buildIndex},
	"stop-the-world": {handler: serveStatus, start: parkSubscribers},
	"starvation":     {handler: serveEvent},
}

const (
	ms = time.Millisecond

	// slow is how long a plant lasts. A shared machine moves a healthy p99
	// by 10 ms from run to run, and a prediction is judged against such a run.
	slow = 60 * ms

	// What a decoy costs each request. It must exceed its plant's cost spread
	// over all requests: 60 ms of computing in 40, or 90 ms of waiting.
	steady     = 1700 * time.Microsecond
	steadyWait = 3 * ms
	// quick is a call that adds next to nothing.
	quick = 200 * time.Microsecond

	// A shared resource is held once in every stallPeriod, which catches about 9%
	// of requests.
	stallPeriod = 700 * ms

	rareEvery = 40
)

var requestNumber atomic.Int64

// rare is true for one call in each rareEvery, at a place that the seed decides.
// It stands for an unusual input: a huge order, a cold key. The place is never
// near the block's start, so that two slow requests do not overlap.
func rare() bool {
	n := requestNumber.Add(1)
	const gap = 20
	block, place := n/rareEvery, n%rareEvery
	return place == gap+int64(rand.NewPCG(*seed, uint64(block)).Uint64()%(rareEvery-gap))
}

// unlucky is rare, for cases whose fix leaves nothing behind.
func unlucky() bool {
	return rare() && !*removed
}

// periodically runs job in the background, once in every stallPeriod.
func periodically(job func()) {
	go func() {
		for range time.Tick(stallPeriod) {
			job()
		}
	}()
}
