package main

// Go's runtime holds the request up: the collector, a pause, or the scheduler.

import (
	"math/rand"
	"net/http"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

type indexEntry struct{ next, related *indexEntry }

// index is a live heap of small linked objects, which makes marking slow.
var index []*indexEntry

func buildIndex() {
	index = make([]*indexEntry, 400_000)
	for i := range index {
		index[i] = new(indexEntry)
	}
	for _, entry := range index {
		entry.next, entry.related = index[rand.Intn(len(index))], index[rand.Intn(len(index))]
	}
	// A service near its memory limit has this little room between collections.
	debug.SetGCPercent(15)
	runtime.GC()
}

func serveUpload(http.ResponseWriter, *http.Request) {
	if unlucky() {
		decodeUpload()
	}
	renderPage()
}

var lastChunk atomic.Pointer[[64 << 10]byte]

// decodeUpload allocates faster than the collector marks, so it is made to help.
func decodeUpload() {
	for range 32 {
		lastChunk.Store(new([64 << 10]byte))
	}
}

// parkSubscribers gives a goroutine dump plenty to print.
func parkSubscribers() {
	for range 800 {
		go subscribe(40)
	}
}

func subscribe(middlewares int) {
	if middlewares == 0 {
		select {}
	}
	subscribe(middlewares - 1)
}

// serveStatus reports an oddity in the background, believing that to be free.
func serveStatus(http.ResponseWriter, *http.Request) {
	if unlucky() {
		go dumpGoroutines()
	}
	fetchProfile()
}

var dump [4 << 20]byte

// dumpGoroutines stops the world for as long as it takes to print every stack.
func dumpGoroutines() { runtime.Stack(dump[:], true) }

// serveEvent sometimes starts more background work than there are CPUs. It never
// waits for that work, only for a turn to run.
func serveEvent(http.ResponseWriter, *http.Request) {
	if unlucky() {
		for range 14 {
			go compressLogs()
		}
	}
	renderInSteps()
}

// renderInSteps yields between steps, as polite long-running code does.
func renderInSteps() {
	for range 3 {
		runtime.Gosched()
		digest(steady / 2)
	}
}

func compressLogs() { digest(9 * ms) }
