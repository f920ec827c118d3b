package rig

import (
	"os/exec"
	"syscall"
	"testing"
)

// StartProcess starts a command that outlives neither the test nor, should it be
// killed, the test binary.
func StartProcess(t *testing.T, command *exec.Cmd) {
	t.Helper()
	// A group of its own, as a shell would give it: the kernel discards Ctrl+Z in
	// a group that has no parent outside it.
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Setpgid, command.SysProcAttr.Pdeathsig = true, syscall.SIGKILL
	Must(t, command.Start())
	t.Cleanup(func() { StopProcess(command) })
}

// StopProcess does nothing to a process that has already been waited for.
func StopProcess(command *exec.Cmd) {
	command.Process.Kill()
	command.Wait()
}
