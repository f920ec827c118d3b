// Package live runs the real longpole binary against real Go services. Run it
// through scripts/live-tests.sh, which lists the variables it reads.
package live

import (
	"cmp"
	"log"
	"os"
	"path/filepath"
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
