package main

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// meter keeps the service's own record of its requests, to check longpole against.
type meter struct {
	next http.Handler

	mu        sync.Mutex
	durations []time.Duration
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	io.Copy(io.Discard, r.Body)
	m.next.ServeHTTP(w, r)
	m.note(start)
	io.WriteString(w, "ok\n")
}

func (m *meter) note(start time.Time) {
	elapsed := time.Since(start)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.durations = append(m.durations, elapsed)
}

// take returns the durations since the last call.
func (m *meter) take() []time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.durations
	m.durations = nil
	return taken
}
