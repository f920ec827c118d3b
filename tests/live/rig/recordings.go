package rig

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The committed recordings of tests/recordings.

// RecordingPath takes "go" or "dotnet", whether the case is a layered one, and the name that a recording has before it is compressed.
func RecordingPath(runtime string, isLayered bool, name string) string {
	if isLayered {
		name = filepath.Join("layered", name)
	}
	return filepath.Join(Root, "tests/recordings", runtime, name+".zst")
}

// SkipUnlessRecording keeps an ordinary run of the tests from replacing committed files.
func SkipUnlessRecording(t *testing.T) {
	t.Helper()
	if os.Getenv("LONGPOLE_RECORD") == "" {
		t.Skip("the recordings are made again with: scripts/live-tests.sh record")
	}
}

// StoreRecording stores the trace whatever longpole says of it, so that a wrong answer fails its replay.
func StoreRecording(t *testing.T, trace, recording string) {
	t.Helper()
	compressed, err := exec.Command(SystemProgram(t, "zstd"), "-19", "--stdout", trace).Output()
	Must(t, err)
	Must(t, os.MkdirAll(filepath.Dir(recording), 0o755))
	Must(t, os.WriteFile(recording, compressed, 0o644))
}

// ExpectNoLocalPath checks that a recording does not name the folders of the machine that made it.
func ExpectNoLocalPath(t *testing.T, recording string) {
	t.Helper()
	// Without its zeros, a path in UTF-16 reads like one in UTF-8.
	content := bytes.ReplaceAll(Decompressed(t, recording), []byte{0}, nil)
	for _, folder := range []string{"/home/", "/opt/", "/root/", "/tmp/", "/usr/", "/work/"} {
		if at := bytes.Index(content, []byte(folder)); at >= 0 {
			t.Errorf("%s holds the path %.80q", recording, content[at:])
		}
	}
}

// Decompressed returns what a recording holds, whether or not it was saved compressed.
func Decompressed(t *testing.T, recording string) []byte {
	t.Helper()
	content, err := exec.Command(SystemProgram(t, "zstd"), "--decompress", "--force", "--stdout", recording).Output()
	Must(t, err)
	return content
}
