package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const (
	OldestGo = "go-1.22"
	NewestGo = "go-1.26"
)

var GoVersions = []string{OldestGo, NewestGo}

// Remembered runs a slow step once for each key, however many tests ask.
func Remembered(key string, step func() (string, error)) (string, error) {
	once, _ := rememberedSteps.LoadOrStore(key, sync.OnceValues(step))
	return once.(func() (string, error))()
}

var rememberedSteps sync.Map

// SkipWithout skips the test, except in CI, where nobody would see that it had.
func SkipWithout(t *testing.T, tool string, why error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing, and CI may not skip: %v", tool, why)
	}
	t.Skipf("%s is missing: %v", tool, why)
}

// Toolchain returns the path of a program that scripts/toolchain.sh provides.
func Toolchain(t *testing.T, name string) string {
	t.Helper()
	path, err := Remembered(name, func() (string, error) {
		command := exec.Command(filepath.Join(Root, "scripts/toolchain.sh"), name)
		command.Stderr = os.Stderr
		output, err := command.Output()
		return strings.TrimSpace(string(output)), err
	})
	if err != nil {
		SkipWithout(t, name, err)
	}
	return path
}

func SystemProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		SkipWithout(t, name, err)
	}
	return path
}

func GoCommand(goPath string, arguments ...string) *exec.Cmd {
	command := exec.Command(goPath, arguments...)
	command.Dir = Root
	// Each toolchain must use its own library, not that of the one running the tests.
	command.Env = append(os.Environ(), "GOROOT=", "GOTOOLCHAIN=local")
	return command
}

// BuildProgram compiles a folder of this repository and returns the binary's path.
func BuildProgram(t *testing.T, goVersion, folder string) string {
	t.Helper()
	goPath := Toolchain(t, goVersion)
	binary := filepath.Join(programsDir, filepath.Base(folder)+"-"+goVersion)
	_, err := Remembered(binary, func() (string, error) {
		if output, err := GoCommand(goPath, "build", "-o", binary, "./"+folder).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s with %s: %w\n%s", folder, goVersion, err, output)
		}
		return binary, nil
	})
	Must(t, err)
	return binary
}
