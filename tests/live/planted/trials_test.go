package planted

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

// trial is a row of the accuracy table: a planted case, and whatever else it takes to run and judge it.
type trial struct {
	plantedCase
	group string
	// together replaces the one cause with several, each with its share.
	together []score.Cause
	// workload is the case to run, if that has another name.
	workload string
	// surroundings starts what the service needs, and returns the flags that tell it so.
	surroundings func(t *testing.T, goVersion string) (flags []string)
	// start replaces the test service with a program as it is shipped.
	start func(t *testing.T, seed int, isRemoved bool) *rig.Service
	// alter changes the recording.
	alter func(t *testing.T, path string)
	// inspect says what else is wrong with the answer, if anything.
	inspect func(answer rig.Report, e rig.Endpoint) (fault string)

	// waitOn is what the finding must say that the wait is for.
	waitOn string
	// isTypical is true if the cause slows every request.
	isTypical bool
	// taskName is that of each request's task, if the service has a middleware of its own.
	taskName string
	// isFlightRecorded is true if the service's FlightRecorder takes the trace, and not longpole.
	isFlightRecorded bool

	longpoleFlags  []string
	needsLibraries bool
	// noMiddleware leaves out the middleware that opens a task for each request.
	noMiddleware bool
	// staysSlow is true if the service is not healthy even with the cause removed.
	staysSlow bool
}

func allTrials() (trials []trial) {
	for _, plant := range append([]plantedCase{shortCPU}, plantedCases...) {
		staysSlow := plant.name == "fan-out-runner-up" || plant.name == "overlapped-child"
		trials = append(trials, trial{plantedCase: plant, group: score.Basic, staysSlow: staysSlow})
	}
	for _, each := range realStackTrials {
		each.group, each.needsLibraries = score.RealStacks, true
		trials = append(trials, each)
	}
	for _, each := range harderTrials {
		each.group = score.Harder
		trials = append(trials, each)
	}
	for _, each := range layeredTrials {
		each.group = score.Layered
		trials = append(trials, each)
	}
	return trials
}

// quickScenarios are those that every run of the tests has, both live and from a recording.
func quickScenarios() (scenarios []scenario) {
	for i, plant := range plantedCases {
		scenarios = append(scenarios, trial{plantedCase: plant}.under(setups[i%len(setups)], 1))
	}
	legacy := trial{plantedCase: staleRates, taskName: "quote"}
	scenarios = append(scenarios,
		trial{plantedCase: shortCPU}.under(setup{rig.OldestGo, false}, 1),
		trial{plantedCase: shortCPU}.under(setup{rig.NewestGo, true}, 1),
		legacy.under(setup{legacyGo, false}, 1),
		legacy.under(setup{legacyGo, true}, 1))
	return append(scenarios, underNewestGo("grpc", "grpc-client", "gin", "chi", "postgres-slow-query", "traefik",
		"handed-over-task", "queue-consumer", "hung-child")...)
}

// layeredScenarios are only replayed, since what they check is the analysis and not the capture.
func layeredScenarios() []scenario {
	names := []string{"postgres-n-plus-one"}
	for _, each := range layeredTrials {
		names = append(names, each.name)
	}
	return underNewestGo(names...)
}

func underNewestGo(names ...string) (scenarios []scenario) {
	trials := allTrials()
	for _, name := range names {
		at := slices.IndexFunc(trials, func(c trial) bool { return c.name == name })
		scenarios = append(scenarios, trials[at].under(setup{rig.NewestGo, false}, 1))
	}
	return scenarios
}

var flightRecorded = trial{
	plantedCase: plantedCase{"flight-recorder", downstreamHTTP.handler, downstreamHTTP.kind, downstreamHTTP.function},
	workload:    downstreamHTTP.name, isFlightRecorded: true,
}.under(setup{rig.NewestGo, false}, 1)

const rpcMethod = "TestService/UnaryCall"

