// Package tracetask opens one execution-trace task for each HTTP request, so
// that longpole can group requests by route. It needs Go 1.22 and only the
// standard library: copy this file into your service.
//
//	mux := http.NewServeMux()
//	mux.HandleFunc("GET /orders/{id}", showOrder)
//	http.ListenAndServe(addr, tracetask.Wrap(mux))
//
// Pass r.Context() to trace.WithRegion and trace.Log, and they appear in that
// request's waterfall.
package tracetask

import (
	"net/http"
	"reflect"
	"runtime/trace"
	"strings"
)

// Task names for requests that reach no handler of yours.
const (
	NoRoute  = "(no route)"
	Redirect = "(redirect)"
)

var redirectType = reflect.TypeOf(http.RedirectHandler("/", http.StatusFound))

// Wrap serves mux, and runs each request in a task named by its route pattern,
// such as "GET /orders/{id}". The URL is never used: it would make one endpoint
// of every order, and put users' data in the trace.
//
// While no trace is being taken, Wrap costs one flag check and allocates nothing.
func Wrap(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Profile requests last for seconds by design, and are not your traffic.
		if trace.IsEnabled() && !strings.HasPrefix(r.URL.Path, "/debug/pprof/") {
			ctx, task := trace.NewTask(r.Context(), routeName(mux, r))
			defer task.End()
			r = r.WithContext(ctx)
		}
		mux.ServeHTTP(w, r)
	})
}

func routeName(mux *http.ServeMux, r *http.Request) string {
	handler, pattern := mux.Handler(r)
	switch {
	case reflect.TypeOf(handler) == redirectType:
		// When it adds a trailing slash, the mux gives the raw path as the pattern.
		return Redirect
	case pattern == "":
		return NoRoute
	default:
		return pattern
	}
}
