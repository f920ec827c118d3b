package main

// Waits that are all "network" or "system call" to the runtime, and need different fixes.

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"
)

var partner *httptest.Server

// startPartner stands for a server far away, whose handshake is slow.
func startPartner() {
	partner = httptest.NewUnstartedServer(nil)
	partner.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		time.Sleep(slow)
		return nil, nil
	}}
	partner.Config.ErrorLog = log.New(io.Discard, "", 0)
	partner.StartTLS()
}

func serveReferral(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if unlucky() {
		notifyPartner()
	}
}

func notifyPartner() {
	connection, err := tls.Dial("tcp", partner.Listener.Addr().String(), partner.Client().Transport.(*http.Transport).TLSClientConfig)
	check(err)
	check(connection.Close())
}

var resolver *net.Resolver

// startNameServer answers every question, after a while, with "no such name".
func startNameServer() {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(err)
	resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", server.LocalAddr().String())
	}}
	go func() {
		for {
			message := make([]byte, 512)
			size, asker, err := server.ReadFrom(message)
			check(err)
			message[2], message[3] = 0x81, 0x83
			time.AfterFunc(slow, func() { server.WriteTo(message[:size], asker) })
		}
	}()
}

func serveSignup(_ http.ResponseWriter, r *http.Request) {
	fetchProfile()
	if unlucky() {
		checkMailDomain(r.Context())
	}
}

func checkMailDomain(ctx context.Context) { resolver.LookupHost(ctx, "mail.example.") }

var logger *slog.Logger

// startLogShipper reads the log slowly, a pipe's worth at a time.
func startLogShipper() {
	reader, writer, err := os.Pipe()
	check(err)
	logger = slog.New(slog.NewTextHandler(writer, nil))
	go func() {
		for chunk := make([]byte, 64<<10); ; time.Sleep(slow / 4) {
			_, err := reader.Read(chunk)
			check(err)
		}
	}()
}

func serveWebhook(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if unlucky() {
		dumpPayload()
	}
}

var payload = strings.Repeat("x", 5*64<<10)

func dumpPayload() { logger.Info(payload) }

var ledger *os.File

func openLedger() {
	var err error
	ledger, err = os.CreateTemp("", "ledger")
	check(err)
	check(os.Remove(ledger.Name()))
}

func servePosting(http.ResponseWriter, *http.Request) {
	fetchProfile()
	if unlucky() {
		commitEntries()
	}
}

// commitEntries syncs until its time is up, because no real disk is slow on demand.
func commitEntries() {
	for start := time.Now(); time.Since(start) < slow; {
		_, err := ledger.WriteAt([]byte("entry"), 0)
		check(err)
		check(ledger.Sync())
	}
}
