package live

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
	oldestGo = "go-1.22"
	newestGo = "go-1.26"
)

var goVersions = []string{oldestGo, newestGo}

// remembered runs a slow step once for each key, however many tests ask.
func remembered(key string, step func() (string, error)) (string, error) {
	once, _ := rememberedSteps.LoadOrStore(key, sync.OnceValues(step))
	return once.(func() (string, error))()
}

var rememberedSteps sync.Map

// skipWithout skips the test, except in CI, where nobody would see that it had.
func skipWithout(t *testing.T, tool string, why error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing, and CI may not skip: %v", tool, why)
	}
	t.Skipf("%s is missing: %v", tool, why)
}

// toolchain returns the path of a program that scripts/toolchain.sh provides.
func toolchain(t *testing.T, name string) string {
	t.Helper()
	path, err := remembered(name, func() (string, error) {
		command := exec.Command(filepath.Join(root, "scripts/toolchain.sh"), name)
		command.Stderr = os.Stderr
		output, err := command.Output()
		return strings.TrimSpace(string(output)), err
	})
	if err != nil {
		skipWithout(t, name, err)
	}
	return path
}

func systemProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		skipWithout(t, name, err)
	}
	return path
}

func goCommand(goPath string, arguments ...string) *exec.Cmd {
	command := exec.Command(goPath, arguments...)
	command.Dir = root
	// Each toolchain must use its own library, not that of the one running the tests.
	command.Env = append(os.Environ(), "GOROOT=", "GOTOOLCHAIN=local")
	return command
}

// buildProgram compiles a folder of this repository and returns the binary's path.
func buildProgram(t *testing.T, goVersion, folder string) string {
	t.Helper()
	goPath := toolchain(t, goVersion)
	binary := filepath.Join(programsDir, filepath.Base(folder)+"-"+goVersion)
	_, err := remembered(binary, func() (string, error) {
		if output, err := goCommand(goPath, "build", "-o", binary, "./"+folder).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s with %s: %w\n%s", folder, goVersion, err, output)
		}
		return binary, nil
	})
	must(t, err)
	return binary
}
