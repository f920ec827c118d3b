// Busy is a saturated service that traces itself until the file has the size
// asked for. Its requests arrive by function call and not by socket, because two
// cores spent in the kernel cannot write what a large server writes in a second.
package main

import (
	"flag"
	"log"
	"os"
	"runtime/trace"
	"sync"
)

const clients = 32

// meteredFile closes full once it has been given enough bytes.
type meteredFile struct {
	file      *os.File
	remaining int64
	full      chan struct{}
}

func (m *meteredFile) Write(data []byte) (int, error) {
	if _, err := m.file.Write(data); err != nil {
		log.Fatal(err) // the tracer would ignore it
	}
	if m.remaining > 0 && int64(len(data)) >= m.remaining {
		close(m.full)
	}
	m.remaining -= int64(len(data))
	return len(data), nil
}

func main() {
	path := flag.String("o", "busy.trace", "file to write")
	megabytes := flag.Int64("mb", 100, "stop at this many million bytes")
	flag.Parse()
	if *megabytes <= 0 {
		log.Fatal("-mb must be positive")
	}

	file, err := os.Create(*path)
	if err != nil {
		log.Fatal(err)
	}
	output := &meteredFile{file: file, remaining: *megabytes * 1e6, full: make(chan struct{})}
	if err := trace.Start(output); err != nil {
		log.Fatal(err)
	}

	s := newService()
	var running sync.WaitGroup
	for client := range clients {
		running.Add(1)
		go func() {
			defer running.Done()
			for n := client; ; n += clients + 1 {
				select {
				case <-output.full:
					return
				default:
					s.serve(n)
				}
			}
		}()
	}
	running.Wait()
	trace.Stop()
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}
}
