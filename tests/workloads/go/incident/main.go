// Incident is a healthy HTTP service in which a test can make one thing go wrong:
//
//	/work?stall=300ms   one request waits, in awaitLedger
//	/work?hold=300ms    one request waits for a lock, whose holder is in compactIndex
//	/work?spike=200     loadReport keeps that many MiB
//	/work?collect=50    tidyUp forces that many collections
//
// backlog.go has the routes whose requests get stuck or queue up, and host.go those for a slow machine.
//
// It announces itself with one line of JSON, answers the commands "tracing" and
// "served" on standard input, and exits when that closes.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"runtime"
	"runtime/trace"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"longpole/examples/tracetask"
)

var (
	tasks        = flag.Bool("tasks", false, "open a trace task for each request")
	debugAddress = flag.String("debug", "127.0.0.1:0", "where net/http/pprof listens")
	writeTimeout = flag.Duration("write-timeout", 0, "WriteTimeout of the debug server")
	saveSlowTo   = flag.String("save-slow", "", "use examples/saveslow, with this folder (Go 1.25+)")
)

var (
	served  atomic.Int64
	index   sync.Mutex
	reports [][]byte
	page    atomic.Pointer[[8 << 10]byte]
)

func awaitLedger(length time.Duration) { time.Sleep(length) }

func compactIndex(length time.Duration) {
	defer index.Unlock()
	time.Sleep(length)
}

func searchIndex() {
	index.Lock()
	defer index.Unlock()
}

func loadReport(mebibytes int) {
	for range mebibytes * 16 {
		reports = append(reports, make([]byte, 64<<10))
	}
}

func tidyUp(times int) {
	for range times {
		runtime.GC()
	}
}

// renderPage is the decoy: over a few seconds, it allocates the most.
func renderPage() { page.Store(new([8 << 10]byte)) }

func serveWork(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if length, err := time.ParseDuration(query.Get("stall")); err == nil {
		awaitLedger(length)
	}
	if length, err := time.ParseDuration(query.Get("hold")); err == nil {
		index.Lock()
		go compactIndex(length)
		searchIndex()
	}
	if mebibytes, err := strconv.Atoi(query.Get("spike")); err == nil {
		loadReport(mebibytes)
	}
	if times, err := strconv.Atoi(query.Get("collect")); err == nil {
		tidyUp(times)
	}
	renderPage()
	time.Sleep(time.Microsecond) // so that every request leaves the handler's name
	served.Add(1)
	io.WriteString(w, "ok\n")
}

func main() {
	flag.Parse()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /work", serveWork)
	addBacklogRoutes(mux)
	addHostRoutes(mux)
	var handler http.Handler = mux
	if *tasks {
		handler = tracetask.Wrap(mux)
	}
	if *saveSlowTo != "" {
		handler = saveSlow(handler)
	}
	listener, err := net.Listen("tcp", *debugAddress)
	if err != nil {
		log.Fatal(err)
	}
	go (&http.Server{WriteTimeout: *writeTimeout}).Serve(listener)

	replies := json.NewEncoder(os.Stdout)
	replies.Encode(map[string]string{"url": httptest.NewServer(handler).URL + "/work", "debug_url": "http://" + listener.Addr().String()})
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if lines.Text() == "tracing" {
			replies.Encode(trace.IsEnabled())
		} else {
			replies.Encode(served.Load())
		}
	}
}
