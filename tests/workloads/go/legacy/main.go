// Legacy is a small HTTP service that Go 1.21 can build, with GO111MODULE=off.
// Its slow requests wait for a lock that reloadRates holds while it sleeps; a
// steady computation is the decoy.
//
// It announces itself with one line of JSON, answers each line of standard
// input with whether it is being traced, and exits when that closes.
package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"runtime"
	"runtime/trace"
	"sync"
	"time"
)

var (
	tasks = flag.Bool("tasks", false, "open a trace task for each request")
	rates sync.Mutex
)

func reloadRates() {
	rates.Lock()
	defer rates.Unlock()
	time.Sleep(40 * time.Millisecond)
}

func sign() (sum [sha256.Size]byte) {
	document := make([]byte, 256<<10)
	return sha256.Sum256(document)
}

func serveQuote(w http.ResponseWriter, r *http.Request) {
	if *tasks {
		ctx, task := trace.NewTask(r.Context(), "quote")
		defer task.End()
		defer trace.StartRegion(ctx, "sign").End()
		trace.Log(ctx, "path", r.URL.Path)
	}
	signed := make(chan [sha256.Size]byte)
	go func() { signed <- sign() }()
	sum := <-signed
	rates.Lock()
	defer rates.Unlock()
	w.Write(sum[:])
}

func main() {
	flag.Parse()
	runtime.GOMAXPROCS(2)
	go func() {
		for range time.Tick(500 * time.Millisecond) {
			reloadRates()
		}
	}()
	service := httptest.NewServer(http.HandlerFunc(serveQuote))
	debug := httptest.NewServer(http.DefaultServeMux)

	replies := json.NewEncoder(os.Stdout)
	err := replies.Encode(map[string]string{"url": service.URL, "debug_url": debug.URL})
	for commands := bufio.NewScanner(os.Stdin); err == nil && commands.Scan(); {
		err = replies.Encode(trace.IsEnabled())
	}
	if err != nil {
		log.Fatal(err)
	}
}
