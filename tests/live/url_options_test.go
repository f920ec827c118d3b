package live

// Options in the URL of a profile mean what they mean to net/http/pprof.

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"path/filepath"
	runtimepprof "runtime/pprof"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGCInTheURLForcesTwoCollections(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, newestGo, "-live", "64", "-rate", "20", "-gc-percent", "-1")
	heap := s.DebugURL + "/debug/pprof/heap?gc=1"
	expectFirst(t, rankMemory(t, heap, "--duration", "1s").InUse, "main.fillCache")
	if count := s.collections(); count != 2 {
		t.Errorf("want two collections for memory, got %d", count)
	}
	profile(t, heap).expectShare(t, "main.fillCache", 0.8)
	if count := s.collections(); count != 3 {
		t.Errorf("want one more for profile, got %d", count)
	}
}

func TestSecondsInTheURLOfTheHeapAskForItsChange(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, newestGo, "-live", "64", "-rate", "0", "-force")
	waitUntil(t, "the heap profile has the cache", func() bool { return s.collections() > 8 })
	profile(t, s.DebugURL+"/debug/pprof/heap?debug=1").expectShare(t, "main.fillCache", 0.8)
	for _, row := range profile(t, s.DebugURL+"/debug/pprof/heap?seconds=1").Functions {
		if row.Function == "main.fillCache" && row.Cum != 0 {
			t.Errorf("the cache has not changed, but got %+v", row)
		}
	}
}

var openLedgers = runtimepprof.NewProfile("example.com/shop.ledgers")

func openLedger() { openLedgers.Add(new(int), 1) }

func TestACustomProfileIsFetchedAndSavedAsItWasSent(t *testing.T) {
	t.Parallel()
	openLedger()
	var sent atomic.Pointer[[]byte]
	server := startServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Go 1.27's goroutineleak is one more profile of counts.
		r.URL.Path = strings.Replace(r.URL.Path, "goroutineleak", openLedgers.Name(), 1)
		answer := httptest.NewRecorder()
		pprof.Index(answer, r)
		body := answer.Body.Bytes()
		sent.Store(&body)
		w.WriteHeader(answer.Code)
		w.Write(body)
	}))
	for _, page := range []string{openLedgers.Name(), "goroutineleak"} {
		saved := filepath.Join(t.TempDir(), "saved")
		answer := profile(t, server.URL+"/debug/pprof/"+page, "--save", saved)
		answer.expectShare(t, "longpole/tests/live.openLedger", 1)
		if kept, _ := os.ReadFile(saved); answer.Type != openLedgers.Name() || !bytes.Equal(kept, *sent.Load()) {
			t.Errorf("want the %d bytes of %s, got %d of %s", len(*sent.Load()), page, len(kept), answer.Type)
		}
	}
}

func TestASavedCPUProfileCanGuideTheCompiler(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "default.pgo")
	live := profile(t, startAllocator(t, newestGo).DebugURL, "--duration", "2s", "--save", saved)
	tool := func(arguments ...string) string {
		output, err := goCommand(toolchain(t, newestGo), append([]string{"tool"}, arguments...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("go tool %v: %v\n%s", arguments, err, output)
		}
		return string(output)
	}
	if edges := tool("preprofile", "-i", saved); !strings.Contains(edges, "main.churn\nmain.decodeOrder\n") {
		t.Errorf("want the call of decodeOrder in\n%s", edges)
	}
	if top := tool("pprof", "-top", "-nodefraction=0", saved); !strings.Contains(top, "File: allocator") || !strings.Contains(top, "main.decodeOrder (inline)") {
		t.Errorf("want the mapping and the inlining in\n%s", top)
	}
	if live.Duration.Seconds() < 2 {
		t.Errorf("want both pieces, got %v", live.Duration)
	}
}
