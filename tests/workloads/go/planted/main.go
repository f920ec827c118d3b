// Planted is an HTTP service with one known cause of slow requests, beside a
// decoy: a steady cost that is larger in total but the same for every request.
// It is built for about 200 requests a second, of which a few percent are slowed.
//
// It announces itself with one line of JSON, then answers commands on standard
// input (see control.go) and exits when that closes.
package main

import (
	"encoding/json"
	"encoding/pem"
	"flag"
	"log"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"runtime"

	"longpole/examples/tracetask"
)

var (
	caseName     = flag.String("case", "", "which slowness to plant; see cases.go")
	removed      = flag.Bool("removed", false, "run the code as it would be after the fix")
	tasks        = flag.Bool("tasks", false, "open a trace task for each request")
	protocol     = flag.String("protocol", "http1", "http1, http1-tls, http2-tls, http1-post or http1-close")
	seed         = flag.Uint64("seed", 1, "decides which requests are slowed")
	backendURL   = flag.String("backend", "", "URL of a server that answers /delay/DURATION after that long")
	writeTimeout = flag.Duration("write-timeout", 0, "WriteTimeout of the debug server")
	flightFile   = flag.String("flight-recorder", "", "run a FlightRecorder, and write snapshots here (Go 1.25+)")
)

func main() {
	flag.Parse()
	runtime.GOMAXPROCS(2)
	chosen, known := cases[*caseName]
	if !known {
		log.Fatalf("unknown -case %q", *caseName)
	}
	if chosen.start != nil {
		chosen.start()
	}
	if *flightFile != "" {
		startFlightRecorder()
	}

	method := http.MethodGet
	if *protocol == "http1-post" {
		method = http.MethodPost
	}
	mux := http.NewServeMux()
	mux.HandleFunc(method+" /work", chosen.handler)
	var handler http.Handler = mux
	if *tasks {
		handler = tracetask.Wrap(mux)
	}
	requests := &meter{next: handler}
	server := startServer(requests)

	debug := httptest.NewUnstartedServer(http.DefaultServeMux)
	debug.Config.WriteTimeout = *writeTimeout
	debug.Start()

	hello := map[string]string{"method": method, "url": server.URL + "/work", "debug_url": debug.URL}
	if server.TLS != nil {
		hello["certificate"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	}
	replies := json.NewEncoder(os.Stdout)
	replies.Encode(hello)
	obeyCommands(replies, requests)
}

// startServer uses httptest for its loopback listener and its certificate. The
// server inside is an ordinary http.Server.
func startServer(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	switch *protocol {
	case "http1", "http1-post":
		server.Start()
	case "http1-close":
		server.Config.SetKeepAlivesEnabled(false)
		server.Start()
	case "http1-tls", "http2-tls":
		server.EnableHTTP2 = *protocol == "http2-tls"
		server.StartTLS()
	default:
		log.Fatalf("unknown -protocol %q", *protocol)
	}
	return server
}
