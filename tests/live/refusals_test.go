package live

// Targets that give no trace. Each error has the server's own words and a next step.

import (
	"io"
	"net/http"
	"testing"
)

func TestConnectionRefused(t *testing.T) {
	t.Parallel()
	address := reserveAddress(t)
	longpole(t, "latency", address).expectRefusal(address, "refused", "net/http/pprof")
}

func TestNoDebugRoutes(t *testing.T) {
	t.Parallel()
	server := startServer(t, http.NotFoundHandler())
	longpole(t, "latency", server.URL).expectRefusal("404 page not found", "net/http/pprof")
}

func TestPageForEveryPath(t *testing.T) {
	t.Parallel()
	server := startServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, "<!DOCTYPE html><html><title>Shop</title><div id=app></div></html>")
	}))
	longpole(t, "latency", server.URL).expectRefusal("HTML", "pprof")
}

func TestIdleService(t *testing.T) {
	t.Parallel()
	service := startService(t, newestGo, downstreamHTTP.name)
	longpole(t, "latency", service.DebugURL, "--duration", "1s").expectRefusal("request")
}

func TestTracerInUse(t *testing.T) {
	t.Parallel()
	for _, goVersion := range goVersions {
		t.Run(goVersion, func(t *testing.T) {
			service := startLoadedService(t, goVersion)
			service.occupy("trace")
			service.awaitTracing()
			longpole(t, "latency", service.DebugURL).expectRefusal("Could not enable tracing", "at a time")
			if !service.isTracing() {
				t.Error("the other client's trace was stopped")
			}
		})
	}
}

func TestWriteTimeout(t *testing.T) {
	t.Parallel()
	t.Run("refused by "+oldestGo, func(t *testing.T) {
		service := startLoadedService(t, oldestGo, "-write-timeout", "5s")
		longpole(t, "latency", service.DebugURL).expectRefusal("exceeds server's WriteTimeout", "--duration")
		service.expectLeftAlone()
		expectCaptures(t, service.DebugURL) // the next step works
	})
	t.Run("extended by "+newestGo, func(t *testing.T) {
		service := startLoadedService(t, newestGo, "-write-timeout", "2s")
		if answer := explain(t, service.DebugURL, "--duration", "3s"); answer.warns("truncated") {
			t.Errorf("want a whole capture, got %v", answer.Warnings)
		}
	})
}
