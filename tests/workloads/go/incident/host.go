package main

// Healthy routes, for a test to run on a slow machine:
//
//	/invoice             computes for about 1 ms, in renderLineItems
//	/invoice?reprice=40  computes that many milliseconds more, in repriceCatalog
//	/statement           has a child goroutine do the same
//	/tax?from=URL        calls that URL, and then computes
//	/ping                sleeps for 1 ms
//	/reindex             starts a background job, which computes for 60 ms of every 300
//	/archive?file=PATH   reads some pages of that file through a mapping
//	/threads?count=N     starts that many threads, which wake once a second

import (
	"log"
	"math"
	"math/rand"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	mixed    atomic.Uint64
	archives sync.Map
)

func addHostRoutes(mux *http.ServeMux) {
	mux.Handle("GET /invoice", action(serveInvoice))
	mux.Handle("GET /statement", action(serveStatement))
	mux.Handle("GET /tax", action(serveTax))
	mux.Handle("GET /ping", action(servePing))
	mux.Handle("GET /reindex", action(func(*http.Request) { go keepIndexFresh() }))
	mux.Handle("GET /archive", action(serveArchive))
	mux.Handle("GET /threads", action(startThreads))
}

func mix(rounds int) {
	state := uint64(rounds)
	for range rounds {
		state = state*6364136223846793005 + state>>29
	}
	mixed.Store(state)
}

// Work is counted in rounds and not by the clock, so that it takes longer when the process is stopped.
var roundsPerMillisecond = sync.OnceValue(func() int {
	const rounds = 100_000
	best := time.Duration(math.MaxInt64)
	for range 30 {
		began := time.Now()
		mix(rounds)
		best = min(best, time.Since(began))
	}
	return int(rounds * time.Millisecond / best)
})

func renderLineItems() { mix(roundsPerMillisecond()) }

func repriceCatalog(milliseconds int) { mix(milliseconds * roundsPerMillisecond()) }

func serveInvoice(r *http.Request) {
	time.Sleep(time.Microsecond) // so that every request leaves the handler's name
	renderLineItems()
	if milliseconds, err := strconv.Atoi(r.FormValue("reprice")); err == nil {
		repriceCatalog(milliseconds)
	}
}

func serveStatement(*http.Request) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		renderLineItems()
	}()
	<-done
}

func serveTax(r *http.Request) {
	fetchQuote(r.FormValue("from"))
	renderLineItems()
}

func servePing(*http.Request) { time.Sleep(time.Millisecond) }

func rebuildIndex() { mix(60 * roundsPerMillisecond()) }

func keepIndexFresh() {
	for range time.Tick(300 * time.Millisecond) {
		rebuildIndex()
	}
}

func mapArchive(path string) []byte {
	if pages, ok := archives.Load(path); ok {
		return pages.([]byte)
	}
	file, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	status, _ := file.Stat()
	pages, err := syscall.Mmap(int(file.Fd()), 0, int(status.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		log.Fatal(err)
	}
	syscall.Madvise(pages, syscall.MADV_RANDOM)
	archives.Store(path, pages)
	return pages
}

func serveArchive(r *http.Request) {
	time.Sleep(time.Microsecond)
	if path := r.FormValue("file"); path != "" {
		searchArchive(mapArchive(path))
	}
}

func searchArchive(pages []byte) {
	for range 300 {
		mixed.Add(uint64(pages[rand.Intn(len(pages))]))
	}
}

func startThreads(r *http.Request) {
	count, _ := strconv.Atoi(r.FormValue("count"))
	for range count {
		go func() {
			runtime.LockOSThread()
			for range time.Tick(time.Second) {
				mix(1)
			}
		}()
	}
}
