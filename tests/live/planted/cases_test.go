package planted

import "longpole/tests/live/rig"

// plantedCase is a case of tests/workloads/go/planted and the answer to it.
type plantedCase struct {
	name     string
	handler  string
	kind     string
	function string
}

var plantedCases = []plantedCase{
	{"cpu-branch", "main.serveOrder", "running", "main.repriceOrder"},
	{"cpu-between-calls", "main.serveTransfer", "running", "main.scoreRisk"},
	{"syscall", "main.serveAudit", "syscall", "main.flushJournal"},
	{"timer", "main.serveReservation", "sleep", "main.backOff"},
	{"deadline", "main.servePayment", "sleep", "main.awaitConfirmation"},
	{"child", "main.serveAvatar", "running", "main.resizeImage"},
	{"fan-out", "main.serveSearch", "network", "main.readColdStorage"},
	{"fan-out-runner-up", "main.serveLookup", "network", "main.queryArchive"},
	{"overlapped-child", "main.serveStatement", "network", "main.fetchHistory"},
	downstreamHTTP,
	{"mutex", "main.serveSession", "running", "main.evictSessions"},
	{"rwmutex", "main.serveRoute", "network", "main.reloadRoutes"},
	{"worker-pool", "main.serveThumbnail", "network", "main.sendNewsletter"},
	{"connection-pool", "main.serveBalance", "network", "main.settlePayment"},
	{"shared-load", "main.serveCatalog", "network", "main.loadCatalog"},
	{"mark-assist", "main.serveUpload", "gc_assist", "main.decodeUpload"},
	{"stop-the-world", "main.serveStatus", "gc_pause", "main.dumpGoroutines"},
	{"starvation", "main.serveEvent", "runnable", "main.compressLogs"},
}

var (
	downstreamHTTP = plantedCase{"downstream-http", "main.serveHome", "network", "main.fetchRecommendations"}
	shortCPU       = plantedCase{"short-cpu", "main.serveLogin", "running", "main.verifySignature"}
	// staleRates is the one case of tests/workloads/go/legacy.
	staleRates = plantedCase{"legacy", "main.serveQuote", "sleep", "main.reloadRates"}
)

// leastShare is how much of the excess a planted cause must be given.
const leastShare = 0.6

func (p plantedCase) is(c rig.Cause) bool { return c.Kind == p.kind && c.Function == p.function }

func (p plantedCase) isFoundIn(e rig.Endpoint) bool {
	return e.Verdict == "cause_found" && p.is(e.FirstCause()) && e.FirstCause().Share >= leastShare
}
