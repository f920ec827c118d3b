package dotnet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

const (
	ordersEndpoint   = "GET /orders/{id}"
	databaseEndpoint = "GET /api/orders/{id}"
	layeredEndpoint  = "GET /api/baskets/{id}"
	grpcEndpoint     = "POST /store.Stock/Reserve"
)

// A slowCase is a service of tests/workloads/dotnet, and the answer to it.
type slowCase struct {
	name, group string
	planted     []score.Cause
	// Without its cause, some of its requests are still slow for a reason.
	keepsATail bool
	// Its cause slows every request.
	isTypical bool
	// The rest have defaults.
	workload, endpoint string
	environment        []string
	// start returns the service to record, under load.
	start func(trial) *webService
	// These endpoints only stream.
	streams []string
}

func one(kind, function string) []score.Cause {
	return []score.Cause{{Kind: kind, Function: function}}
}

func basic(name, kind, function string) slowCase {
	return slowCase{name: name, group: score.Basic, planted: one(kind, function)}
}

func harder(name, kind, function string) slowCase {
	return slowCase{name: name, group: score.Harder, planted: one(kind, function)}
}

func layered(name, kind, waitOn, function string) slowCase {
	return slowCase{name: name, group: score.Layered, planted: []score.Cause{{Kind: kind, WaitOn: waitOn, Function: function}}}
}

func database(name, function string) slowCase {
	return slowCase{name: name, group: score.RealStacks, planted: one("network", function), endpoint: databaseEndpoint, start: startOnDatabase}
}

var (
	slowStock     = one("sleep", "Web.Children.ReserveStockAsync")
	slowArchive   = one("sleep", "Web.Children.ReadArchiveAsync")
	slowWarehouse = one("sleep", "Store.StockService.AskWarehouseAsync")
)

