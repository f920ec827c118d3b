// Package live runs the real longpole binary against real Go services. Run it
// through scripts/live-tests.sh, which lists the variables it reads.
package live

import (
	"cmp"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"longpole/tests/live/rig"
)

var (
	// root is the top of the repository.
	root string
	// programsDir holds the services built for this run.
	programsDir string
)

func TestMain(m *testing.M) {
	var err error
	if root, err = filepath.Abs("../.."); err != nil {
		log.Fatal(err)
	}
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

// pathFromEnv reads a path that may be relative to the top of the repository.
func pathFromEnv(variable, fallback string) string {
	path := cmp.Or(os.Getenv(variable), fallback)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

const (
	patience          = rig.Patience
	requestsPerSecond = rig.RequestsPerSecond
)

var (
	must           = rig.Must
	waitUntil      = rig.WaitUntil
	reserveAddress = rig.ReserveAddress
)
