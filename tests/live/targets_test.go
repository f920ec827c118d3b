package live

// The ways to name and reach a target.

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// expectCaptures takes a short trace of a startLoadedService, profiler included.
func expectCaptures(t *testing.T, target string, flags ...string) {
	t.Helper()
	answer := explain(t, target, append(flags, "--duration", "1s")...)
	answer.endpoint(t, downstreamHTTP.handler)
	if answer.warns("cpu_profiler_unavailable") || answer.warns("truncated") {
		t.Errorf("want a whole capture with CPU samples from %s, got %v", target, answer.Warnings)
	}
}

func TestTargetSpellings(t *testing.T) {
	t.Parallel()
	service := startLoadedService(t, newestGo)
	address := strings.TrimPrefix(service.DebugURL, "http://")
	for _, target := range []string{
		address,
		strings.Replace(address, "127.0.0.1", "localhost", 1),
		address + "/debug/pprof/",
		service.DebugURL,
		service.DebugURL + "/",
		service.DebugURL + "/debug/pprof",
		service.DebugURL + "/debug/pprof/",
		service.DebugURL + "/debug/pprof/trace",
	} {
		expectCaptures(t, target)
		service.expectLeftAlone()
	}
	explain(t, service.DebugURL+"/debug/pprof/trace?seconds=1").endpoint(t, downstreamHTTP.handler)
}

func TestPathPrefix(t *testing.T) {
	t.Parallel()
	service := startLoadedService(t, oldestGo)
	gateway := startServer(t, http.StripPrefix("/internal/shop", service.debugProxy()))
	for _, path := range []string{"/internal/shop", "/internal/shop/debug/pprof/"} {
		expectCaptures(t, gateway.URL+path)
		service.expectLeftAlone()
	}
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	gateway := httptest.NewUnstartedServer(startLoadedService(t, newestGo).debugProxy())
	gateway.Config.ErrorLog = log.New(io.Discard, "", 0) // one handshake is meant to fail
	gateway.StartTLS()
	t.Cleanup(gateway.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw}), 0o644))

	longpole(t, "latency", gateway.URL).expectRefusal("certificate", "--ca-file")
	// The certificate is trusted, but names 127.0.0.1 and not localhost.
	byOtherName := strings.Replace(gateway.URL, "127.0.0.1", "localhost", 1)
	longpole(t, "latency", byOtherName, "--ca-file", authority).expectRefusal("certificate")
	expectCaptures(t, gateway.URL, "--ca-file", authority)
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	proxy := startLoadedService(t, newestGo).debugProxy()
	gateway := startServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open:sesame" || r.Header.Get("X-Team") != "a, b" {
			http.Error(w, "a token is needed here", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))

	longpole(t, "latency", gateway.URL).expectRefusal("401", "a token is needed here", "--header")
	expectCaptures(t, gateway.URL, "--header", "Authorization: Bearer open:sesame", "--header", "X-Team: a, b")
}

func TestRequestOfLiveTarget(t *testing.T) {
	t.Parallel()
	service := startLoadedService(t, newestGo)
	longpole(t, "latency", service.DebugURL, "--request", "42").expectExit(2).expectStderr("--request")
	drawRequest(t, service.DebugURL, "slowest", "--duration", "1s")
}
