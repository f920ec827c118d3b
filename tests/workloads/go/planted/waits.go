package main

// The request's own goroutine waits for something outside the process.

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"
)

func serveAudit(http.ResponseWriter, *http.Request) {
	if unlucky() {
		flushJournal()
	}
	renderPage()
}

// flushJournal blocks its thread in read(2), as a slow disk or a C library would.
func flushJournal() {
	device := openSlowDevice(slow)
	defer device.Close()
	_, err := io.Copy(io.Discard, device)
	check(err)
}

// openSlowDevice returns a blocking descriptor that Go's poller does not watch.
// It is a socket, because no real disk is slow on demand.
func openSlowDevice(delay time.Duration) *os.File {
	address, err := net.ResolveTCPAddr("tcp4", strings.TrimPrefix(*backendURL, "http://"))
	check(err)
	descriptor, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	check(err)
	check(syscall.Connect(descriptor, &syscall.SockaddrInet4{Addr: [4]byte(address.IP.To4()), Port: address.Port}))
	device := os.NewFile(uintptr(descriptor), "journal")
	_, err = fmt.Fprintf(device, "GET /delay/%v HTTP/1.0\r\n\r\n", delay)
	check(err)
	return device
}

func serveReservation(_ http.ResponseWriter, r *http.Request) {
	fetchProfile()
	if unlucky() {
		backOff(r.Context())
	}
}

func backOff(ctx context.Context) {
	select {
	case <-time.After(slow):
	case <-ctx.Done():
	}
}

func servePayment(_ http.ResponseWriter, r *http.Request) {
	fetchProfile()
	if unlucky() {
		awaitConfirmation(r.Context())
	}
}

// awaitConfirmation waits for a message that nobody sends.
func awaitConfirmation(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, slow)
	defer cancel()
	select {
	case <-messages:
	case <-ctx.Done():
	}
}

func serveShipping(_ http.ResponseWriter, r *http.Request) {
	fetchProfile()
	awaitQuote(r.Context())
}

// awaitQuote gives up on a carrier that sometimes hangs.
func awaitQuote(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, slow)
	defer cancel()
	quoted := make(chan struct{})
	go func() {
		askCarrier()
		close(quoted)
	}()
	select {
	case <-quoted:
	case <-ctx.Done():
	}
}

func askCarrier() {
	var delay time.Duration
	if unlucky() {
		delay = 3 * slow
	}
	backend.get(answerIn(delay))
}

func serveHome(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if unlucky() {
		fetchRecommendations()
	}
}

func fetchRecommendations() { backend.get(answerIn(slow)) }
