package main

// The request's own goroutine computes.

import "net/http"

// serveOrder never blocks, so without tasks most of its requests leave no event
// that names it.
func serveOrder(http.ResponseWriter, *http.Request) {
	if unlucky() {
		repriceOrder()
	}
	renderPage()
}

// repriceOrder is the cause as a whole: no one callee holds much of it.
func repriceOrder() {
	applyDiscounts()
	computeTax()
	convertCurrency()
	chooseCarrier()
}

func applyDiscounts()  { rank(slow / 4) }
func computeTax()      { digest(slow / 4) }
func convertCurrency() { digest(slow / 4) }
func chooseCarrier()   { rank(slow / 4) }

// Each session has one connection, which no other request uses meanwhile.
var sessions = make(chan *client, 16)

func openSessions() {
	for range cap(sessions) {
		sessions <- newClient(&http.Transport{MaxConnsPerHost: 1})
	}
}

// serveTransfer computes while its connection's reader waits idly on the
// network. That wait must not replace the computation.
func serveTransfer(http.ResponseWriter, *http.Request) {
	session := <-sessions
	defer func() { sessions <- session }()
	fetchAccount(session)
	if unlucky() {
		scoreRisk()
	}
	postLedger(session)
	renderPage()
}

func fetchAccount(session *client) { session.get(answerIn(0)) }
func postLedger(session *client)   { session.get(answerIn(0)) }
func scoreRisk()                   { rank(slow) }

// serveLogin computes too briefly to be preempted. Its next event is in
// fetchToken, so only CPU samples can name verifySignature.
func serveLogin(http.ResponseWriter, *http.Request) {
	if unlucky() {
		verifySignature()
	}
	fetchToken()
	signCookie()
}

func verifySignature() { digest(5 * ms) }
func fetchToken()      { backend.get(answerIn(0)) }
func signCookie()      { digest(ms / 2) }