var slowCases = []slowCase{
	{name: "child-delay", group: score.Basic, planted: slowStock},
	{name: "straggler", group: score.Basic, planted: slowArchive, keepsATail: true},
	basic("http-call", "network", "Web.Downstream.FetchRecommendationsAsync"),
	basic("blocking-gc", "gc_pause", "Web.Heap.TrimCache"),
	basic("channel-worker", "sleep", "Web.Queues.SendNewsletterAsync"),
	basic("semaphore", "sleep", "Web.Queues.ExportLedgerAsync"),
	basic("starved-pool", "runnable", "Web.Pool.WaitForReport"),
	basic("held-lock", "running", "Web.Locks.EvictSessions"),
	basic("cpu-branch", "running", "Web.Compute.Reprice"),
	{name: "overlapped-child", group: score.Basic, planted: slowArchive, keepsATail: true},
	basic("shared-task", "sleep", "Web.Children.ReloadCatalogAsync"),
	basic("blocking-call", "network", "Web.Downstream.FetchRatesAsync"),
	basic("sleeping-pool", "runnable", "Web.Pool.PollPrinter"),
	basic("cpu-child", "running", "Web.Compute.Reprice"),

	database("npgsql-slow-query", "Store.SqlOrders.FindOrdersAsync"),
	database("npgsql-row-lock", "Store.SqlOrders.CountVisitAsync"),
	database("npgsql-pool", "Store.SqlOrders.ExportOrdersAsync"),
	database("npgsql-blocking", "Store.BlockingOrders.FindOrdersAsync"),
	database("ef-slow-query", "Store.EntityOrders.FindOrdersAsync"),
	database("ef-row-lock", "Store.EntityOrders.CountVisitAsync"),
	database("ef-pool", "Store.EntityOrders.ExportOrdersAsync"),
	{name: "grpc-server", group: score.RealStacks, planted: slowWarehouse, endpoint: grpcEndpoint, start: startBehindCheckout},
	{name: "grpc-client", group: score.RealStacks, planted: one("network", "Store.Checkout.ReserveItemAsync"), start: startCheckout},
	// None of the user's code makes this call.
	{name: "yarp-upstream", group: score.RealStacks, planted: one("network", "Yarp.ReverseProxy.Forwarder.HttpForwarder.SendAsync"), start: startGateway},
	{name: "yarp-transform", group: score.RealStacks, planted: one("sleep", "Store.Gateway.CheckTokenAsync"), start: startGateway},
	{name: "layered", group: score.RealStacks, planted: one("network", "Store.BasketRepository.ListItemsAsync"), endpoint: layeredEndpoint, start: startLayered},
	{name: "message-handler", group: score.RealStacks, planted: one("network", "Web.Downstream.FetchReviewsAsync")},
	{name: "https", group: score.RealStacks, planted: one("runnable", "Web.Pool.WaitForReport"), workload: "starved-pool", environment: []string{"PROTOCOL=https"}},
	{name: "http2", group: score.RealStacks, planted: one("runnable", "Web.Pool.WaitForReport"), workload: "starved-pool", environment: []string{"PROTOCOL=h2"}},

	{name: "two-causes", group: score.Harder, planted: []score.Cause{
		{Kind: "sleep", Function: "Web.Mixtures.CheckFraudAsync", Share: 0.625},
		{Kind: "network", Function: "Web.Downstream.FetchInvoiceAsync", Share: 0.375}}},
	{name: "three-causes", group: score.Harder, planted: []score.Cause{
		{Kind: "sleep", Function: "Web.Mixtures.CheckFraudAsync", Share: 0.5},
		{Kind: "network", Function: "Web.Downstream.FetchInvoiceAsync", Share: 0.3},
		{Kind: "running", Function: "Web.Work.Spin", Share: 0.2}}}, // SignReceipt is unoptimised, so Spin keeps its frame.
	harder("rare-cause", "sleep", "Web.Mixtures.CheckFraudAsync"),
	harder("two-speeds", "sleep", "Web.Mixtures.CheckFraudAsync"),
	{name: "saturated", group: score.Harder, planted: slowStock, keepsATail: true, workload: "child-delay", start: startAmongHogs},
	{name: "many-tasks", group: score.Harder, planted: slowStock, keepsATail: true, environment: []string{"DOTNET_PROCESSOR_COUNT=64"}},
	harder("namesakes", "sleep", "Web.ScoreRisk.Handle"),
	harder("other-thread", "sleep", "Web.Handoffs.ChangeRibbon"),
	harder("hung-child", "sleep", "Web.Handoffs.AskInsurerAsync"),
	harder("hung-call", "network", "Web.Downstream.FetchCarriersAsync"),
	harder("deep-stack", "sleep", "Web.Depths.LookUpTariffAsync"),
	harder("deep-library", "running", "Web.Depths.ExportDocument"),
	{name: "streams", group: score.Harder, planted: slowStock, workload: "child-delay", start: startWithStreams, streams: []string{"GET /events", "GET /socket"}},
	{name: "grpc-streams", group: score.Harder, planted: slowWarehouse, workload: "grpc-server", endpoint: grpcEndpoint, environment: []string{"PROTOCOL=h2"},
		start: startWithGrpcStreams, streams: []string{"POST /store.Stock/Watch"}},

	layered("n-plus-one", "network", "http_response", "Web.Callers.LoadItemsAsync"),
	{name: "all-slow", group: score.Layered, planted: one("network", "Web.Callers.FetchRankingAsync"), isTypical: true},
	layered("slow-helper", "network", "http_response", "Web.Callers.CheckSessionAsync"),
	layered("retry", "sleep", "retry_backoff", "Web.Callers.FetchTaxRateAsync"),
	layered("http-pool", "network", "http_response", "Web.Holders.PullArchiveAsync"),
	layered("rw-lock", "sleep", "timer", "Web.Holders.ReloadTariffs"),
	layered("sync-over-async", "runnable", "thread_pool", "Web.Pool.ConvertCurrency"),
	layered("jit", "running", "jit", "Web.Costs.BuildFilters"),
	layered("exceptions", "running", "exceptions", "Web.Costs.ParseCoupons"),
	layered("disk-sync", "syscall", "disk_sync", "Web.Costs.CommitEntries"),
	layered("log-write", "network", "log_write", "Web.Costs.DumpPayload"),
	layered("connect", "network", "connect", "Web.Partner.CheckCreditAsync"),
}

// A trial is one run of a case. Its state is "planted" or "removed".
type trial struct {
	slowCase
	t              *testing.T
	runtime, state string
	seed           int
	// Only for the cases with a database.
	databaseRate int
	// No rank is judged, so the service may be traced while it is still compiling.
	toleratesNoise bool
}

func (c slowCase) isSelected(t *testing.T, runtime string) bool {
	selected, err := regexp.MatchString(os.Getenv("LONGPOLE_CASES"), c.name+"."+runtime)
	must(t, err)
	return selected
}

// record returns a capture, reusing one that LONGPOLE_KEEP kept.
func (r trial) record(length time.Duration) (path string) {
	r.t.Helper()
	folder := r.t.TempDir()
	if kept := os.Getenv("LONGPOLE_KEEP"); kept != "" {
		folder = rig.PathFromEnv("LONGPOLE_KEEP", kept)
		must(r.t, os.MkdirAll(folder, 0o755))
	}
	path = filepath.Join(folder, fmt.Sprintf("%s.%s.%s.%d.nettrace", r.name, r.runtime, r.state, r.seed))
	if _, err := os.Stat(path); err != nil {
		// A test of its own, so that all it starts has ended before the next recording.
		r.t.Run("record", func(t *testing.T) {
			r.t = t
			// The budget of a default capture, which is one second, spent in less time.
			budget := fmt.Sprintf("%.0f%%", 100/length.Seconds())
			latency(t, "--pid", r.startWarm().pid, "--duration", length.String(), "--max-overhead", budget, "--save", path)
		})
	}
	if _, err := os.Stat(path); err != nil {
		r.t.SkipNow()
	}
	return path
}

