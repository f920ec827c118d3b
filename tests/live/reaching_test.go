package live

// What is sent to a target, and how. The servers here replay one recorded trace.

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// replay serves the shop's trace at one path, and keeps the requests for it.
type replay struct {
	path     string
	mu       sync.Mutex
	requests []*http.Request
}

func (p *replay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.EscapedPath() != p.path {
		http.Error(w, "Unknown profile", http.StatusNotFound)
		return
	}
	p.mu.Lock()
	p.requests = append(p.requests, r)
	p.mu.Unlock()
	http.ServeFile(w, r, filepath.Join(rig.Root, "examples/shop/shop.trace"))
}

func (p *replay) sent(header string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) == 0 {
		return nil
	}
	return p.requests[len(p.requests)-1].Header.Values(header)
}

func newReplay() *replay { return &replay{path: "/debug/pprof/trace"} }

func expectShop(t *testing.T, target string, flags ...string) {
	t.Helper()
	rig.Explain(t, target, append(flags, "--no-cpu-profile")...).Endpoint(t, "GET /cart")
}

func writeTemporary(t *testing.T, name string, content []byte) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func startTLSServer(t *testing.T, handler http.Handler, config *tls.Config) (address, authority string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog, server.TLS = log.New(io.Discard, "", 0), config
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), writeTemporary(t, "ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestAnyTLSFlagMeansTLS(t *testing.T) {
	t.Parallel()
	secure, authority := startTLSServer(t, newReplay(), nil)
	plain := newReplay()
	plainAddress := rig.StartServer(t, plain).Listener.Addr().String()
	for _, scheme := range []string{"", "http://"} {
		expectShop(t, scheme+secure, "--ca-file", authority)
		for _, command := range []string{"latency", "record"} {
			arguments := []string{command, scheme + plainAddress, "--ca-file", authority, "--header", "Authorization: Bearer sesame"}
			if command == "record" {
				arguments = append(arguments, "--out", t.TempDir(), "--duration", "5s")
			}
			rig.Longpole(t, arguments...).ExpectExit(1).ExpectStderr("TLS", "leave out --ca-file")
		}
	}
	if token := plain.sent("Authorization"); token != nil {
		t.Errorf("%v went out in plain HTTP", token)
	}
}

func makeClientCertificate(t *testing.T) (trusted *x509.CertPool, certificate, key []byte) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	encodedKey, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	trusted = x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	return trusted, certificate, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	trusted, certificate, key := makeClientCertificate(t)
	_, stranger, strangersKey := makeClientCertificate(t)
	certFile := writeTemporary(t, "cert.pem", certificate)
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		address, authority := startTLSServer(t, newReplay(), &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted, MaxVersion: version})
		expectShop(t, address, "--ca-file", authority, "--cert", certFile, "--key", writeTemporary(t, "key.pem", key))
		expectShop(t, address, "--ca-file", authority, "--cert", writeTemporary(t, "both.pem", slices.Concat(certificate, key)))

		refusal := func(flags ...string) *rig.Run {
			return rig.Longpole(t, append([]string{"latency", address, "--ca-file", authority}, flags...)...)
		}
		refusal().ExpectRefusal("client certificate", "--cert")
		refusal("--cert", writeTemporary(t, "other.pem", slices.Concat(stranger, strangersKey))).ExpectRefusal("one that it trusts")
		refusal("--cert", certFile, "--key", writeTemporary(t, "key.pem", strangersKey)).ExpectRefusal("no such key")
	}
}

func TestUnixSocket(t *testing.T) {
	t.Parallel()
	socket := filepath.Join(t.TempDir(), "s")
	rig.Longpole(t, "latency", "http://localhost", "--unix-socket", socket).ExpectRefusal(socket, "No such file")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go http.Serve(listener, newReplay())
	expectShop(t, "http://localhost/debug/pprof/", "--unix-socket", socket)
	expectShop(t, "localhost", "--unix-socket", socket)
}

