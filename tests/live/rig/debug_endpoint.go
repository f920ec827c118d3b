package rig

// What the tests do to a /debug/pprof endpoint themselves.

import (
	"context"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// These appear in a goroutine dump only while the tracer or the CPU profiler is on.
const (
	TracerFunction   = "runtime/trace."
	ProfilerFunction = "runtime/pprof.profileWriter"
)

func IsRunning(debugURL, function string) bool {
	response, err := http.Get(debugURL + "/debug/pprof/goroutine?debug=1")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	dump, _ := io.ReadAll(response.Body)
	return strings.Contains(string(dump), function)
}

func AwaitRunning(t *testing.T, debugURL, function string) {
	t.Helper()
	// The tracer's functions show in a dump while it still waits to start, which it does until a collection ends.
	WaitUntil(t, function+" runs", func() bool {
		return IsRunning(debugURL, function) && !IsRunning(debugURL, "runtime.StartTrace")
	})
}

// Occupy reads the profile "trace" or "profile" until the test ends, as a colleague might.
func (s *Service) Occupy(profile string) {
	ctx, cancel := context.WithCancel(context.Background())
	s.T.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.DebugURL+"/debug/pprof/"+profile+"?seconds=120", nil)
	Must(s.T, err)
	go func() {
		if response, err := http.DefaultClient.Do(request); err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}()
}

// ExpectLeftAlone checks that longpole holds neither the tracer nor the profiler.
func (s *Service) ExpectLeftAlone() {
	s.T.Helper()
	s.AwaitTracingStopped()
	WaitUntil(s.T, "the CPU profiler stops", func() bool { return !IsRunning(s.DebugURL, ProfilerFunction) })
}

// DebugProxy stands for the gateway in front of a service's debug endpoint.
func (s *Service) DebugProxy() http.Handler {
	target, err := url.Parse(s.DebugURL)
	Must(s.T, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval = -1
	// longpole hangs up on the profiler by design, which is no news.
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return proxy
}
