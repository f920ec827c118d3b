// Scaled writes Go traces that differ along one axis only, for bench/growth.sh.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/trace"
	"sync"
	"time"
)

var (
	axis   = flag.String("axis", "requests", "bytes, requests, waiters, released, goroutines, endpoints, stacks or files")
	size   = flag.Int("size", 1000, "how far along that axis")
	rounds = flag.Int("rounds", 1, "how many times the waiters queue up")
	output = flag.String("o", "scaled.trace", "the trace to write, or the folder of them")
)

const clients = 4

var axes = map[string]func(){
	"bytes":      func() { serve(1000, oneEndpoint, func(int) { ask(*size) }) },
	"requests":   func() { serve(*size, oneEndpoint, askTwice) },
	"waiters":    func() { repeat(queueForLock) },
	"released":   func() { repeat(releaseAtOnce) },
	"goroutines": func() { serve(500, oneEndpoint, askTwice) },
	"endpoints": func() {
		serve(200**size, func(n int) string { return "GET /" + spell(n%*size) }, askTwice)
	},
	"stacks": func() { serve(5**size, oneEndpoint, func(n int) { descend(n/5, 5) }) },
	"files":  func() { serve(200, oneEndpoint, askTwice) },
}

func oneEndpoint(int) string { return "GET /item" }

// spell avoids digits, which would be taken for an id in a route.
func spell(n int) string {
	return string([]byte{'g' + byte(n/400), 'g' + byte(n/20%20), 'g' + byte(n%20)})
}

func request(endpoint string, handle func()) {
	_, task := trace.NewTask(context.Background(), endpoint)
	defer task.End()
	handle()
}

// One request in fifty is slow, so that there is a tail to explain.
func serve(requests int, endpoint func(int) string, handle func(int)) {
	var all sync.WaitGroup
	for client := range clients {
		all.Add(1)
		go func() {
			defer all.Done()
			for n := client; n < requests; n += clients {
				request(endpoint(n), func() {
					handle(n)
					if uint32(n)*2654435761>>16%50 == 0 {
						time.Sleep(2 * time.Millisecond)
					}
				})
			}
		}()
	}
	all.Wait()
}

func ask(times int) {
	for range times {
		reply := make(chan struct{})
		go close(reply)
		<-reply
	}
}

func askTwice(int) { ask(2) }

// descend takes a path of calls that spells out n.
func descend(n, digits int) {
	if digits == 0 {
		ask(1)
		return
	}
	[]func(int, int){step0, step1, step2, step3, step4, step5, step6, step7}[n%8](n/8, digits-1)
}

func step0(n, digits int) { descend(n, digits) }
func step1(n, digits int) { descend(n, digits) }
func step2(n, digits int) { descend(n, digits) }
func step3(n, digits int) { descend(n, digits) }
func step4(n, digits int) { descend(n, digits) }
func step5(n, digits int) { descend(n, digits) }
func step6(n, digits int) { descend(n, digits) }
func step7(n, digits int) { descend(n, digits) }

// park runs before the trace starts. Each second of a trace lists all goroutines again, so it must be brief.
func park() {
	var started sync.WaitGroup
	started.Add(*size)
	for range *size {
		go func() {
			started.Done()
			select {}
		}()
	}
	started.Wait()
}

func repeat(round func()) {
	for range *rounds {
		round()
	}
}

// crowd has every request wait until release is called.
func crowd(wait, release func()) {
	var arrived, finished sync.WaitGroup
	arrived.Add(*size)
	finished.Add(*size)
	for range *size {
		go func() {
			defer finished.Done()
			request("GET /item", func() {
				arrived.Done()
				wait()
			})
		}()
	}
	arrived.Wait()
	time.Sleep(10 * time.Millisecond)
	release()
	finished.Wait()
}

func queueForLock() {
	var ledger sync.Mutex
	ledger.Lock()
	crowd(func() {
		ledger.Lock()
		defer ledger.Unlock()
		for start := time.Now(); time.Since(start) < 5*time.Microsecond; {
		}
	}, ledger.Unlock)
}

func releaseAtOnce() {
	opened := make(chan struct{})
	crowd(func() { <-opened }, func() { close(opened) })
}

func record(path string, work func()) {
	file, err := os.Create(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if err := trace.Start(file); err != nil {
		log.Fatal(err)
	}
	defer trace.Stop()
	work()
	runtime.GC()
}

func main() {
	flag.Parse()
	work, isKnown := axes[*axis]
	if !isKnown {
		log.Fatalf("there is no axis called %s", *axis)
	}
	if *axis == "goroutines" {
		park()
	}
	if *axis != "files" {
		record(*output, work)
		return
	}
	if err := os.MkdirAll(*output, 0o755); err != nil {
		log.Fatal(err)
	}
	for n := range *size {
		record(filepath.Join(*output, fmt.Sprintf("%04d.trace", n)), work)
	}
}
