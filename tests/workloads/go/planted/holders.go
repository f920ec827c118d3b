package main

// A background job takes what requests need, and keeps it. The fix gives the job a share of its own.

import (
	"net/http"
	"sync"
	"time"
)

var priceList = newClient(&http.Transport{MaxConnsPerHost: poolSize})

func servePrice(http.ResponseWriter, *http.Request) {
	fetchProfile()
	fetchPrice()
}

func fetchPrice() { priceList.get(answerIn(quick)) }

func startArchiving() { periodically(func() { fanOut(pullArchive, pullArchive) }) }

func pullArchive() {
	through := priceList
	if *removed {
		through = backend
	}
	through.get(answerIn(slow))
}

type slots chan struct{}

func (s slots) take()     { s <- struct{}{} }
func (s slots) giveBack() { <-s }

var renderers = make(slots, poolSize)

func servePreview(http.ResponseWriter, *http.Request) {
	fetchProfile()
	renderPreview()
}

func renderPreview() {
	renderers.take()
	defer renderers.giveBack()
	backend.get(answerIn(quick))
}

func startPrinting() { periodically(func() { fanOut(printCatalog, printCatalog) }) }

func printCatalog() {
	if !*removed {
		renderers.take()
		defer renderers.giveBack()
	}
	uploadPages()
}

func uploadPages() { backend.get(answerIn(slow)) }

// serveTicket has enough slots while the job leaves it all four, but not with one.
var counters = make(slots, 4)

func serveTicket(http.ResponseWriter, *http.Request) { issueTicket() }

func issueTicket() {
	counters.take()
	defer counters.giveBack()
	backend.get(answerIn(8 * ms))
}

func startAudits() { periodically(func() { fanOut(auditTill, auditTill, auditTill) }) }

func auditTill() {
	if !*removed {
		counters.take()
		defer counters.giveBack()
	}
	backend.get(answerIn(2 * slow))
}

var tariffs sync.RWMutex

// serveTariff only reads. It waits for a writer, which is brief, and waits for a long read.
func serveTariff(http.ResponseWriter, *http.Request) {
	readTariff()
	fetchProfile()
}

func readTariff() {
	tariffs.RLock()
	defer tariffs.RUnlock()
	sink.Add(1)
}

func startTariffJobs() {
	periodically(publishTariffs)
	go func() {
		for range time.Tick(10 * ms) {
			updateTariff()
		}
	}()
}

func updateTariff() {
	tariffs.Lock()
	defer tariffs.Unlock()
	sink.Add(1)
}

func publishTariffs() {
	if !*removed {
		tariffs.RLock()
		defer tariffs.RUnlock()
	}
	backend.get(answerIn(slow))
}
