package live

import (
	"os/exec"
	"testing"

	"longpole/tests/live/rig"
)

// A container's limit gives no error to catch: the kernel kills. The trace is within longpole's own limit.
func TestAnInputTooLargeForItsContainerIsRefusedBeforeTheKernelKills(t *testing.T) {
	t.Parallel()
	container := rig.NewCgroup(t, "memory")
	container.Set("memory.limit_in_bytes", "512000000")
	command := exec.Command("sh", "-c", `read -r _; { printf 'go 1.21 trace'; head -c 530000000 /dev/zero; } | "$0" info -`, rig.LongpoleBinary())
	gate, err := command.StdinPipe()
	must(t, err)
	run := rig.StartRun(t, command)
	container.Add(command)
	must(t, gate.Close())
	run.Wait().ExpectRefusal("needs about 658 MB of memory", "container's limit")
}
