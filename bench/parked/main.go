// Parked writes a trace in which many requests wait at one place: for good, or until one close releases them all.
// With -serve it writes none, and lets another program trace it.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime/trace"
	"sync"
	"time"
)

var (
	count    = flag.Int("requests", 1000, "how many requests wait")
	overHTTP = flag.Bool("http", false, "serve them through net/http, and not as tasks")
	release  = flag.Bool("release", false, "let them all finish at once")
	serve    = flag.Bool("serve", false, "print the address of pprof, and run for a minute")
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
	ledger.Lock()
	if *serve {
		serveAWhile()
		return
	}
	file, err := os.Create(*output)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if err := trace.Start(file); err != nil {
		log.Fatal(err)
	}
	defer trace.Stop()
	park()
}

// Requests that are never released are parked before anyone can attach, as a leak's goroutines are.
func serveAWhile() {
	park()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	time.AfterFunc(time.Minute, func() { os.Exit(0) })
	go func() {
		for *release {
			opened = make(chan struct{})
			park()
		}
	}()
	log.Fatal(http.Serve(listener, nil))
}

func park() {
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
