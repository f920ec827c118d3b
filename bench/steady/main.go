// Steady sends requests at a fixed rate, or serves the backend that the test services call.
//
//	steady backend            prints its URL, and answers ?ms=N after that long
//	steady URL_PREFIX RATE    asks for URL_PREFIX1, URL_PREFIX2 and so on. For each line of standard input, it prints
//	                          the median and the longest latency since the line before, in milliseconds
//
// Both end when standard input closes.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

const maxInFlight = 64

func main() {
	if len(os.Args) == 2 && os.Args[1] == "backend" {
		serveBackend()
		return
	}
	rate, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if len(os.Args) != 3 || err != nil || rate <= 0 {
		log.Fatal("usage: steady backend | steady URL_PREFIX RATE")
	}
	var taken latencies
	go send(os.Args[1], rate, &taken)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(taken.summary())
	}
}

func serveBackend() {
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		milliseconds, _ := strconv.Atoi(request.FormValue("ms"))
		time.Sleep(time.Duration(milliseconds) * time.Millisecond)
	}))
	fmt.Println(backend.URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func send(prefix string, rate int, taken *latencies) {
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: maxInFlight}}
	inFlight := make(chan struct{}, maxInFlight)
	number := 0
	for range time.Tick(time.Second / time.Duration(rate)) {
		number++
		inFlight <- struct{}{}
		go func(url string) {
			defer func() { <-inFlight }()
			began := time.Now()
			if response, err := client.Get(url); err == nil {
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
				taken.add(time.Since(began))
			}
		}(fmt.Sprint(prefix, number))
	}
}

type latencies struct {
	sync.Mutex
	milliseconds []float64
}

func (l *latencies) add(latency time.Duration) {
	l.Lock()
	defer l.Unlock()
	l.milliseconds = append(l.milliseconds, latency.Seconds()*1000)
}

// summary also starts the next stretch.
func (l *latencies) summary() (median, longest float64) {
	l.Lock()
	defer l.Unlock()
	all := l.milliseconds
	l.milliseconds = nil
	if len(all) == 0 {
		return 0, 0
	}
	slices.Sort(all)
	return all[len(all)/2], all[len(all)-1]
}
