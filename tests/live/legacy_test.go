package live

// Services built with Go 1.21, whose trace is of use only once it has ended.

import (
	"fmt"
	"syscall"
	"testing"

	"longpole/tests/live/rig"
)

func TestLegacyServiceIsAskedToFinishOnCtrlC(t *testing.T) {
	t.Parallel()
	service := rig.StartLegacyService(t)
	service.StartLoad()
	capture := rig.StartLongpole(t, "latency", service.DebugURL, "--duration", "55s", "--json")
	service.AwaitTracing()
	// Until its first 64 kB are full, the service sends nothing to be known by.
	for range 2000 {
		service.Provoke("")
	}
	capture.Signal(syscall.SIGINT)
	answer := capture.Wait().Report()
	answer.ExpectWarning(t, "interrupted")
	answer.Endpoint(t, "main.serveQuote")
	service.ExpectLeftAlone()
}

func TestLegacyServiceCannotBeWatchedOrRecorded(t *testing.T) {
	t.Parallel()
	for _, isBusy := range []bool{true, false} {
		t.Run(fmt.Sprint("busy=", isBusy), func(t *testing.T) {
			t.Parallel()
			watched, recorded := rig.StartLegacyService(t), rig.StartLegacyService(t)
			if isBusy {
				watched.StartLoad()
				recorded.StartLoad()
			}
			watch := rig.StartLongpole(t, "watch", watched.DebugURL)
			rig.Longpole(t, "record", recorded.DebugURL, "--out", t.TempDir()).ExpectRefusal("record needs Go 1.22")
			watch.Wait().ExpectRefusal("watch needs Go 1.22")
			watched.ExpectLeftAlone()
			recorded.ExpectLeftAlone()
		})
	}
}
