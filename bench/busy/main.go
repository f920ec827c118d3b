// Busy is a saturated service that traces itself until the file has the size
// asked for. Its requests arrive by function call and not by socket, because two
// cores spent in the kernel cannot write what a large server writes in a second.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"runtime/trace"
	"sync"
	"sync/atomic"
	"time"
)

const (
	clients = 32

	// A generation lasts a second. Without a limit, its size, and so the memory
	// needed to read it, would depend on the machine that recorded it.
	maxBytesPerSecond = 30e6
)

// meteredFile counts what the tracer has written.
type meteredFile struct {
	file    *os.File
	written atomic.Int64
}

func (m *meteredFile) Write(data []byte) (int, error) {
	if _, err := m.file.Write(data); err != nil {
		log.Fatal(err) // the tracer would ignore it
	}
	m.written.Add(int64(len(data)))
	return len(data), nil
}

func main() {
	path := flag.String("o", "busy.trace", "file to write")
	megabytes := flag.Int64("mb", 100, "stop at this many million bytes")
	endless := flag.Bool("endless-task", false, "keep one task open throughout")
	flag.Parse()
	if *megabytes <= 0 {
		log.Fatal("-mb must be positive")
	}

	file, err := os.Create(*path)
	if err != nil {
		log.Fatal(err)
	}
	output := &meteredFile{file: file}
	if err := trace.Start(output); err != nil {
		log.Fatal(err)
	}

	if *endless {
		trace.NewTask(context.Background(), "endless")
	}
	s := newService()
	start := time.Now()
	var running sync.WaitGroup
	for client := range clients {
		running.Add(1)
		go func() {
			defer running.Done()
			for n := client; output.written.Load() < *megabytes*1e6; n += clients + 1 {
				s.serve(n)
				for float64(output.written.Load()) > maxBytesPerSecond*time.Since(start).Seconds() {
					// Spinning keeps the CPUs saturated, as sleeping would not.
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
