package dotnet

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"
)

var webRuntimes = []string{"dotnet-8", "dotnet-10"}

const (
	requestsPerSecond = 200
	maxInFlight       = 64
	maxRequests       = 120 * requestsPerSecond
	// warmUpRequests lets the service compile its code and open its connections.
	warmUpRequests = 150
)

// A webService is a running tests/workloads/dotnet/web.
type webService struct {
	*target
	URL string
}

// startWeb takes "planted" or "removed" as the state of the case's cause.
func startWeb(t *testing.T, runtime, name, state string) *webService {
	t.Helper()
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		milliseconds, _ := strconv.Atoi(request.FormValue("ms"))
		time.Sleep(time.Duration(milliseconds) * time.Millisecond)
	}))
	t.Cleanup(backend.Close)
	s := &webService{target: start(t, nil, toolchain(t, runtime), build(t, "tests/workloads/dotnet/web"), name, state, backend.URL)}
	must(t, json.Unmarshal([]byte(s.greeting), s))
	return s
}

func startLoadedWeb(t *testing.T, runtime, name string) *webService {
	t.Helper()
	s := startWeb(t, runtime, name, "planted")
	s.startLoad(orderPath)
	s.awaitRequests(warmUpRequests)
	return s
}

func orderPath(number int) string { return fmt.Sprint("/orders/", number) }

// startLoad sends requests on a fixed schedule, so that a stall catches as many as it would in production.
// Failures are ignored: some tests kill the service, and the service keeps its own count.
func (s *webService) startLoad(path func(number int) string) (stop func()) {
	return s.startLoadAt(requestsPerSecond, path)
}

func (s *webService) startLoadAt(rate time.Duration, path func(number int) string) (stop func()) {
	client := &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: maxInFlight}}
	stopping := make(chan struct{})
	inFlight := make(chan struct{}, maxInFlight)
	var running sync.WaitGroup
	running.Add(1)
	go func() {
		defer running.Done()
		schedule := time.NewTicker(time.Second / rate)
		defer schedule.Stop()
		for number := 1; number <= maxRequests; number++ {
			<-schedule.C
			select {
			case <-stopping:
				return
			case inFlight <- struct{}{}:
			}
			running.Add(1)
			go func() {
				defer running.Done()
				if response, err := client.Get(s.URL + path(number)); err == nil {
					_, _ = io.Copy(io.Discard, response.Body)
					_ = response.Body.Close()
				}
				<-inFlight
			}()
		}
	}()
	stop = sync.OnceFunc(func() {
		close(stopping)
		running.Wait()
		client.CloseIdleConnections()
	})
	s.t.Cleanup(stop)
	return stop
}

// takeServed returns when each request since the last call began and ended, by the service's own clock.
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

// awaitTracing returns once the probe is over, and the sessions for code and for requests are both on.
func (s *webService) awaitTracing() {
	s.t.Helper()
	waitUntil(s.t, "requests are traced", func() bool {
		before := s.sessions()
		time.Sleep(200 * time.Millisecond)
		return min(before, s.sessions()) >= 2
	})
}
