package dotnet

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

var webRuntimes = []string{"dotnet-8", "dotnet-10"}

// stackless8 is .NET 8, started so that longpole can leave stacks out.
const stackless8 = "dotnet-8-stackless"

// warmUpRequests lets the service compile its code and open its connections.
const warmUpRequests = 150

// A webService is a running web or store, of tests/workloads/dotnet.
type webService struct {
	*target
	URL, Certificate string
	client           *http.Client
}

// startBackend answers /?ms=N after that long, or as soon as its client has given up.
func startBackend(t *testing.T) (url string) {
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		milliseconds, _ := strconv.Atoi(request.FormValue("ms"))
		select {
		case <-time.After(time.Duration(milliseconds) * time.Millisecond):
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(backend.Close)
	return backend.URL
}

// startService takes the arguments and the environment that shared/Service.cs describes.
func startService(t *testing.T, runtime, program string, environment []string, arguments ...string) *webService {
	t.Helper()
	if runtime == stackless8 {
		runtime, environment = "dotnet-8", append(environment, "DOTNET_EventPipeEnableStackwalk=1")
	}
	if runtime == "dotnet-6" || runtime == "dotnet-7" {
		program += "6"
	}
	command := append([]string{toolchain(t, runtime), build(t, "tests/workloads/dotnet/"+program)}, arguments...)
	s := &webService{target: start(t, environment, command...)}
	must(t, json.Unmarshal([]byte(s.greeting), s))
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(s.Certificate))
	s.client = &http.Client{Timeout: patience, Transport: &http.Transport{
		MaxIdleConnsPerHost: rig.MaxInFlight,
		ForceAttemptHTTP2:   true,
		TLSClientConfig:     &tls.Config{RootCAs: trusted},
	}}
	t.Cleanup(s.client.CloseIdleConnections)
	return s
}

// startWeb takes "planted" or "removed" as the state of the case's cause.
func startWeb(t *testing.T, runtime, name, state string) *webService {
	t.Helper()
	return startService(t, runtime, "web", nil, name, state, startBackend(t))
}

func startLoadedWeb(t *testing.T, runtime, name string) *webService {
	t.Helper()
	s := startWeb(t, runtime, name, "planted")
	s.startLoad(orderPath)
	s.awaitRequests(warmUpRequests)
	return s
}

func orderPath(number int) string { return fmt.Sprint("/orders/", number) }

func (s *webService) startLoad(path func(number int) string) {
	s.startLoadAt(rig.RequestsPerSecond, path)
}

func (s *webService) startLoadAt(perSecond int, path func(number int) string) {
	rig.StartLoad(s.t, perSecond, func(number int) { s.get(path(number)) })
}

func (s *webService) get(path string) { drain(s.client.Get(s.URL + path)) }

// drain ignores failures: some tests kill the service, and the service keeps its own count.
func drain(response *http.Response, err error) {
	if err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
}

// takeServed returns when each request since the last call began and ended, on the monotonic clock.
func (s *webService) takeServed() (served [][2]int64) {
	s.t.Helper()
	const fullBatch = 1000
	for {
		var batch [][2]int64
		must(s.t, json.Unmarshal([]byte(s.ask("served")), &batch))
		if served = append(served, batch...); len(batch) < fullBatch {
			return served
		}
	}
}

func (s *webService) awaitRequests(count int) {
	s.t.Helper()
	s.takeServed()
	waitUntil(s.t, "the service has served enough requests", func() bool {
		count -= len(s.takeServed())
		return count <= 0
	})
}

// awaitCompiler returns once hot code has been optimised. For large libraries that takes a whole core for
// seconds, which would be a cause of its own.
func (s *webService) awaitCompiler() {
	s.t.Helper()
	compiled := func() int {
		count, err := strconv.Atoi(s.ask("compiled"))
		must(s.t, err)
		return count
	}
	const fewMethods, longEnough = 50, 25 * time.Second
	for deadline := time.Now().Add(longEnough); time.Now().Before(deadline); {
		before := compiled()
		s.awaitRequests(warmUpRequests)
		if compiled()-before < fewMethods {
			return
		}
	}
}

// awaitTracing returns once the probe is over, and the sessions for code and for requests are both on.
func (s *webService) awaitTracing() {
	s.t.Helper()
	waitUntil(s.t, "requests are traced", func() bool {
		before := s.sessions()
		time.Sleep(200 * time.Millisecond)
		return min(before, s.sessions()) >= 2
	})
}
