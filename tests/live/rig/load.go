package rig

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
)

// StartLoad sends requests until the test ends, or until it is stopped.
func (s *Service) StartLoad() (stop func()) {
	client := s.newClient()
	s.T.Cleanup(client.CloseIdleConnections)
	stopSending := StartLoad(s.T, RequestsPerSecond, func(int) { s.sendRequest(client) })
	return func() {
		stopSending()
		client.CloseIdleConnections()
	}
}

func (s *Service) newClient() *http.Client {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(s.Certificate))
	return &http.Client{Timeout: Patience, Transport: &http.Transport{
		MaxIdleConnsPerHost: MaxInFlight,
		ForceAttemptHTTP2:   true,
		TLSClientConfig:     &tls.Config{RootCAs: trusted},
	}}
}

// emptyMessage is gRPC's frame for a message with no fields set.
const emptyMessage = "\x00\x00\x00\x00\x00"

// sendRequest ignores failures: some tests kill the service, and the service
// keeps its own count.
func (s *Service) sendRequest(client *http.Client) {
	var response *http.Response
	var err error
	switch s.Method {
	case http.MethodPost:
		response, err = client.Post(s.URL, "text/plain", strings.NewReader(strings.Repeat("body ", 2000)))
	case "GRPC":
		response, err = client.Post(s.URL, "application/grpc", strings.NewReader(emptyMessage))
	default:
		response, err = client.Get(s.URL)
	}
	if err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
		s.Answered.Add(1)
	}
}
