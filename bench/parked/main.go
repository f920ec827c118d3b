// Parked writes a trace in which many requests wait at one place: for good, or until one close releases them all.
package main

import (
	"context"
	"flag"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime/trace"
	"sync"
	"time"
)

var (
	count    = flag.Int("requests", 1000, "how many requests wait")
	overHTTP = flag.Bool("http", false, "serve them through net/http, and not as tasks")
	release  = flag.Bool("release", false, "let them all finish at once")
	output   = flag.String("o", "parked.trace", "the trace to write")
)

var (
	ledger            sync.Mutex
	opened            = make(chan struct{})
	arrived, finished sync.WaitGroup
)

func handle() {
	defer finished.Done()
	arrived.Done()
	if *release {
		<-opened
		return
	}
	ledger.Lock()
	defer ledger.Unlock()
}

// pipeListener needs no descriptors, of which a process has too few for this.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) { return <-l, nil }
func (l pipeListener) Close() error              { return nil }
func (l pipeListener) Addr() net.Addr            { return &net.UnixAddr{} }

func main() {
	flag.Parse()
	file, err := os.Create(*output)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if err := trace.Start(file); err != nil {
		log.Fatal(err)
	}
	defer trace.Stop()

	ledger.Lock()
	arrived.Add(*count)
	finished.Add(*count)
	listener := make(pipeListener)
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { handle() }))
	for range *count {
		if *overHTTP {
			client, server := net.Pipe()
			listener <- server
			io.WriteString(client, "GET /parked HTTP/1.1\r\nHost: parked\r\n\r\n")
			continue
		}
		go func() {
			_, task := trace.NewTask(context.Background(), "GET /parked")
			defer task.End()
			handle()
		}()
	}
	arrived.Wait()
	time.Sleep(1500 * time.Millisecond)
	if *release {
		close(opened)
		finished.Wait()
		time.Sleep(100 * time.Millisecond)
	}
}
