package main

import (
	"bytes"
	"net/http"
	"runtime"
	"sync"
	"syscall"
	"time"
)

func placeOrder(order int) int {
	switch fault {
	case "cache":
		rememberQuote(order)
	case "event":
		openBasket(order)
	case "channel":
		queueAudit()
	case "goroutines":
		askCourier()
	case "bodies":
		fetchRates()
	case "stacks":
		dispatchVan(order)
	case "native":
		drawThumbnail()
	case "finalizer":
		printReceipt()
	case "limit":
		browseCatalog()
	case "large-objects":
		renderInvoice()
	}
	return renderPage()
}

// encode is the shared helper, which is never the answer.
//
//go:noinline
func encode(size int) []byte { return bytes.Repeat([]byte{1}, size) }

// renderPage is the decoy, which allocates the most in every case but one.
func renderPage() (size int) {
	for range 8 {
		size += len(encode(20_000))
	}
	return size
}

func renderInvoice() { encode(ifPlanted(8_000_000, 20_000)) }

func buildExport() int {
	var rows [][]byte
	for range 40 {
		for range ifPlanted(100, 1) {
			rows = append(rows, encode(50_000))
		}
		time.Sleep(20 * time.Millisecond)
	}
	return len(rows)
}

var quotes, subscribers sync.Map

func rememberQuote(order int) {
	key := ifPlanted(order, order%200)
	if _, isKnown := quotes.Load(key); !isKnown {
		quotes.Store(key, encode(40_000))
	}
}

func openBasket(order int) {
	lines := encode(40_000)
	subscribers.Store(order, func() { lines[0]++ })
	if !isPlanted {
		subscribers.Delete(order)
	}
}

var audit = make(chan []byte, 100_000)

func queueAudit() { audit <- encode(40_000) }

func shipAudit() {
	for range audit {
		time.Sleep(time.Duration(ifPlanted(200, 0)) * time.Millisecond)
	}
}

// Nobody waits for the answer, so without room in the channel it is never delivered.
func askCourier() { go awaitCourier(make(chan []byte, ifPlanted(0, 1))) }

func awaitCourier(answers chan<- []byte) { answers <- encode(20_000) }

func fetchRates() {
	if !isPlanted {
		get("/rates")
	} else if response, err := http.Get(baseURL + "/rates"); err == nil {
		_ = response.StatusCode
	}
}

func dispatchVan(order int) {
	if order%5 == 0 {
		go planRoute(250)
	}
}

//go:noinline
func planRoute(stops int) byte {
	var turns [1024]byte
	turns[stops] = 1
	if stops > 0 {
		return planRoute(stops-1) + turns[stops/2]
	}
	time.Sleep(time.Duration(ifPlanted(3_600_000, 10)) * time.Millisecond)
	return 0
}

func drawThumbnail() {
	canvas, err := syscall.Mmap(-1, 0, 60_000, syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_POPULATE)
	if err == nil && !isPlanted {
		_ = syscall.Munmap(canvas)
	}
}

type receipt struct{ paper []byte }

func printReceipt() { runtime.SetFinalizer(&receipt{encode(40_000)}, releasePrinter) }

func releasePrinter(*receipt) { time.Sleep(time.Duration(ifPlanted(1, 0)) * time.Hour) }

// The catalog needs 100 MB, so the fault is a memory limit that is barely more.
var catalog []*[976]byte

func loadCatalog() {
	for fault == "limit" && len(catalog) < 100_000 {
		catalog = append(catalog, (*[976]byte)(encode(976)))
	}
}

func browseCatalog() { encode(100_000) }