var realStackTrials = []trial{
	{plantedCase: plantedCase{"grpc", rpcMethod, "network", "main.fetchRecommendations"}, noMiddleware: true},
	{plantedCase: plantedCase{"grpc-workers", rpcMethod, "running", "main.repriceOrder"}, noMiddleware: true},
	{plantedCase: plantedCase{"grpc-client", "main.serveQuote", "network", "main.negotiatePrice"}, surroundings: startRPCBackend},
	{plantedCase: plantedCase{"gin", "main.showBasket", "running", "main.repriceOrder"}, noMiddleware: true, inspect: hasNoOtherEndpoint},
	{plantedCase: plantedCase{"chi", "main.(*directory).showEntry", "network", "main.reloadRoutes"}, noMiddleware: true, inspect: hasNoOtherEndpoint},
	{plantedCase: plantedCase{"postgres-slow-query", "main.serveHistory", "network", "main.searchOrders"}, surroundings: startDatabase},
	{plantedCase: plantedCase{"postgres-row-lock", "main.servePurchase", "network", "main.reserveUnit"}, surroundings: startDatabase},
	{plantedCase: plantedCase{"postgres-pool", "main.serveCustomer", "network", "main.exportLedger"}, surroundings: startDatabase},
	{plantedCase: plantedCase{"postgres-n-plus-one", "main.serveBasket", "network", "main.loadBasketLines"}, surroundings: startDatabase, waitOn: "db_query", inspect: countsCalls},
	{plantedCase: plantedCase{"caddy", "", "network", "/reverseproxy.*).RoundTrip"}, start: startCaddyWithPlant, noMiddleware: true, inspect: isNamedByHandler},
	{plantedCase: plantedCase{"traefik", "", "network", "/traefik/*).RoundTrip"}, start: startTraefikWithPlant, noMiddleware: true, inspect: isNamedByHandler},
}

// Nothing but printInvoice calls rank in these services, so it is no helper, and bears its own time.
var harderTrials = []trial{
	{plantedCase: plantedCase{name: "two-causes", handler: "main.serveCheckout"}, together: []score.Cause{
		{Kind: "network", Function: "main.fetchRecommendations", Share: 0.67},
		{Kind: "running", Function: "main.rank", Share: 0.33}}},
	{plantedCase: plantedCase{name: "three-causes", handler: "main.serveRefund"}, together: []score.Cause{
		{Kind: "network", Function: "main.askBank", Share: 0.5},
		{Kind: "running", Function: "main.rank", Share: 0.3},
		{Kind: "sleep", Function: "main.waitToRetry", Share: 0.2}}},
	{plantedCase: plantedCase{name: "two-causes-apart", handler: "main.serveProduct"}, together: []score.Cause{
		{Kind: "network", Function: "main.askBank", Share: 0.5},
		{Kind: "running", Function: "main.rank", Share: 0.5}}},
	{plantedCase: plantedCase{"rare-cause", "main.serveWishlist", "network", "main.fetchRecommendations"}},
	{plantedCase: plantedCase{"two-speeds", "main.serveArticle", "sleep", "main.waitToRetry"}},
	{plantedCase: plantedCase{name: "convoy", handler: "main.serveProfile"}, together: []score.Cause{
		{Kind: "running", Function: "main.evictSessions", Share: 1}}},
	{plantedCase: plantedCase{"saturated-waiting", "main.serveHome", "network", "main.fetchRecommendations"},
		workload: "downstream-http", surroundings: startNeighbour, staysSlow: true},
	{plantedCase: plantedCase{"saturated-computing", "main.serveOrder", "running", "main.repriceOrder"},
		workload: "cpu-branch", surroundings: startNeighbour, staysSlow: true},
	{plantedCase: plantedCase{"wide", "main.serveHome", "network", "main.fetchRecommendations"}},
	{plantedCase: plantedCase{"handed-over-task", "submission", "network", "main.scanAttachment"}, noMiddleware: true},
	{plantedCase: plantedCase{"queue-consumer", "main.handleMessage", "network", "main.sendNewsletter"},
		longpoleFlags: []string{"--handler", `main\.handleMessage$`}, noMiddleware: true},
	{plantedCase: plantedCase{"hung-child", "main.serveShipping", "network", "main.askCarrier"}},
	{plantedCase: plantedCase{"streams", "main.serveFeed", "network", "main.fetchRecommendations"}, inspect: countsNoStream},
	{plantedCase: plantedCase{"deep-middleware", "main.serveOrder", "running", "main.repriceOrder"}},
	{plantedCase: plantedCase{"deep-recursion", "main.serveThread", "running", "main.highlightCode"}},
	{plantedCase: plantedCase{"clock-step", "main.serveHome", "network", "main.fetchRecommendations"},
		workload: "downstream-http", alter: rig.StepClockBack, inspect: keepsItsDurations},
}