func TestCredentialsInTheURLAreSentAsCurlSendsThem(t *testing.T) {
	t.Parallel()
	server := newReplay()
	address := rig.StartServer(t, server).Listener.Addr().String()
	for given, want := range map[string]string{"token": "Basic dG9rZW46", "me:p@s%2Fs": "Basic bWU6cEBzL3M="} {
		expectShop(t, "http://"+given+"@"+address)
		if got := server.sent("Authorization"); !slices.Equal(got, []string{want}) {
			t.Errorf("want %q for %s, got %q", want, given, got)
		}
	}
}

func TestEarlyHintsAreNoAnswer(t *testing.T) {
	t.Parallel()
	server := newReplay()
	expectShop(t, rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", "</a.css>; rel=preload")
		w.WriteHeader(http.StatusEarlyHints)
		w.WriteHeader(http.StatusEarlyHints)
		server.ServeHTTP(w, r)
	})).URL)
}

func TestAFullURLIsUsedAsGiven(t *testing.T) {
	t.Parallel()
	likeEtcd := rig.StartServer(t, &replay{path: "/debug/pprof/trace%20"}).URL
	expectShop(t, likeEtcd+"/debug/pprof/trace%20")
	profile(t, likeEtcd+"/debug/pprof/trace%20", "--type", "sync").expectShare(t, "main.(*priceList).total", 0.001)
	refusal := rig.Longpole(t, "latency", likeEtcd)
	if refusal.ExpectRefusal("trace%20"); strings.Contains(refusal.Stderr.String(), "import") {
		t.Errorf("the service has pprof, but %v", refusal)
	}
	const prefix = "/api/v1/namespaces/pprof/pods/shop:6060/proxy"
	expectShop(t, rig.StartServer(t, &replay{path: prefix + "/debug/pprof/trace"}).URL+prefix)
}

func TestTheLastHeaderOfANameWins(t *testing.T) {
	t.Parallel()
	server := newReplay()
	config := writeTemporary(t, "longpole.toml", []byte(`
header = ["Authorization: top", "X-Team: top", "X-Top: top"]
[[target]]
url = "`+rig.StartServer(t, server).URL+`"
header = ["authorization: target", "X-Team: target"]`))
	headers := writeTemporary(t, "headers", []byte("\ufeffAUTHORIZATION: flag\r\n\r\nX-File:  file \r\n"))
	recorder := startRecorder(t, "--config", config, "--header", "@"+headers)
	for name, want := range map[string]string{"Authorization": "flag", "X-Team": "target", "X-Top": "top", "X-File": "file"} {
		if got := server.sent(name); !slices.Equal(got, []string{want}) {
			t.Errorf("want %s: %s, got %q", name, want, got)
		}
	}
	rig.StopProcess(recorder.command)
}

func TestOnlyLatencyPushesItsCapturesOutOfTheCacheAndItSaysSo(t *testing.T) {
	t.Parallel()
	target, cache := rig.StartServer(t, newReplay()).URL, t.TempDir()
	inCache := func(arguments ...string) *rig.Run {
		return inShell(t, `XDG_CACHE_HOME=`+cache+` "$0" "$@"`, arguments...).ExpectExit(0)
	}
	var incident struct{ File string }
	inCache("latency", target, "--json").Decode(&incident)
	for range 2 {
		inCache("profile", target, "--type", "sync")
		inCache("export", target, "--format", "chrome", "-o", "/dev/null")
		if page := inCache("report", target, "-o", "-").Stdout.String(); !strings.Contains(page, cache+"/longpole/report-") {
			t.Error("the page's commands do not name its capture")
		}
		inCache("diff", target, target)
	}
	for range 4 {
		if later := inCache("latency", target); strings.Contains(later.Stderr.String(), "deleted") {
			t.Fatalf("the cache has room, but %v", later)
		}
	}
	rig.Explain(t, incident.File).Endpoint(t, "GET /cart")
	inCache("latency", target).ExpectStderr("deleted", filepath.Base(incident.File), "--save")
}
