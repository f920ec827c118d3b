package live

// Go's heap profile lags by up to two collections. What was allocated before we attached is no growth.

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"longpole/tests/live/rig"
)

var pageData = regexp.MustCompile(`(?s)<script[^>]*application/json[^>]*>(.*?)</script>`)

type pageHeapProfile struct {
	memoryReport
	IsGrowth bool    `json:"retained_is_growth"`
	Growth   float64 `json:"heap_growth_bytes_per_s"`
}

func heapProfileIn(t *testing.T, page string) pageHeapProfile {
	var data struct {
		HeapProfile struct{ Report pageHeapProfile } `json:"heap_profile"`
	}
	must(t, json.Unmarshal([]byte(pageData.FindStringSubmatch(page)[1]), &data))
	return data.HeapProfile.Report
}

// startLaggingService has just filled a cache, and next collects after our first look at its profile.
func startLaggingService(t *testing.T, megabytesPerSecond string) (url string) {
	proxy := startAllocator(t, rig.NewestGo, "-live", "300", "-rate", megabytesPerSecond).DebugProxy()
	var asked atomic.Int64
	return rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/heap") && asked.Add(1) == 2 {
			r.URL.RawQuery += "&gc=1"
		}
		proxy.ServeHTTP(w, r)
	})).URL
}

func TestALiveReportDoesNotTakeALaggingHeapProfileForGrowth(t *testing.T) {
	t.Parallel()
	page := rig.Longpole(t, "report", startLaggingService(t, "0"), "--duration", "1s", "-o", "-").ExpectExit(0).Stdout.String()
	answer := heapProfileIn(t, page)
	expectFirst(t, answer.InUse, "main.fillCache")
	if answer.IsGrowth || answer.Growth != 0 || answer.AllocatedBytes != 0 || !answer.warns("growth_unknown") {
		t.Errorf("want no growth, and a warning that it is unknown, in %+v", answer)
	}
}

func TestALiveReportFindsTheLeakThatMemoryFinds(t *testing.T) {
	t.Parallel()
	s := startAllocator(t, rig.NewestGo, "-leak", "-live", "64")
	page := rig.Longpole(t, "report", s.DebugURL, "--duration", "3s", "-o", "-").ExpectExit(0).Stdout.String()
	expectFirst(t, heapProfileIn(t, page).Retained, "main.rememberSession")
}

func TestAHeapSnapshotDoesNotBlameWhatWasAllocatedBeforeTheRecorderAttached(t *testing.T) {
	t.Parallel()
	recorder := startRecorder(t, startLaggingService(t, "20"), "--heap-over", "200MiB")
	if _, answer := recorder.awaitSnapshot(1, "heap"); strings.Contains(answer.Answer, "fillCache") {
		t.Errorf("the cache has not grown, but got %+v", answer)
	}
}

// Each profile makes the service allocate, and the trace would blame its code for the collections.
func TestALiveReportAsksForNoHeapProfileWhileItTraces(t *testing.T) {
	t.Parallel()
	proxy := startAllocator(t, rig.NewestGo, "-rate", "1").DebugProxy()
	var tracing, all, during atomic.Int64
	gateway := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/trace") {
			tracing.Add(1)
			defer tracing.Add(-1)
		} else if strings.HasSuffix(r.URL.Path, "/heap") {
			all.Add(1)
			during.Add(tracing.Load())
		}
		proxy.ServeHTTP(w, r)
	}))
	rig.Longpole(t, "report", gateway.URL, "--duration", "1s", "-o", "/dev/null").ExpectExit(0)
	if all.Load() < 2 || during.Load() > 0 {
		t.Errorf("want none of the %d heap profiles during the trace, got %d", all.Load(), during.Load())
	}
}