var layeredTrials = []trial{
	{plantedCase: plantedCase{"n-plus-one", "main.serveItems", "network", "main.loadItems"}, waitOn: "http_response", inspect: countsCalls},
	{plantedCase: plantedCase{"all-slow", "main.serveReport", "network", "main.fetchRanking"}, isTypical: true, noMiddleware: true},
	{plantedCase: plantedCase{"slow-helper", "main.serveInbox", "network", "main.checkSession"}, noMiddleware: true, inspect: isToldOnce},
	{plantedCase: plantedCase{"retry", "main.serveInvoice", "sleep", "main.fetchTaxRate"}, waitOn: "retry_backoff"},
	{plantedCase: plantedCase{"http-pool", "main.servePrice", "network", "main.pullArchive"}, inspect: isHeldInBackground("http_pool")},
	{plantedCase: plantedCase{"semaphore", "main.servePreview", "network", "main.printCatalog"}, inspect: isHeldInBackground("semaphore")},
	{plantedCase: plantedCase{"crowded-pool", "main.serveTicket", "network", "main.auditTill"}, inspect: isHeldInBackground("semaphore")},
	{plantedCase: plantedCase{"long-reader", "main.serveTariff", "network", "main.publishTariffs"}, inspect: isHeldInBackground("mutex")},
	{plantedCase: plantedCase{"connect", "main.serveReferral", "network", "main.notifyPartner"}, waitOn: "connect"},
	{plantedCase: plantedCase{"dns", "main.serveSignup", "network", "main.checkMailDomain"}, waitOn: "dns"},
	{plantedCase: plantedCase{"log-write", "main.serveWebhook", "network", "main.dumpPayload"}, waitOn: "log_write"},
	{plantedCase: plantedCase{"disk-sync", "main.servePosting", "syscall", "main.commitEntries"}, waitOn: "disk_sync"},
}

// A slow request makes 60 calls, but not all of the slowest are slow for that reason.
func countsCalls(_ rig.Report, e rig.Endpoint) string {
	if calls := e.FirstCause().Calls; calls.Slow < 45 || calls.Slow > 60.5 || calls.Typical < 1.8 || calls.Typical > 2.2 {
		return fmt.Sprintf("%.1f calls against %.1f", calls.Slow, calls.Typical)
	}
	return ""
}

func isToldOnce(answer rig.Report, _ rig.Endpoint) string {
	if len(answer.Finding.AlsoHurts) != 1 {
		return "the finding does not name both endpoints"
	}
	return ""
}

func isHeldInBackground(waitOn string) func(rig.Report, rig.Endpoint) string {
	return func(_ rig.Report, e rig.Endpoint) string {
		if holds := e.FirstCause().Holds; holds.WaitOn != waitOn || !holds.Background {
			return fmt.Sprintf("the first cause holds %+v", holds)
		}
		return ""
	}
}

func startRPCBackend(t *testing.T, goVersion string) []string {
	backend := rig.StartWorkload(t, rig.BuildWithLibraries(t, goVersion), "grpc-backend")
	return []string{"-grpc-backend", strings.Split(backend.URL, "/")[2]}
}

func startDatabase(t *testing.T, _ string) []string {
	return []string{"-postgres", rig.StartPostgres(t)}
}

// startNeighbour keeps two threads spinning for each CPU, at the service's own priority.
func startNeighbour(t *testing.T, goVersion string) []string {
	rig.StartService(t, goVersion, "neighbour")
	return nil
}

func hasNoOtherEndpoint(answer rig.Report, e rig.Endpoint) string {
	if others := answer.Requests() - e.Requests; others > 0 {
		return fmt.Sprintf("%d requests have another name", others)
	}
	return ""
}

func isNamedByHandler(_ rig.Report, e rig.Endpoint) string {
	if !strings.HasSuffix(e.Name, ".ServeHTTP") && !strings.Contains(e.Name, ".func") {
		return "the endpoint is named " + e.Name
	}
	return ""
}

// The streams last 400 ms.
func countsNoStream(answer rig.Report, e rig.Endpoint) string {
	if e.Max >= 350*time.Millisecond || !answer.Warns("streams_left_out") {
		return "streams are in the percentiles"
	}
	return ""
}

// Every request waits 3 ms for its backend.
func keepsItsDurations(answer rig.Report, e rig.Endpoint) string {
	if e.P50 < 3*time.Millisecond || e.Requests < 500 || !answer.Warns("clock_stepped_back") {
		return fmt.Sprintf("%d requests have a median of %v", e.Requests, e.P50)
	}
	return ""
}

// causes are those planted. A * in a function stands for any part of a name that is not ours to fix.
func (c trial) causes(e rig.Endpoint) []score.Cause {
	if c.together != nil {
		return c.together
	}
	planted := score.Cause{Kind: c.kind, Function: c.function, WaitOn: c.waitOn}
	if c.start != nil {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(c.function), `\*`, ".*")
		if first := e.FirstCause().Function; regexp.MustCompile(pattern).MatchString(first) {
			planted.Function = first
		}
	}
	return []score.Cause{planted}
}
