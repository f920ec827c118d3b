// Allocator makes garbage in a known mix: 70% in decodeOrder, 25% in renderPage and
// 5% in writeAudit, in objects of very different sizes.
//
// It announces itself with one line of JSON, answers each line of standard input
// with the number of collections so far, and exits when that closes.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

var (
	rate      = flag.Int("rate", 400, "MB of garbage a second")
	liveMiB   = flag.Int("live", 0, "MiB that fillCache keeps from the start")
	leaks     = flag.Bool("leak", false, "let rememberSession keep a thirtieth as much as is thrown away")
	forces    = flag.Bool("force", false, "call runtime.GC from tidyUp ten times a second")
	touches   = flag.Bool("touch", false, "write to the cache, so that it is resident")
	gcPercent = flag.Int("gc-percent", 100, "as GOGC")
)

const (
	burst       = 32 << 10
	maxSessions = 512 << 20 / burst
)

var (
	garbage  []byte
	cache    [][]byte
	sessions [][]byte
)

func decodeOrder() {
	for range burst / 512 {
		garbage = make([]byte, 512)
	}
}

func renderPage() {
	for range burst / 4096 {
		garbage = make([]byte, 4096)
	}
}

func writeAudit() { garbage = make([]byte, burst) }

func rememberSession() { sessions = append(sessions, make([]byte, burst)) }

func fillCache() {
	for range *liveMiB {
		cache = append(cache, make([]byte, 1<<20))
		for at := 0; *touches && at < 1<<20; at += 4096 {
			cache[len(cache)-1][at] = 1
		}
	}
}

func tidyUp() {
	for range time.Tick(100 * time.Millisecond) {
		runtime.GC()
	}
}

// A random order keeps the mix from falling into step with the collector.
func churn() {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Now()
	for bursts := 0; ; bursts++ {
		time.Sleep(time.Until(start.Add(time.Duration(bursts) * burst * time.Microsecond / time.Duration(*rate))))
		switch draw := random.IntN(100); {
		case draw < 70:
			decodeOrder()
		case draw < 95:
			renderPage()
		default:
			writeAudit()
		}
		if *leaks && bursts%30 == 0 && len(sessions) < maxSessions {
			rememberSession()
		}
	}
}

func main() {
	flag.Parse()
	debug.SetGCPercent(*gcPercent)
	fillCache()
	if *rate > 0 {
		go churn()
	}
	if *forces {
		go tidyUp()
	}

	replies := json.NewEncoder(os.Stdout)
	replies.Encode(map[string]string{"debug_url": httptest.NewServer(http.DefaultServeMux).URL})
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		replies.Encode(stats.NumGC)
	}
}
