package dotnet

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

// headerLog is a backend that remembers the shapes of the headers that it is sent: their names, and the flag that
// asks the next service to record the trace.
type headerLog struct {
	sync.Mutex
	shapes map[string]bool
}

func (l *headerLog) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	// An instant answer can be there before the caller waits, and then there is no wait to name.
	time.Sleep(30 * time.Millisecond)
	var names []string
	for name := range request.Header {
		names = append(names, name)
	}
	slices.Sort(names)
	parent := request.Header.Get("Traceparent")
	l.Lock()
	defer l.Unlock()
	l.shapes[fmt.Sprint(names, parent[max(0, len(parent)-2):])] = true
}

func (l *headerLog) take() map[string]bool {
	l.Lock()
	defer l.Unlock()
	shapes := l.shapes
	l.shapes = map[string]bool{}
	return shapes
}

func TestARequestIsFoundByItsTraceIdWithItsQueriesAndCalls(t *testing.T) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	sent := &headerLog{shapes: map[string]bool{}}
	backend := httptest.NewServer(sent)
	t.Cleanup(backend.Close)
	s := startService(t, "dotnet-10", "store", nil, "layered", "planted", startPostgres(t)+"|"+backend.URL)
	s.get(basketPath(1))
	rig.StartLoad(t, 20, func(number int) {
		request, _ := http.NewRequest(http.MethodGet, s.URL+basketPath(25*number), nil)
		request.Header.Set("Traceparent", "00-"+traceID+"-b7ad6b7169203331-00")
		drain(s.client.Do(request))
	})
	s.awaitRequests(10)
	untraced := sent.take()
	file := latency(t, s.pid, "--duration", "3s", "--max-overhead", "100%").File
	if traced := sent.take(); !maps.Equal(traced, untraced) {
		t.Errorf("the service sent the headers %v, and while traced %v", untraced, traced)
	}
	if bytes.Contains(rig.Decompressed(t, file), inUTF16("hunter2")) {
		t.Error("the recording holds a literal of the SQL")
	}

	var request struct {
		TraceID string `json:"trace_id"`
		URLPath string `json:"url_path"`
		Path    []cause
	}
	launchLatency(t, file, "--request", traceID).decode(&request)
	if request.TraceID != traceID || !strings.HasPrefix(request.URLPath, "/api/baskets/") {
		t.Errorf("want the trace id and a basket's path, got %q and %q", request.TraceID, request.URLPath)
	}
	for _, want := range []struct{ function, kind, text string }{
		{"Store.BasketRepository.ListItemsAsync", "sql", "pg_sleep(@p0) WHERE ? <> ?"},
		{"Store.TaxClient.FetchRateAsync", "http", strings.TrimPrefix(backend.URL, "http://") + "/rates/{id}"},
	} {
		_, line := trial{t: t}.plantedLine(want.function)
		if !slices.ContainsFunc(request.Path, func(step cause) bool {
			return step.Function == want.function && step.Line-line <= 1 && step.Line >= line && step.Call.Type == want.kind && strings.Contains(step.Call.Text, want.text)
		}) {
			t.Errorf("want %+v near line %d in %+v", want, line, request.Path)
		}
	}
}

func TestAHandlersRunsAreRequests(t *testing.T) {
	for _, runtime := range []string{"dotnet-8", stackless8} {
		t.Run(runtime, func(t *testing.T) {
			s := startLoadedWeb(t, runtime, "jobs")
			answer := latency(t, s.pid, "--duration", "1s", "--max-overhead", "100%", "--handler", `Jobs\.ShipAsync`)
			if answer.Tracing.Split != (runtime == stackless8) || answer.warns("stacks_stay_on") == answer.Tracing.Split {
				t.Errorf("want stacks, and a warning of them, only without the variable; got %+v and %v", answer.Tracing, answer.Warnings)
			}
			var slowest struct {
				Endpoint string
				Path     []cause
			}
			launchLatency(t, answer.File, "--handler", `Jobs\.ShipAsync`, "--request", "slowest").decode(&slowest)
			booksCourier := func(step cause) bool { return step.String() == "sleep in Web.Jobs.BookCourierAsync" }
			if slowest.Endpoint != "Web.Jobs.ShipAsync" || !slices.ContainsFunc(slowest.Path, booksCourier) {
				t.Errorf("want a run of ShipAsync that waits in BookCourierAsync, got %+v", slowest)
			}
		})
	}
}
