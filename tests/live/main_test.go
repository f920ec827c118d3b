// Package live runs the real longpole binary against real Go services. Run it
// through scripts/live-tests.sh, which lists the variables it reads.
package live

import (
	"cmp"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"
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

// patience bounds every wait. It only turns a hang into a failure, so it is far
// above what a slow machine needs.
const patience = time.Minute

func waitUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
