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

	"longpole/tests/live/rig"
)

func TestGCInTheURLForcesTwoCollections(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, rig.NewestGo, "-live", "64", "-rate", "20", "-gc-percent", "-1")
	heap := s.DebugURL + "/debug/pprof/heap?gc=1"
	expectFirst(t, rankMemory(t, heap, "--duration", "1s").InUse, "main.fillCache")
	if count := s.Collections(); count != 2 {
		t.Errorf("want two collections for memory, got %d", count)
	}
	profile(t, heap).expectShare(t, "main.fillCache", 0.8)
	if count := s.Collections(); count != 3 {
		t.Errorf("want one more for profile, got %d", count)
	}
}

func TestSecondsInTheURLOfTheHeapAskForItsChange(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, rig.NewestGo, "-live", "64", "-rate", "0", "-force")
	waitUntil(t, "the heap profile has the cache", func() bool { return s.Collections() > 8 })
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
	server := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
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

// Which functions are sampled is chance, so the saved file is compared with pprof's own merge of the pieces.
func TestASavedCPUProfileCanGuideTheCompiler(t *testing.T) {
	t.Parallel()
	proxy, folder := startAllocator(t, rig.NewestGo).DebugProxy(), t.TempDir()
	gateway := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, r)
		if piece, err := os.CreateTemp(folder, "piece"); err == nil {
			piece.Write(answer.Body.Bytes())
			piece.Close()
		}
		w.Write(answer.Body.Bytes())
	}))
	ours, theirs := filepath.Join(folder, "ours"), filepath.Join(folder, "theirs")
	profile(t, gateway.URL, "--duration", "3s", "--save", ours)
	pieces, _ := filepath.Glob(filepath.Join(folder, "piece*"))
	if len(pieces) < 2 {
		t.Fatalf("want several pieces, got %v", pieces)
	}
	tool := func(arguments ...string) string {
		output, err := rig.GoCommand(rig.Toolchain(t, rig.NewestGo), append([]string{"tool"}, arguments...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("go tool %v: %v\n%s", arguments, err, output)
		}
		return string(output)
	}
	tool(append([]string{"pprof", "-proto", "-output", theirs}, pieces...)...)
	for _, view := range [][]string{{"preprofile", "-i"}, {"pprof", "-top", "-nodefraction=0", "-addresses"}} {
		if got, want := tool(append(view, ours)...), tool(append(view, theirs)...); got != want {
			t.Errorf("go tool %v: want\n%s\ngot\n%s", view, want, got)
		}
	}
}
