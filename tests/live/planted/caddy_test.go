package planted

import (
	"bytes"
	"fmt"
	"io"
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

const caddyfile = `{
	admin %s
	auto_https off
	persist_config off
}
http://%s {
	bind 127.0.0.1
	log {
		output file %q {
			roll_disabled
		}
	}
	reverse_proxy %s
	%s
}
`

// caddy is a real server that nobody prepared for longpole.
type caddy struct{ url, adminURL, accessLog string }

func startCaddy(t *testing.T, backendURL string, directives ...string) caddy {
	home := t.TempDir()
	admin, site := reserveAddress(t), reserveAddress(t)
	c := caddy{url: "http://" + site, adminURL: "http://" + admin, accessLog: filepath.Join(home, "access.log")}
	process := exec.Command(rig.Toolchain(t, "caddy"), "run", "--adapter", "caddyfile", "--config", "-")
	process.Stdin = strings.NewReader(fmt.Sprintf(caddyfile, admin, site, c.accessLog, backendURL, strings.Join(directives, "\n")))
	process.Env = append(os.Environ(), "XDG_DATA_HOME="+home, "XDG_CONFIG_HOME="+home)
	rig.StartProcess(t, process)
	waitUntil(t, "Caddy serves", func() bool {
		if response, err := http.Get(c.url); err == nil {
			response.Body.Close()
		}
		return c.loggedRequests(t) > 0
	})
	return c
}

func (c caddy) loggedRequests(t *testing.T) int {
	entries, err := os.ReadFile(c.accessLog)
	if !os.IsNotExist(err) {
		must(t, err)
	}
	return bytes.Count(entries, []byte("\n"))
}

// Its responses are chunked, and a slow one pauses between two chunks, so the proxy flushes them as it would a stream.
func slowOnThreePercent() http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		for range 2 {
			io.WriteString(w, "part\n")
			w.(http.Flusher).Flush()
		}
		if calls.Add(1)%33 == 0 {
			time.Sleep(50 * time.Millisecond)
		}
		io.WriteString(w, "ok\n")
	}
}

func TestCaddyUnderWrk(t *testing.T) {
	wrk := rig.SystemProgram(t, "wrk")
	server := startCaddy(t, rig.StartServer(t, slowOnThreePercent()).URL)
	loggedBefore := server.loggedRequests(t)

	trace := rig.NewTracePath(t)
	capture := rig.StartLongpole(t, "latency", server.adminURL, "--duration", "6s", "--save", trace, "--json")
	rig.AwaitRunning(t, server.adminURL, rig.TracerFunction)
	if output, err := exec.Command(wrk, "-t1", "-c8", "-d3s", server.url).CombinedOutput(); err != nil {
		t.Fatalf("wrk: %v\n%s", err, output)
	}
	answer := capture.Wait().Report()

	rig.ExpectCountNear(t, answer.Requests(), server.loggedRequests(t)-loggedBefore, "the access log")
	rig.ExpectPathsTile(t, trace)
	if name := answer.Busiest().Name; !strings.Contains(name, "/reverseproxy.") {
		t.Errorf("want the endpoint to be named after the reverse proxy, got %s", name)
	}
	rig.Plant{Kind: "network", Function: "*/reverseproxy.*", OneIn: 33}.ExpectOnPaths(t, trace)
}
