package tracetask

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/trace"
	"slices"
	"strings"
	"testing"
)

func newMux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		trace.Log(r.Context(), "step", "lookup")
		io.WriteString(w, r.PathValue("id"))
	})
	mux.HandleFunc("GET /users/{id}/", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /crash", func(http.ResponseWriter, *http.Request) { panic("crash") })
	mux.HandleFunc("/debug/pprof/", func(http.ResponseWriter, *http.Request) {})
	return mux
}

func get(path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	Wrap(newMux()).ServeHTTP(response, httptest.NewRequest("GET", path, nil))
	return response
}

// traceOf runs work under the tracer and returns the events as Go's own reader prints them.
func traceOf(t *testing.T, work func()) string {
	t.Helper()
	var recording bytes.Buffer
	if err := trace.Start(&recording); err != nil {
		t.Fatal(err)
	}
	work()
	trace.Stop()

	file := filepath.Join(t.TempDir(), "test.trace")
	if err := os.WriteFile(file, recording.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	mode := "-d=parsed"
	if runtime.Version() < "go1.24" {
		mode = "-d=1"
	}
	events, err := exec.Command("go", "tool", "trace", mode, file).CombinedOutput()
	if err != nil {
		t.Fatalf("go tool trace: %v\n%s", err, events)
	}
	return string(events)
}

func findAll(events, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(events, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTasksAreNamedByRouteAndNeverByURL(t *testing.T) {
	events := traceOf(t, func() {
		for _, path := range []string{"/orders/secret1", "/orders/secret2?q=secret3", "/secret4", "/users/secret5", "/debug/pprof/heap"} {
			get(path)
		}
	})
	want := []string{"GET /orders/{id}", "GET /orders/{id}", NoRoute, Redirect}
	for _, edge := range []string{"TaskBegin", "TaskEnd"} {
		if got := findAll(events, edge+` .*Type="(.*)"`); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", edge, got, want)
		}
	}
	if strings.Contains(events, "secret") {
		t.Error("part of a URL reached the trace")
	}
}

func TestHandlerRunsInsideTheTask(t *testing.T) {
	var body string
	events := traceOf(t, func() { body = get("/orders/42").Body.String() })
	if body != "42" {
		t.Errorf("the handler saw path value %q, want 42", body)
	}
	tasks, logged := findAll(events, `TaskBegin .* ID=(\d+)`), findAll(events, ` Log .*Task=(\d+)`)
	if len(tasks) != 1 || !slices.Equal(tasks, logged) {
		t.Errorf("tasks %v, but the handler logged to %v", tasks, logged)
	}
}

func TestTaskEndsWhenTheHandlerPanics(t *testing.T) {
	events := traceOf(t, func() {
		defer func() {
			if recover() == nil {
				t.Error("the panic was swallowed")
			}
		}()
		get("/crash")
	})
	if ended := findAll(events, `TaskEnd .*Type="(.*)"`); !slices.Equal(ended, []string{"GET /crash"}) {
		t.Errorf("ended tasks: %q", ended)
	}
}

func TestAllocatesNothingWhileTracingIsOff(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /orders/{id}", func(http.ResponseWriter, *http.Request) {})
	request := httptest.NewRequest("GET", "/orders/42", nil)
	allocations := func(handler http.Handler) float64 {
		return testing.AllocsPerRun(100, func() { handler.ServeHTTP(nil, request) })
	}
	if bare, wrapped := allocations(mux), allocations(Wrap(mux)); wrapped != bare {
		t.Errorf("%v allocations a request, against %v without the middleware", wrapped, bare)
	}
}
