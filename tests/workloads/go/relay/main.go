// Relay is one of several services that call each other. Which one it is depends on its flags, and on the route
// that is asked for:
//
//	/checkout/ID  calls -profile, and then all of -next at once
//	/quote/ID     calls -next
//	/tax/ID       reads the rates, which -planted locks for 80 ms about twice a second
//	/profile/ID   the decoy: it takes longer than /tax, and always does
//	/export/ID    slow, and asked for only by other clients
//	/refresh/     locks the rates once, for 900 ms
//
// It announces itself with one line of JSON, and exits when standard input closes.
package main

import (
	"encoding/json"
	"flag"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"path"
	"runtime/trace"
	"strings"
	"sync"
	"time"
)

var (
	profileURL = flag.String("profile", "", "URL of the decoy's route")
	nextURLs   = flag.String("next", "", "URLs of the routes to call, or grpc://HOST:PORT, between commas")
	planted    = flag.Bool("planted", false, "hold the lock on the rates now and then")
	deadlocked = flag.Bool("deadlocked", false, "take that lock for good, a second after tracing starts")
	logIDs     = flag.Bool("log-ids", false, "log each request's id in the trace, to check matches against")
	pace       = flag.Duration("pace", 2*time.Millisecond, "how long /tax takes; /profile takes three times that")
	seed       = flag.Uint64("seed", 1, "decides when the lock is held")

	client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	rates  sync.RWMutex

	// A build with gRPC sets these.
	serveRPC = func() (address string) { return "" }
	callRPC  func(address string)
)

func main() {
	flag.Parse()
	if *planted {
		go keepRatesFresh()
	}
	if *deadlocked {
		go migrateRates()
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/checkout/", checkout)
	mux.HandleFunc("/quote/", quote)
	mux.HandleFunc("/tax/", tax)
	mux.HandleFunc("/profile/", profile)
	mux.HandleFunc("/export/", export)
	mux.HandleFunc("/refresh/", refreshNow)
	mux.HandleFunc("/next", setNext)
	json.NewEncoder(os.Stdout).Encode(map[string]string{
		"url":       httptest.NewServer(mux).URL,
		"debug_url": httptest.NewServer(http.DefaultServeMux).URL,
		"rpc_url":   "grpc://" + serveRPC(),
	})
	io.Copy(io.Discard, os.Stdin)
}

// setNext lets two services call each other, though one of them has to start first.
func setNext(_ http.ResponseWriter, r *http.Request) { *nextURLs = r.FormValue("urls") }

func idOf(r *http.Request) string {
	if *logIDs {
		trace.Log(r.Context(), "id", path.Base(r.URL.Path))
	}
	return path.Base(r.URL.Path)
}

func checkout(w http.ResponseWriter, r *http.Request) {
	id := idOf(r)
	loadProfile(id)
	loadTax(id)
	io.WriteString(w, "paid\n")
}

func loadProfile(id string) { fetch(*profileURL, id) }

func loadTax(id string) {
	urls := strings.Split(*nextURLs, ",")
	if len(urls) == 1 {
		fetch(urls[0], id)
		return
	}
	var replicas sync.WaitGroup
	for _, url := range urls {
		replicas.Add(1)
		go func(url string) {
			defer replicas.Done()
			fetch(url, id)
		}(url)
	}
	replicas.Wait()
}

func quote(w http.ResponseWriter, r *http.Request) {
	askForRate(idOf(r))
	io.WriteString(w, "quoted\n")
}

func askForRate(id string) { fetch(*nextURLs, id) }

// fetch ignores failures, since tests stop services in any order.
func fetch(url, id string) {
	if address, isRPC := strings.CutPrefix(url, "grpc://"); isRPC {
		callRPC(address)
	} else if response, err := client.Get(url + "/" + id); err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}

func tax(w http.ResponseWriter, r *http.Request) {
	idOf(r)
	lookUpRate()
	io.WriteString(w, "20%\n")
}

// Every request takes the same time, so that their lengths do not tell them apart.
func lookUpRate() {
	rates.RLock()
	rates.RUnlock()
	time.Sleep(*pace)
}

func keepRatesFresh() {
	random := rand.New(rand.NewPCG(*seed, 0))
	for {
		time.Sleep(time.Duration(350+random.IntN(300)) * time.Millisecond)
		refreshRates(80 * time.Millisecond)
	}
}

func refreshRates(length time.Duration) {
	rates.Lock()
	defer rates.Unlock()
	time.Sleep(length)
}

func refreshNow(http.ResponseWriter, *http.Request) { refreshRates(900 * time.Millisecond) }

func migrateRates() {
	for !trace.IsEnabled() {
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(time.Second)
	rates.Lock()
	defer rates.Unlock()
	time.Sleep(time.Hour)
}

func profile(w http.ResponseWriter, r *http.Request) {
	idOf(r)
	time.Sleep(3 * *pace)
	io.WriteString(w, "someone\n")
}

func export(w http.ResponseWriter, r *http.Request) {
	idOf(r)
	time.Sleep(time.Duration(40+rand.IntN(120)) * time.Millisecond)
	io.WriteString(w, "rows\n")
}
