package main

// The service or its machine is far larger, deeper or busier than usual.

import (
	"net/http"
	"runtime"
	"time"
)

func widen() {
	runtime.GOMAXPROCS(64)
	for range 100_000 {
		go subscribe(0)
	}
	runtime.GC()
}

// underMiddleware puts more frames above a handler than a trace keeps.
func underMiddleware(handler http.HandlerFunc) http.HandlerFunc {
	for range 80 {
		next := handler
		handler = func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(w, r) }
	}
	return handler
}

// serveThread puts as many below it.
func serveThread(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if unlucky() {
		walkReplies(200)
	}
}

func walkReplies(depth int) {
	if depth == 0 {
		highlightCode()
		return
	}
	walkReplies(depth - 1)
}

func highlightCode() {
	rank(slow / 2)
	digest(slow / 2)
}

// hogCPUs makes this process a bad neighbour to a service, for a bounded time.
func hogCPUs() {
	runtime.GOMAXPROCS(2*runtime.NumCPU() + 1)
	for range 2 * runtime.NumCPU() {
		go digest(30 * time.Second)
	}
}