func (r trial) startWarm() *webService {
	if r.start == nil {
		r.start = startPlain
	}
	s := r.start(r)
	s.awaitRequests(warmUpRequests)
	return s
}

func (r trial) serve(program, backend string) *webService {
	environment := append([]string{fmt.Sprint("SEED=", r.seed)}, r.environment...)
	return startService(r.t, r.runtime, program, environment, cmp.Or(r.workload, r.name), r.state, backend)
}

func (r trial) serveOrders(program, backend string) *webService {
	s := r.serve(program, backend)
	s.startLoad(orderPath)
	return s
}

func startPlain(r trial) *webService { return r.serveOrders("web", startBackend(r.t)) }

func startGateway(r trial) *webService { return r.serveOrders("store", startBackend(r.t)) }

func startPostgres(t *testing.T) (connection string) {
	return "Host=127.0.0.1;Username=postgres;Port=" + rig.StartPostgres(t)
}

func startOnDatabase(r trial) *webService {
	return r.loadDatabase(r.serve("store", startPostgres(r.t)), func(number int) string { return "/api" + orderPath(number) })
}

func basketPath(number int) string { return fmt.Sprint("/api/baskets/", number) }

// It does twice the work of the other database cases for each request.
func startLayered(r trial) *webService {
	r.databaseRate /= 2
	return r.loadDatabase(r.serve("store", startPostgres(r.t)+"|"+startBackend(r.t)), basketPath)
}

func (r trial) loadDatabase(s *webService, path func(number int) string) *webService {
	// The first request compiles for a second or so, and the others would pile up behind it.
	s.get(path(1))
	s.startLoadAt(r.databaseRate, path)
	if !r.toleratesNoise {
		s.awaitCompiler()
	}
	return s
}

// The checkout calls the stock service by gRPC, without TLS.
func startGrpcPair(r trial) (checkout, stock *webService) {
	r.workload, r.environment = "grpc-server", []string{"PROTOCOL=h2c"}
	stock = r.serve("store", "")
	r.workload, r.environment = "grpc-client", nil
	checkout = r.serve("store", stock.URL)
	checkout.get(orderPath(1))
	checkout.startLoad(orderPath)
	checkout.awaitCompiler()
	return checkout, stock
}

func startCheckout(r trial) *webService {
	checkout, _ := startGrpcPair(r)
	return checkout
}

func startBehindCheckout(r trial) *webService {
	_, stock := startGrpcPair(r)
	return stock
}

func startAmongHogs(r trial) *webService {
	s := startPlain(r)
	var done atomic.Bool
	r.t.Cleanup(func() { done.Store(true) })
	hogs := 2 * runtime.NumCPU()
	// The load keeps processors of its own, so only the kernel decides who runs.
	before := runtime.GOMAXPROCS(hogs + runtime.GOMAXPROCS(0))
	r.t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	for range hogs {
		go func() {
			for !done.Load() {
				continue
			}
		}()
	}
	return s
}

const streamsPerSecond = 50

func startWithStreams(r trial) *webService {
	s := startPlain(r)
	rig.StartLoad(r.t, streamsPerSecond, func(number int) {
		if number%2 == 0 {
			s.get("/events")
		} else if response, err := s.client.Get(s.URL + "/events"); err == nil {
			_ = response.Body.Close()
		}
	})
	rig.StartLoad(r.t, streamsPerSecond, func(int) {
		request, _ := http.NewRequest(http.MethodGet, s.URL+"/socket", nil)
		request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"},
			"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="}}
		drain(s.client.Do(request))
	})
	return s
}

func startWithGrpcStreams(r trial) *webService {
	s := r.serve("store", "")
	call := func(method string) func(int) {
		return func(number int) {
			// Not compressed, five bytes long, and field 1 as a fixed32.
			item := binary.LittleEndian.AppendUint32([]byte{0, 0, 0, 0, 5, 0x0d}, uint32(number))
			drain(s.client.Post(s.URL+"/store.Stock/"+method, "application/grpc", bytes.NewReader(item)))
		}
	}
	call("Reserve")(1)
	rig.StartLoad(r.t, rig.RequestsPerSecond, call("Reserve"))
	rig.StartLoad(r.t, streamsPerSecond, call("Watch"))
	return s
}
