package main

// Routes whose requests get stuck, queue up, or stay open and are healthy.

import (
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

var (
	accounts, journal sync.Mutex
	rates             sync.RWMutex
	renderers         = make(chan struct{}, 2)
	mail              = make(chan string)
	news              = make(chan string)
)

func addBacklogRoutes(mux *http.ServeMux) {
	mux.Handle("GET /transfer", action(serveTransfer))
	mux.Handle("GET /audit", action(serveAudit))
	mux.Handle("GET /quote", action(serveQuote))
	mux.Handle("GET /refresh", action(serveRefresh))
	mux.Handle("GET /convert", action(serveConversion))
	mux.Handle("GET /signup", action(serveSignup))
	mux.Handle("GET /preview", action(servePreview))
	mux.Handle("GET /resize", action(serveResize))
	mux.Handle("GET /updates", action(serveUpdates))
	mux.HandleFunc("GET /chat", serveChat)
}

// An action is a handler with nothing to say.
type action func(*http.Request)

func (a action) ServeHTTP(_ http.ResponseWriter, r *http.Request) { a(r) }

func serveTransfer(*http.Request)   { postTransfer() }
func serveAudit(*http.Request)      { auditJournal() }
func serveQuote(r *http.Request)    { fetchQuote(r.FormValue("from")) }
func serveRefresh(r *http.Request)  { go refreshRates(r.FormValue("from")) }
func serveConversion(*http.Request) { readRate() }
func serveSignup(*http.Request)     { queueMail() }
func servePreview(*http.Request)    { withRenderer(renderPreview) }
func serveResize(r *http.Request)   { resizeImage(r.FormValue("rounds")) }
func serveUpdates(r *http.Request)  { awaitNews(r.FormValue("wait")) }

// postTransfer and auditJournal take the same locks in opposite order, and wait long enough to meet.
func postTransfer() {
	accounts.Lock()
	defer accounts.Unlock()
	time.Sleep(2 * time.Millisecond)
	journal.Lock()
	defer journal.Unlock()
}

func auditJournal() {
	journal.Lock()
	defer journal.Unlock()
	time.Sleep(200 * time.Millisecond)
	accounts.Lock()
	defer accounts.Unlock()
}

func fetchQuote(url string) { download(url) }

func download(url string) {
	if response, err := http.Get(url); err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}

func refreshRates(url string) {
	rates.Lock()
	defer rates.Unlock()
	download(url)
}

func readRate() {
	rates.RLock()
	defer rates.RUnlock()
	time.Sleep(time.Microsecond)
}

// Nothing receives the mail.
func queueMail() { mail <- "welcome" }

func withRenderer(work func()) {
	renderers <- struct{}{}
	defer func() { <-renderers }()
	work()
}

func renderPreview() { time.Sleep(40 * time.Millisecond) }

var checksum uint64

func resizeImage(rounds string) {
	count, _ := strconv.Atoi(rounds)
	var sum uint64
	for round := range count {
		sum = sum*31 + uint64(round)
	}
	checksum = sum
}

func awaitNews(wait string) {
	length, _ := time.ParseDuration(wait)
	select {
	case <-news:
	case <-time.After(length):
	}
}

// serveChat takes over its connection, as a WebSocket does, and reads until the client leaves.
func serveChat(w http.ResponseWriter, _ *http.Request) {
	socket, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer socket.Close()
	io.WriteString(socket, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
	io.Copy(io.Discard, buffered)
}
