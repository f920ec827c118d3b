package planted

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// startPageBackend is slow on 3% of calls. Compressing its page is the proxies' decoy.
func startPageBackend(t *testing.T, seed int, isRemoved bool) (url string) {
	var page strings.Builder
	words := rand.New(rand.NewPCG(uint64(seed), 0))
	for page.Len() < 100_000 {
		fmt.Fprintf(&page, "<li>item %d</li>\n", words.IntN(1_000_000))
	}
	var calls atomic.Int64
	return rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if (calls.Add(1)+int64(seed))%33 == 0 && !isRemoved {
			time.Sleep(20 * time.Millisecond)
		}
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Length", fmt.Sprint(page.Len()))
		io.WriteString(w, page.String())
	})).URL
}

func startCaddyWithPlant(t *testing.T, seed int, isRemoved bool) *rig.Service {
	server := startCaddy(t, startPageBackend(t, seed, isRemoved), "encode gzip")
	return &rig.Service{T: t, URL: server.url, DebugURL: server.adminURL}
}

const traefikSettings = `
global: {checkNewVersion: false, sendAnonymousUsage: false}
entryPoints:
  web: {address: %q}
  traefik: {address: %q}
api: {insecure: true, debug: true, dashboard: false}
providers: {file: {filename: %q, watch: false}}
log: {level: ERROR}
`

const traefikRoutes = `
http:
  routers:
    site: {rule: 'PathPrefix("/")', entryPoints: [web], middlewares: [gzip], service: backend}
  middlewares:
    gzip: {compress: {encodings: [gzip]}}
  services:
    backend: {loadBalancer: {servers: [{url: %q}]}}
`

func startTraefikWithPlant(t *testing.T, seed int, isRemoved bool) *rig.Service {
	home := t.TempDir()
	site, admin := reserveAddress(t), reserveAddress(t)
	settings, routes := filepath.Join(home, "traefik.yml"), filepath.Join(home, "routes.yml")
	must(t, os.WriteFile(settings, fmt.Appendf(nil, traefikSettings, site, admin, routes), 0o600))
	must(t, os.WriteFile(routes, fmt.Appendf(nil, traefikRoutes, startPageBackend(t, seed, isRemoved)), 0o600))
	rig.StartProcess(t, exec.Command(rig.Toolchain(t, "traefik"), "--configFile", settings))

	s := &rig.Service{T: t, URL: "http://" + site, DebugURL: "http://" + admin}
	waitUntil(t, "Traefik serves", func() bool {
		response, err := http.Get(s.URL)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return s
}
