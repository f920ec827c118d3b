package live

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
	tracerFunction   = "runtime/trace."
	profilerFunction = "runtime/pprof.profileWriter"
)

func isRunning(debugURL, function string) bool {
	response, err := http.Get(debugURL + "/debug/pprof/goroutine?debug=1")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	dump, _ := io.ReadAll(response.Body)
	return strings.Contains(string(dump), function)
}

func awaitRunning(t *testing.T, debugURL, function string) {
	t.Helper()
	waitUntil(t, function+" runs", func() bool { return isRunning(debugURL, function) })
}

// occupy reads the profile "trace" or "profile" until the test ends, as a colleague might.
func (s *service) occupy(profile string) {
	ctx, cancel := context.WithCancel(context.Background())
	s.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.DebugURL+"/debug/pprof/"+profile+"?seconds=120", nil)
	must(s.t, err)
	go func() {
		if response, err := http.DefaultClient.Do(request); err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}()
}

// expectLeftAlone checks that longpole holds neither the tracer nor the profiler.
func (s *service) expectLeftAlone() {
	s.t.Helper()
	s.awaitTracingStopped()
	waitUntil(s.t, "the CPU profiler stops", func() bool { return !isRunning(s.DebugURL, profilerFunction) })
}

// debugProxy stands for the gateway in front of a service's debug endpoint.
func (s *service) debugProxy() http.Handler {
	target, err := url.Parse(s.DebugURL)
	must(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval = -1
	// longpole hangs up on the profiler by design, which is no news.
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return proxy
}
