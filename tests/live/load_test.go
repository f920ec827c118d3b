package live

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	requestsPerSecond = 200
	maxInFlight       = 64
	maxRequests       = 120 * requestsPerSecond
)

// startLoad sends requests on a fixed schedule, not one after another, so that a
// stall in the service catches as many as it would in production. Stopping waits
// for those in flight, and happens by itself when the test ends.
func (s *service) startLoad() (stop func()) {
	client := s.newClient()
	stopping := make(chan struct{})
	inFlight := make(chan struct{}, maxInFlight)
	var running sync.WaitGroup
	running.Add(1)
	go func() {
		defer running.Done()
		schedule := time.NewTicker(time.Second / requestsPerSecond)
		defer schedule.Stop()
		for range maxRequests {
			<-schedule.C
			select {
			case <-stopping:
				return
			case inFlight <- struct{}{}:
			}
			running.Add(1)
			go func() {
				defer running.Done()
				s.sendRequest(client)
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

func (s *service) newClient() *http.Client {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(s.Certificate))
	return &http.Client{Timeout: patience, Transport: &http.Transport{
		MaxIdleConnsPerHost: maxInFlight,
		ForceAttemptHTTP2:   true,
		TLSClientConfig:     &tls.Config{RootCAs: trusted},
	}}
}

// sendRequest ignores failures: some tests kill the service, and the service
// keeps its own count.
func (s *service) sendRequest(client *http.Client) {
	send := client.Get
	if s.Method == http.MethodPost {
		send = func(url string) (*http.Response, error) {
			return client.Post(url, "text/plain", strings.NewReader(strings.Repeat("body ", 2000)))
		}
	}
	if response, err := send(s.URL); err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}
