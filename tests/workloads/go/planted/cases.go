package main

import (
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"
)

type plant struct {
	handler http.HandlerFunc
	start   func()
	// serve takes the place of net/http and the handler.
	serve func(*meter) announcement
}

// The answer expected for each case is in tests/live/planted/cases_test.go. Files with the
// build tag "debian" add the cases that need other people's libraries.
var cases = map[string]plant{
	"cpu-branch":        {handler: serveOrder},
	"cpu-between-calls": {handler: serveTransfer, start: openSessions},
	"short-cpu":         {handler: serveLogin},

	"syscall":         {handler: serveAudit},
	"timer":           {handler: serveReservation},
	"deadline":        {handler: servePayment},
	"hung-child":      {handler: serveShipping},
	"downstream-http": {handler: serveHome},

	"child":             {handler: serveAvatar},
	"fan-out":           {handler: serveSearch},
	"fan-out-runner-up": {handler: serveLookup},
	"overlapped-child":  {handler: serveStatement},

	"mutex":       {handler: serveSession, start: startEviction},
	"convoy":      {handler: serveProfile, start: startEviction},
	"rwmutex":     {handler: serveRoute, start: startRouteReloads},
	"shared-load": {handler: serveCatalog},

	"worker-pool":     {handler: serveThumbnail, start: startWorkers},
	"connection-pool": {handler: serveBalance, start: openDatabase},

	"n-plus-one":  {handler: routes(serveItems)},
	"all-slow":    {handler: routes(serveReport, serveGreeting)},
	"slow-helper": {handler: routes(serveInbox, serveOutbox)},
	"retry":       {handler: routes(serveInvoice)},

	"http-pool":    {handler: routes(servePrice), start: startArchiving},
	"semaphore":    {handler: routes(servePreview), start: startPrinting},
	"crowded-pool": {handler: routes(serveTicket), start: startAudits},
	"long-reader":  {handler: routes(serveTariff), start: startTariffJobs},

	"connect":   {handler: routes(serveReferral), start: startPartner},
	"dns":       {handler: routes(serveSignup), start: startNameServer},
	"log-write": {handler: routes(serveWebhook), start: startLogShipper},
	"disk-sync": {handler: routes(servePosting), start: openLedger},

	"mark-assist":    {handler: serveUpload, start: buildIndex},
	"stop-the-world": {handler: serveStatus, start: parkSubscribers},
	"starvation":     {handler: serveEvent},

	"two-causes":       {handler: serveCheckout},
	"three-causes":     {handler: serveRefund},
	"two-causes-apart": {handler: serveProduct},
	"rare-cause":       {handler: serveWishlist},
	"two-speeds":       {handler: serveArticle},

	"handed-over-task": {handler: serveSubmission, start: startSubmissionWorkers},
	"queue-consumer":   {handler: servePublish, start: startConsumers},
	"streams":          {handler: serveFeed},

	"wide":            {handler: serveHome, start: widen},
	"deep-middleware": {handler: underMiddleware(serveOrder)},
	"deep-recursion":  {handler: serveThread},
	"neighbour":       {handler: http.NotFound, start: hogCPUs},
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

// rare is true for one call in each rareEvery. It stands for an unusual input: a
// huge order, a cold key.
func rare() bool { return isChosen(requestNumber.Add(1), rareEvery) }

// isChosen is true for one number in each block, at a place that the seed decides.
// The place is in the block's second half, so that two slow requests do not overlap.
func isChosen(n, every int64) bool {
	block, place := n/every, n%every
	return place == every/2+int64(rand.NewPCG(*seed, uint64(block)).Uint64()%uint64(every/2))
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
