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

	"longpole/tests/live/rig"
)

// expectCaptures takes a short trace of a startLoadedService, profiler included.
func expectCaptures(t *testing.T, target string, flags ...string) {
	t.Helper()
	answer := rig.Explain(t, target, append(flags, "--duration", "1s")...)
	answer.Endpoint(t, rig.LoadedHandler)
	if answer.Warns("cpu_profiler_unavailable") || answer.Warns("truncated") {
		t.Errorf("want a whole capture with CPU samples from %s, got %v", target, answer.Warnings)
	}
}

func TestTargetSpellings(t *testing.T) {
	t.Parallel()
	service := rig.StartLoadedService(t, rig.NewestGo)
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
		service.ExpectLeftAlone()
	}
	rig.Explain(t, service.DebugURL+"/debug/pprof/trace?seconds=1").Endpoint(t, rig.LoadedHandler)
}

func TestPathPrefix(t *testing.T) {
	t.Parallel()
	service := rig.StartLoadedService(t, rig.OldestGo)
	gateway := rig.StartServer(t, http.StripPrefix("/internal/shop", service.DebugProxy()))
	for _, path := range []string{"/internal/shop", "/internal/shop/debug/pprof/"} {
		expectCaptures(t, gateway.URL+path)
		service.ExpectLeftAlone()
	}
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	gateway := httptest.NewUnstartedServer(rig.StartLoadedService(t, rig.NewestGo).DebugProxy())
	gateway.Config.ErrorLog = log.New(io.Discard, "", 0) // one handshake is meant to fail
	gateway.StartTLS()
	t.Cleanup(gateway.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw}), 0o644))

	rig.Longpole(t, "latency", gateway.URL).ExpectRefusal("certificate", "--ca-file")
	// The certificate is trusted, but names 127.0.0.1 and not localhost.
	byOtherName := strings.Replace(gateway.URL, "127.0.0.1", "localhost", 1)
	rig.Longpole(t, "latency", byOtherName, "--ca-file", authority).ExpectRefusal("certificate")
	expectCaptures(t, gateway.URL, "--ca-file", authority)
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	proxy := rig.StartLoadedService(t, rig.NewestGo).DebugProxy()
	gateway := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open:sesame" || r.Header.Get("X-Team") != "a, b" {
			http.Error(w, "a token is needed here", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))

	rig.Longpole(t, "latency", gateway.URL).ExpectRefusal("401", "a token is needed here", "--header")
	expectCaptures(t, gateway.URL, "--header", "Authorization: Bearer open:sesame", "--header", "X-Team: a, b")
}

func TestRequestOfLiveTarget(t *testing.T) {
	t.Parallel()
	service := rig.StartLoadedService(t, rig.NewestGo)
	rig.Longpole(t, "latency", service.DebugURL, "--request", "42").ExpectExit(2).ExpectStderr("--request")
	rig.DrawRequest(t, service.DebugURL, "slowest", "--duration", "1s")
}

func TestCaptureBesideFlightRecorder(t *testing.T) {
	t.Parallel()
	service := rig.StartLoadedService(t, rig.NewestGo, "-flight-recorder", rig.NewTracePath(t))
	expectCaptures(t, service.DebugURL)
}
