// Planted is an HTTP service with one known cause of slow requests, beside a
// decoy: a steady cost that is larger in total but the same for every request.
// It is built for about 200 requests a second, of which a few percent are slowed.
//
// It announces itself with one line of JSON, then answers commands on standard
// input (see control.go) and exits when that closes.
package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"flag"
	"io"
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

	requests := new(meter)
	var hello announcement
	if chosen.serve != nil {
		hello = chosen.serve(requests)
	} else {
		hello = serveHTTP(chosen.handler, requests)
	}

	debug := httptest.NewUnstartedServer(http.DefaultServeMux)
	debug.Config.WriteTimeout = *writeTimeout
	debug.Start()
	hello.DebugURL = debug.URL

	replies := json.NewEncoder(os.Stdout)
	replies.Encode(hello)
	obeyCommands(replies, requests)
}

type announcement struct {
	Method      string `json:"method"`
	URL         string `json:"url"`
	DebugURL    string `json:"debug_url"`
	Certificate string `json:"certificate,omitempty"`
}

func serveHTTP(handler http.HandlerFunc, requests *meter) announcement {
	hello := announcement{Method: http.MethodGet}
	if *protocol == "http1-post" {
		hello.Method = http.MethodPost
	}
	mux := http.NewServeMux()
	mux.HandleFunc(hello.Method+" /work", handler)
	requests.next = mux
	if *tasks {
		requests.next = tracetask.Wrap(mux)
	}
	server := startServer(requests)
	hello.URL = server.URL + "/work"
	if server.TLS != nil {
		hello.Certificate = inPEM(server.Certificate())
	}
	return hello
}

func inPEM(certificate *x509.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
}

// startServer uses httptest for its loopback listener and its certificate. The
// server inside is an ordinary http.Server.
func startServer(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	// The meter writes to hijacked connections too.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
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
