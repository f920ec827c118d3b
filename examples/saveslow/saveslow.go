//go:build go1.25

// Package saveslow saves Go's in-process flight recorder when a request is slow.
// `longpole latency FILE` explains one such file, and `longpole latency FOLDER` all.
//
//	saver := &saveslow.Saver{Folder: "/var/tmp/traces", SlowerThan: 500 * time.Millisecond}
//	if err := saver.Start(); err != nil { ... }
//	defer saver.Stop()
//	http.ListenAndServe(address, saver.Wrap(tracetask.Wrap(mux)))
//
// Unlike `longpole record`, it leaves /debug/pprof/trace free for others, but it
// saves nothing if the process crashes.
package saveslow

import (
	"cmp"
	"errors"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime/trace"
	"sync"
	"time"
)

// A Saver must be started before it wraps a handler. A process can run only one.
type Saver struct {
	Folder     string
	SlowerThan time.Duration
	Cooldown   time.Duration // between snapshots; 30 s if zero
	MaxFiles   int           // of its own, after which the oldest goes; 20 if zero

	recorder *trace.FlightRecorder
	mu       sync.Mutex // held while a snapshot is written
	next     time.Time
	saved    []string
}

// Start begins to keep the last ten seconds of trace in memory.
func (s *Saver) Start() error {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return err
	}
	s.recorder = trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: 10 * time.Second, MaxBytes: 64 << 20})
	return s.recorder.Start()
}

// Stop waits for a snapshot that is being written.
func (s *Saver) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recorder.Stop()
}

// Wrap times each request. It never makes one wait for the disk.
func (s *Saver) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		next.ServeHTTP(w, r)
		if time.Since(start) > s.SlowerThan && s.mu.TryLock() {
			go s.saveAndUnlock()
		}
	})
}

func (s *Saver) saveAndUnlock() {
	defer s.mu.Unlock()
	if time.Now().Before(s.next) {
		return
	}
	s.next = time.Now().Add(cmp.Or(s.Cooldown, 30*time.Second))
	// The request is not over until net/http has sent its response, and only a
	// request that ends inside a trace can be explained.
	time.Sleep(100 * time.Millisecond)
	if err := s.save(); err != nil {
		log.Printf("saveslow: %v", err)
	}
}

// The file gets its name only once it is whole.
func (s *Saver) save() error {
	file, err := os.CreateTemp(s.Folder, ".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = s.recorder.WriteTo(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	name := filepath.Join(s.Folder, time.Now().UTC().Format("20060102T150405.000Z")+".trace")
	if err := os.Rename(file.Name(), name); err != nil {
		return err
	}
	if s.saved = append(s.saved, name); len(s.saved) <= cmp.Or(s.MaxFiles, 20) {
		return nil
	}
	oldest := s.saved[0]
	s.saved = s.saved[1:]
	return os.Remove(oldest)
}
