package main

// The request waits for goroutines that it started.

import (
	"net/http"
	"sync"
	"time"
)

func serveAvatar(http.ResponseWriter, *http.Request) {
	ready := make(chan struct{})
	go func() {
		if unlucky() {
			resizeImage()
		}
		close(ready)
	}()
	<-ready
	renderPage()
}

func resizeImage() { digest(slow) }

func fanOut(jobs ...func()) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Add(1)
		go func() {
			defer running.Done()
			job()
		}()
	}
	running.Wait()
}

// serveSearch spends most of its children's time in queryShard, in parallel.
func serveSearch(http.ResponseWriter, *http.Request) {
	jobs := []func(){queryShard, queryShard, queryShard, queryShard}
	if unlucky() {
		jobs[1] = readColdStorage
	}
	fanOut(jobs...)
}

func queryShard()      { backend.get(answerIn(steadyWait)) }
func readColdStorage() { backend.get(answerIn(slow)) }

// serveLookup has two slow children for an old key. Fixing the archive gains
// only its lead over the replica.
func serveLookup(http.ResponseWriter, *http.Request) {
	archive, replica := quick, quick
	if rare() {
		replica = 50 * ms
		if !*removed {
			archive = 90 * ms
		}
	}
	fanOut(queryShard, func() { queryArchive(archive) }, func() { queryReplica(replica) }, queryShard)
}

func queryArchive(delay time.Duration) { backend.get(answerIn(delay)) }
func queryReplica(delay time.Duration) { backend.get(answerIn(delay)) }

// serveStatement computes for a large account while its child fetches. The
// child takes longer, so it is the cause; after the fix, the computing remains.
func serveStatement(http.ResponseWriter, *http.Request) {
	fetchProfile()
	large := rare()
	fetched := make(chan struct{})
	go func() {
		fetchHistory(large)
		close(fetched)
	}()
	if large {
		buildSummary()
	}
	renderPage()
	<-fetched
}

func fetchHistory(large bool) {
	delay := quick
	if large && !*removed {
		delay = 90 * ms
	}
	backend.get(answerIn(delay))
}

func buildSummary() { digest(35 * ms) }
