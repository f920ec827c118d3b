package live

// What is kept of a capture: with --save, and in the cache without it.

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

// expectSavedAlike checks that a saved capture gives the answer that was given live.
func expectSavedAlike(t *testing.T, trace string, live rig.Endpoint) {
	t.Helper()
	if saved := rig.Explain(t, trace).Endpoint(t, live.Name); !reflect.DeepEqual(saved, live) {
		t.Errorf("the saved capture gives\n%+v\nbut the live one gave\n%+v", saved, live)
	}
}

func TestSaveReplacesEarlierFile(t *testing.T) {
	t.Parallel()
	trace := writeEarlierFile(t)
	live := rig.Explain(t, rig.StartLoadedService(t, rig.OldestGo).DebugURL, "--duration", "2s", "--save", trace)
	expectSavedAlike(t, trace, live.Endpoint(t, rig.LoadedHandler))
}

const earlierContent = "yesterday's incident"

func writeEarlierFile(t *testing.T) (path string) {
	path = rig.NewTracePath(t)
	must(t, os.WriteFile(path, []byte(earlierContent), 0o644))
	return path
}

func expectEarlierFileAlone(t *testing.T, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	if string(content) != earlierContent {
		t.Errorf("the earlier file now holds %.40q", content)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("files were left beside it: %v", files)
	}
}

func TestFailedSave(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"target refuses":        http.NotFound,
		"target sends no trace": func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(`{"error": "no such route"}`)) },
	} {
		t.Run(name, func(t *testing.T) {
			trace := writeEarlierFile(t)
			rig.Longpole(t, "latency", rig.StartServer(t, handler).URL, "--save", trace).ExpectRefusal()
			expectEarlierFileAlone(t, trace)
		})
	}
	t.Run("disk fills", func(t *testing.T) {
		trace := writeEarlierFile(t)
		// Writes past 4 kB fail, as they would on a full disk.
		limited := exec.Command("sh", "-c", `trap '' XFSZ; ulimit -f 8; exec "$@"`, "sh", rig.LongpoleBinary(),
			"latency", rig.StartLoadedService(t, rig.NewestGo).DebugURL, "--duration", "1s", "--json", "--save", trace)
		expectAnswerDespite(t, rig.StartRun(t, limited), "save_failed")
		expectEarlierFileAlone(t, trace)
	})
}

var suggestedCommand = regexp.MustCompile(`(?m)\blongpole (latency .*--request \S+)`)

func TestSuggestedCommandsUseCachedCapture(t *testing.T) {
	t.Parallel()
	service := rig.StartLoadedService(t, rig.NewestGo)
	capture := rig.Longpole(t, "latency", service.DebugURL, "--duration", "2s").ExpectExit(0)
	service.Kill()

	suggestions := suggestedCommand.FindAllStringSubmatch(capture.Stdout.String(), -1)
	if len(suggestions) == 0 {
		t.Fatalf("want a --request command suggested by %v", capture)
	}
	for _, suggestion := range suggestions {
		// Through a shell, as it would be pasted.
		followUp := rig.StartRun(t, exec.Command("sh", "-c", `"$0" `+suggestion[1], rig.LongpoleBinary())).Wait().ExpectExit(0)
		if !strings.Contains(followUp.Stdout.String(), rig.LoadedHandler) {
			t.Errorf("want a request of %s from %v", rig.LoadedHandler, followUp)
		}
	}

	must(t, filepath.Walk(filepath.Join(capture.CacheDir, "longpole"), func(path string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to other users: %v", path, info.Mode())
		}
		return err
	}))
}
