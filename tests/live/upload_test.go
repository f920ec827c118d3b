package live

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"longpole/tests/live/rig"
)

func TestUploadScriptStoresEachFileOrFails(t *testing.T) {
	t.Parallel()
	var stored sync.Map
	store := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if request.Header.Get("Authorization") != "Bearer sesame" {
			http.Redirect(response, request, "/login", http.StatusFound)
			return
		}
		stored.Store(request.Method+" "+request.URL.Path, string(body))
	}))
	defer store.Close()
	upload := func(config string) (string, error) {
		command := exec.Command(filepath.Join(rig.Root, "deploy/upload.sh"), writeFile(t, "a.trace", "events"), writeFile(t, "a.json", "{}"))
		command.Env = append(os.Environ(), "UPLOAD_URL="+store.URL+"/incidents/", "UPLOAD_CONFIG="+config)
		output, err := command.CombinedOutput()
		return string(output), err
	}

	if said, err := upload(""); err == nil || !strings.Contains(said, "answered 302") {
		t.Errorf("want a redirect to a login page to be a failure, got %v: %s", err, said)
	}
	_, err := upload(writeFile(t, "curl", `header = "Authorization: Bearer sesame"`))
	must(t, err)
	host, err := os.Hostname()
	must(t, err)
	for name, want := range map[string]string{"a.trace": "events", "a.json": "{}"} {
		if got, _ := stored.Load("PUT /incidents/" + host + "/" + name); got != want {
			t.Errorf("want %q as %s, got %v", want, name, got)
		}
	}
}
