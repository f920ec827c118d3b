// Package rig holds what the packages of live tests share: toolchains, services, load, and runs of longpole.
package rig

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure.
const Patience = time.Minute

func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func WaitUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

const (
	RequestsPerSecond = 200
	MaxInFlight       = 64
	maxRequests       = 120 * RequestsPerSecond
)

// StartLoad calls send on a fixed schedule, not one after another, so that a stall in the
// service catches as many requests as it would in production. They are numbered from 1.
// Stopping waits for those in flight, and happens by itself when the test ends.
func StartLoad(t *testing.T, perSecond int, send func(number int)) (stop func()) {
	stopping := make(chan struct{})
	inFlight := make(chan struct{}, MaxInFlight)
	var running sync.WaitGroup
	running.Add(1)
	go func() {
		defer running.Done()
		schedule := time.NewTicker(time.Second / time.Duration(perSecond))
		defer schedule.Stop()
		for number := 1; number <= maxRequests; number++ {
			<-schedule.C
			select {
			case <-stopping:
				return
			case inFlight <- struct{}{}:
			}
			running.Add(1)
			go func() {
				defer running.Done()
				send(number)
				<-inFlight
			}()
		}
	}()
	stop = sync.OnceFunc(func() {
		close(stopping)
		running.Wait()
	})
	t.Cleanup(stop)
	return stop
}

// ReserveAddress binds a loopback port without listening. Connections to it are
// refused, and no other program is given it, though one told of it may listen there.
func ReserveAddress(t *testing.T) string {
	t.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	Must(t, err)
	t.Cleanup(func() { syscall.Close(socket) })
	Must(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	Must(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	Must(t, err)
	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port)
}

// StartPostgres serves a throwaway database on 127.0.0.1 until the test ends. Without
// PostgreSQL it skips the test, except in CI, where nobody would see that.
func StartPostgres(t *testing.T) (port string) {
	t.Helper()
	_, port, _ = strings.Cut(ReserveAddress(t), ":")
	server := exec.Command(filepath.Join(Root, "scripts/test-postgres.sh"), port)
	server.Stderr = os.Stderr
	input, err := server.StdinPipe()
	Must(t, err)
	output, err := server.StdoutPipe()
	Must(t, err)
	Must(t, server.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = server.Wait()
	})
	_, err = bufio.NewReader(output).ReadString('\n')
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("PostgreSQL did not start")
	}
	Must(t, err)
	return port
}

// ShortTempDir is unlike t.TempDir, whose name can leave no room in a socket's address.
func ShortTempDir(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "lp")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}
