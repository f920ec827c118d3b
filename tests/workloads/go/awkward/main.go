// Awkward traces itself while it does what is hard on a page: a fan-out with a
// straggler, 200 endpoints, very long names, and names that look like markup.
//
//	awkward TRACE
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime/trace"
	"strings"
	"sync"
	"time"
)

// The browser tests look for this, as text.
const hostile = "</script><img src=x onerror=alert(1)><!-- \"'`&amp; \x1b[31m\x00\u202e\xff\xfe|*"

const (
	endpoints = 200
	requests  = 150
	slowEvery = 15
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: awkward TRACE")
	}
	file, err := os.Create(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := trace.Start(file); err != nil {
		log.Fatal(err)
	}
	serve("GET /search", requests, search)
	serve("GET /"+hostile, requests, logOddly)
	serve("GET /"+strings.Repeat("a-very-long-segment-of-a-route/", 12), requests,
		reconcileTheLedgerOfEveryRegionalWarehouseAgainstTheQuarterlyStatementsOfItsSuppliersAndCarriers)
	for number := 3; number < endpoints; number++ {
		serve(fmt.Sprintf("GET /api/v1/resource%d/{id}", number), 5, func(context.Context, bool) { makeGarbage() })
	}
	trace.Stop()
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}
}

// serve starts a request each millisecond, and returns when all have ended.
func serve(name string, count int, handle func(ctx context.Context, isSlow bool)) {
	var running sync.WaitGroup
	for number := 1; number <= count; number++ {
		running.Add(1)
		go func() {
			defer running.Done()
			ctx, task := trace.NewTask(context.Background(), name)
			defer task.End()
			handle(ctx, number%slowEvery == 0)
		}()
		if count == requests {
			time.Sleep(time.Millisecond)
		}
	}
	running.Wait()
}

func search(ctx context.Context, isSlow bool) {
	trace.Log(ctx, "query", "red shoes")
	var children sync.WaitGroup
	for shard := range 4 {
		children.Add(1)
		go func() {
			defer children.Done()
			defer trace.StartRegion(ctx, fmt.Sprint("shard ", shard)).End()
			if isSlow && shard == 2 {
				readColdStorage()
			} else {
				queryShard(shard)
			}
		}()
	}
	children.Wait()
}

func queryShard(shard int) { time.Sleep(time.Duration(30+15*shard) * time.Millisecond) }
func readColdStorage()     { time.Sleep(900 * time.Millisecond) }

func logOddly(ctx context.Context, isSlow bool) {
	defer trace.StartRegion(ctx, hostile).End()
	trace.Log(ctx, hostile, hostile)
	if isSlow {
		time.Sleep(150 * time.Millisecond)
	}
}

func reconcileTheLedgerOfEveryRegionalWarehouseAgainstTheQuarterlyStatementsOfItsSuppliersAndCarriers(_ context.Context, isSlow bool) {
	if isSlow {
		time.Sleep(100 * time.Millisecond)
	}
}

var garbage sync.Map

func makeGarbage() { garbage.Store(0, make([]byte, 100_000)) }
