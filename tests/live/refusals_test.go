package live

// Targets that give no trace. Each error has the server's own words and a next step.

import (
	"io"
	"net/http"
	"testing"

	"longpole/tests/live/rig"
)

func TestConnectionRefused(t *testing.T) {
	t.Parallel()
	address := reserveAddress(t)
	rig.Longpole(t, "latency", address).ExpectRefusal(address, "refused", "net/http/pprof")
}

func TestNoDebugRoutes(t *testing.T) {
	t.Parallel()
	server := rig.StartServer(t, http.NotFoundHandler())
	rig.Longpole(t, "latency", server.URL).ExpectRefusal("404 page not found", "net/http/pprof")
}

func TestPageForEveryPath(t *testing.T) {
	t.Parallel()
	server := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, "<!DOCTYPE html><html><title>Shop</title><div id=app></div></html>")
	}))
	rig.Longpole(t, "latency", server.URL).ExpectRefusal("HTML", "pprof")
}

func TestIdleService(t *testing.T) {
	t.Parallel()
	service := rig.StartService(t, rig.NewestGo, rig.LoadedCase)
	rig.Longpole(t, "latency", service.DebugURL, "--duration", "1s").ExpectRefusal("request")
}

func TestTracerInUse(t *testing.T) {
	t.Parallel()
	for _, goVersion := range rig.GoVersions {
		t.Run(goVersion, func(t *testing.T) {
			service := rig.StartLoadedService(t, goVersion)
			service.Occupy("trace")
			service.AwaitTracing()
			rig.Longpole(t, "latency", service.DebugURL).ExpectRefusal("Could not enable tracing", "at a time")
			if !service.IsTracing() {
				t.Error("the other client's trace was stopped")
			}
		})
	}
}

func TestWriteTimeout(t *testing.T) {
	t.Parallel()
	t.Run("refused by "+rig.OldestGo, func(t *testing.T) {
		service := rig.StartLoadedService(t, rig.OldestGo, "-write-timeout", "5s")
		rig.Longpole(t, "latency", service.DebugURL).ExpectRefusal("exceeds server's WriteTimeout", "--duration")
		service.ExpectLeftAlone()
		expectCaptures(t, service.DebugURL) // the next step works
	})
	t.Run("extended by "+rig.NewestGo, func(t *testing.T) {
		service := rig.StartLoadedService(t, rig.NewestGo, "-write-timeout", "2s")
		if answer := rig.Explain(t, service.DebugURL, "--duration", "3s"); answer.Warns("truncated") {
			t.Errorf("want a whole capture, got %v", answer.Warnings)
		}
	})
}
