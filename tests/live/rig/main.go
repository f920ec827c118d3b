package rig

import (
	"cmp"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
)

var (
	// Root is the top of the repository.
	Root = findRoot()
	// programsDir holds the services built for this run.
	programsDir string
)

// findRoot looks upward, because each package's tests start in that package's folder.
func findRoot() string {
	folder, err := os.Getwd()
	for ; err == nil && folder != "/"; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	panic("the live tests run only inside the repository")
}

// PathFromEnv reads a path that may be relative to the top of the repository.
func PathFromEnv(variable, fallback string) string {
	path := cmp.Or(os.Getenv(variable), fallback)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(Root, path)
}

// Main is the TestMain of a package that builds Go services.
func Main(m *testing.M) {
	var err error
	if programsDir, err = os.MkdirTemp("", "longpole-live-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(programsDir)
	// Under nohup, longpole would inherit an ignored SIGHUP. A signal that is caught here starts afresh in a child.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	m.Run()
}
