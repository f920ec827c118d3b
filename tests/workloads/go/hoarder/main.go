// Hoarder is a layered service whose memory goes wrong in one way, or is repaired. It sends itself 100
// requests a second.
//
//	hoarder CASE planted|removed
//
// It announces itself with one line of JSON, and exits when standard input closes. In the case "spike",
// each line of that starts one export.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"strconv"
	"time"
)

var (
	fault     = os.Args[1]
	isPlanted = os.Args[2] == "planted"
	baseURL   string
)

func ifPlanted(planted, removed int) int {
	if isPlanted {
		return planted
	}
	return removed
}

func withRequestID(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Request-Id", r.URL.RawQuery)
		next(w, r)
	}
}

func showOrder(w http.ResponseWriter, r *http.Request) {
	order, _ := strconv.Atoi(r.URL.RawQuery)
	fmt.Fprint(w, placeOrder(order))
}

func exportLedger(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, buildExport()) }

func get(path string) {
	if response, err := http.Get(baseURL + path); err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}

func keepOrdering() {
	ticks := time.Tick(10 * time.Millisecond)
	for order := range 12_000 {
		<-ticks
		get("/orders?" + strconv.Itoa(order))
	}
}

func main() {
	http.HandleFunc("/orders", withRequestID(showOrder))
	http.HandleFunc("/export", withRequestID(exportLedger))
	http.HandleFunc("/rates", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "1.08") })
	baseURL = httptest.NewServer(http.DefaultServeMux).URL
	loadCatalog()
	go shipAudit()
	go keepOrdering()
	_ = json.NewEncoder(os.Stdout).Encode(map[string]string{"debug_url": baseURL})
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		go get("/export")
	}
}
