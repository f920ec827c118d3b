package rig

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func StartServer(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// startBackend serves /delay/DURATION. It lives in the test's process, so that a
// service's trace holds only that service.
func startBackend(t *testing.T) (url string) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /delay/{duration}", func(w http.ResponseWriter, r *http.Request) {
		delay, err := time.ParseDuration(r.PathValue("duration"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		time.Sleep(delay)
		io.WriteString(w, "ok\n")
	})
	return StartServer(t, mux).URL
}
