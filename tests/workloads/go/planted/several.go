package main

// The distribution of durations is not one tail with one cause.

import (
	"math/rand/v2"
	"net/http"
	"time"
)

// serveCheckout has two causes in the same requests, in shares of 2 to 1.
func serveCheckout(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if unlucky() {
		fetchRecommendations()
		printInvoice(slow / 2)
	}
}

// serveRefund has three, in shares of 5, 3 and 2.
func serveRefund(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if unlucky() {
		askBank(45 * ms)
		printInvoice(27 * ms)
		waitToRetry(18 * ms)
	}
}

// serveProduct has two causes of one size, in different requests.
func serveProduct(http.ResponseWriter, *http.Request) {
	fetchProfile()
	n := requestNumber.Add(1)
	switch {
	case *removed:
	case isChosen(n, 100):
		askBank(slow)
	case isChosen(n+50, 100):
		printInvoice(slow)
	}
}

func askBank(delay time.Duration)     { backend.get(answerIn(delay)) }
func printInvoice(cost time.Duration) { rank(cost) }
func waitToRetry(delay time.Duration) { time.Sleep(delay) }

// serveWishlist is slow in one request of a hundred, so p99 may be a normal one.
func serveWishlist(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if isChosen(requestNumber.Add(1), 100) && !*removed {
		fetchRecommendations()
	}
}

// serveArticle misses its cache a third of the time, which is normal, and costs
// more than the plant does.
func serveArticle(http.ResponseWriter, *http.Request) {
	n := requestNumber.Add(1)
	fetchProfile()
	if rand.NewPCG(uint64(n), *seed).Uint64()%3 == 0 {
		loadArticle()
	}
	if isChosen(n, 20) && !*removed {
		waitToRetry(25 * ms)
	}
}

func loadArticle() { backend.get(answerIn(40 * ms)) }
