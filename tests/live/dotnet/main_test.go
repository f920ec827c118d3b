// Package dotnet runs the real longpole binary against real .NET programs. Run it
// through scripts/live-tests.sh, which lists the variables it reads.
package dotnet

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"longpole/tests/live/rig"
)

const patience = rig.Patience

var (
	must      = rig.Must
	waitUntil = rig.WaitUntil
)

var (
	scriptAnswers = map[string]string{}
	// Installs and builds share folders, so they run one at a time.
	scriptLock sync.Mutex
)

// askScript runs a script once for each argument, and returns the path that it prints.
func askScript(script, argument string) (string, error) {
	scriptLock.Lock()
	defer scriptLock.Unlock()
	if path, known := scriptAnswers[argument]; known {
		return path, nil
	}
	command := exec.Command(filepath.Join(rig.Root, "scripts", script), argument)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err == nil {
		scriptAnswers[argument] = strings.TrimSpace(string(output))
	}
	return scriptAnswers[argument], err
}

// toolchain skips the test if the program cannot be had, except in CI, where nobody would see that.
func toolchain(t *testing.T, name string) string {
	t.Helper()
	path, err := askScript("toolchain.sh", name)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is missing: %v", name, err)
	}
	must(t, err)
	return path
}

// build compiles a C# program of this repository and returns its .dll.
func build(t *testing.T, folder string) string {
	t.Helper()
	toolchain(t, "dotnet-8")
	path, err := askScript("dotnet-build.sh", folder)
	must(t, err)
	return path
}
