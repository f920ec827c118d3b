package live

// Services built with Go 1.21, whose trace is of use only once it has ended.

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

var staleRates = plantedCase{"legacy", "main.serveQuote", "sleep", "main.reloadRates"}

func startLegacyService(t *testing.T, flags ...string) *service {
	t.Helper()
	goPath := toolchain(t, "go-1.21")
	binary := filepath.Join(programsDir, "legacy")
	_, err := remembered(binary, func() (string, error) {
		build := goCommand(goPath, "build", "-o", binary, "./tests/workloads/go/legacy")
		build.Env = append(build.Env, "GO111MODULE=off") // go.mod asks for a later release
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
		return binary, nil
	})
	must(t, err)
	return startSpeaking(t, exec.Command(binary, flags...))
}

func TestLegacyServiceIsExplained(t *testing.T) {
	for name, tasks := range map[string]bool{"quote": true, staleRates.handler: false} {
		t.Run(name, func(t *testing.T) {
			service := startLegacyService(t, fmt.Sprint("-tasks=", tasks))
			service.startLoad()
			trace := newTracePath(t)
			staleRates.expectFound(t, func(int) endpoint {
				return explain(t, service.DebugURL, "--duration", "3s", "--save", trace).endpoint(t, name)
			})
			expectPathsTile(t, trace)
			service.expectLeftAlone()
		})
	}
}

func TestLegacyServiceIsAskedToFinishOnCtrlC(t *testing.T) {
	t.Parallel()
	service := startLegacyService(t)
	service.startLoad()
	capture := startLongpole(t, "latency", service.DebugURL, "--duration", "55s", "--json")
	service.awaitTracing()
	// Until its first 64 kB are full, the service sends nothing to be known by.
	for range 2000 {
		service.provoke("")
	}
	capture.signal(syscall.SIGINT)
	answer := capture.wait().report()
	answer.expectWarning(t, "interrupted")
	answer.endpoint(t, staleRates.handler)
	service.expectLeftAlone()
}

func TestLegacyServiceCannotBeWatchedOrRecorded(t *testing.T) {
	t.Parallel()
	for _, isBusy := range []bool{true, false} {
		t.Run(fmt.Sprint("busy=", isBusy), func(t *testing.T) {
			t.Parallel()
			watched, recorded := startLegacyService(t), startLegacyService(t)
			if isBusy {
				watched.startLoad()
				recorded.startLoad()
			}
			watch := startLongpole(t, "watch", watched.DebugURL)
			longpole(t, "record", recorded.DebugURL, "--out", t.TempDir()).expectRefusal("record needs Go 1.22")
			watch.wait().expectRefusal("watch needs Go 1.22")
			watched.expectLeftAlone()
			recorded.expectLeftAlone()
		})
	}
}
