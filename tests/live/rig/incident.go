package rig

import (
	"io"
	"net/http"
	"os/exec"
	"testing"
)

// StartIncidentService runs a service whose requests go wrong on demand.
func StartIncidentService(t *testing.T, goVersion string, flags ...string) *Service {
	t.Helper()
	return StartSpeaking(t, exec.Command(BuildProgram(t, goVersion, "tests/workloads/go/incident"), flags...))
}

// Provoke sends one request that goes wrong, and waits for its answer.
func (s *Service) Provoke(query string) {
	if response, err := http.Get(s.URL + "?" + query); err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}

// ProvokeEvery sends a steady load in which every nth request has the query.
func (s *Service) ProvokeEvery(t *testing.T, nth int, query string) (stop func()) {
	return s.ProvokeAt(t, RequestsPerSecond, nth, query)
}

func (s *Service) ProvokeAt(t *testing.T, perSecond, nth int, query string) (stop func()) {
	return StartLoad(t, perSecond, func(number int) {
		if number%nth == 0 {
			s.Provoke(query)
		} else {
			s.Provoke("")
		}
	})
}

func (s *Service) Served() (count int) {
	s.ask("served", &count)
	return count
}

func (s *Service) ServeMore(count int) {
	s.T.Helper()
	goal := s.Served() + count
	WaitUntil(s.T, "more requests are served", func() bool { return s.Served() >= goal })
}
