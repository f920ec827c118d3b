package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A Cgroup is one that a test has made for its own processes, under a controller of version 1.
type Cgroup struct {
	t      *testing.T
	folder string
}

// NewCgroup skips the test where it may not make one. Call it before starting the processes, so that it is
// removed after them.
func NewCgroup(t *testing.T, controller string) Cgroup {
	t.Helper()
	folder, err := os.MkdirTemp(filepath.Join("/sys/fs/cgroup", controller), "longpole-test-")
	if err != nil {
		t.Skipf("it needs root and cgroups of version 1: %v", err)
	}
	t.Cleanup(func() { WaitUntil(t, "the cgroup is empty", func() bool { return os.Remove(folder) == nil }) })
	Must(t, os.Chmod(folder, 0o755))
	return Cgroup{t, folder}
}

func (c Cgroup) Set(file, value string) {
	c.t.Helper()
	Must(c.t, os.WriteFile(filepath.Join(c.folder, file), []byte(value), 0))
}

// Add moves a process in, with its children.
func (c Cgroup) Add(process *exec.Cmd) {
	c.t.Helper()
	pid := strconv.Itoa(process.Process.Pid)
	children, err := os.ReadFile(filepath.Join("/proc", pid, "task", pid, "children"))
	Must(c.t, err)
	for _, each := range append(strings.Fields(string(children)), pid) {
		c.Set("cgroup.procs", each)
	}
}

// Limit sets the CPU quota, for the usual period of 100 ms. It also gives the group the most weight there is.
// Nice values do not count between groups, so a build that runs meanwhile would be a second fault.
func (c Cgroup) Limit(cpus float64) {
	c.Set("cpu.shares", "262144")
	c.Set("cpu.cfs_quota_us", strconv.Itoa(int(cpus*100_000+0.5)))
}
