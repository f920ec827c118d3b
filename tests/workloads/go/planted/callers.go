package main

// The innermost function is shared, and the answer is whichever call makes it slow.

import (
	"net/http"
	"sync/atomic"
	"time"
)

// withRecovery is middleware, which is in every stack and never the cause.
func withRecovery(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if recover() != nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
		}()
		next.ServeHTTP(w, r)
	}
}

// routes gives the requests to several handlers in turn.
func routes(handlers ...http.HandlerFunc) http.HandlerFunc {
	var turn atomic.Int64
	return withRecovery(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[turn.Add(1)%int64(len(handlers))].ServeHTTP(w, r)
	}))
}

func itemCount() int {
	if unlucky() {
		return 60
	}
	return 2
}

func serveItems(http.ResponseWriter, *http.Request) {
	fetchProfile()
	loadItems(itemCount())
}

func loadItems(count int) {
	for range count {
		backend.get(answerIn(quick))
	}
}

// serveReport is slow every time.
func serveReport(http.ResponseWriter, *http.Request) {
	fetchProfile()
	fetchRanking()
}

func fetchRanking() { backend.get(answerIn(plantedOr(quick))) }

func serveGreeting(http.ResponseWriter, *http.Request) { fetchProfile() }

// plantedOr is how long a call takes that the plant always slows.
func plantedOr(fixed time.Duration) time.Duration {
	if *removed {
		return fixed
	}
	return slow
}

// serveInbox and serveOutbox share checkSession, which is slow now and then for both.
func serveInbox(http.ResponseWriter, *http.Request) {
	listReceived()
	fetchProfile()
}

func serveOutbox(http.ResponseWriter, *http.Request) {
	listSent()
	fetchProfile()
}

func listReceived() { checkSession() }
func listSent()     { checkSession() }

func checkSession() {
	delay := quick
	if unlucky() {
		delay = slow
	}
	backend.get(answerIn(delay))
}

func serveInvoice(http.ResponseWriter, *http.Request) {
	fetchProfile()
	fetchTaxRate()
}

// fetchTaxRate sometimes fails at its first attempt.
func fetchTaxRate() {
	first := answerIn(quick)
	if unlucky() {
		first = *backendURL + "/missing"
	}
	backend.get(first, answerIn(quick))
}
