//go:build debian

// Without a module, Go would keep the router that it had before patterns.
//go:debug httpmuxgo121=0

package main

// The handler lies under a framework's router and middleware.

import (
	"io"
	"net/http"
	"os"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi"
	"github.com/go-chi/chi/middleware"
)

func init() {
	cases["gin"] = plant{handler: ginRouter().ServeHTTP}
	cases["chi"] = plant{handler: chiRouter().ServeHTTP, start: startRouteReloads}
}

// accessLog makes a system call for each line, as a real one does.
func accessLog() io.Writer {
	file, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	check(err)
	return file
}

func ginRouter() http.Handler {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.Use(gin.LoggerWithWriter(accessLog()), gin.Recovery(), authenticate)
	router.GET("/work", showBasket)
	return router
}

func authenticate(c *gin.Context) {
	fetchToken()
	c.Next()
}

func showBasket(c *gin.Context) {
	fetchProfile()
	if unlucky() {
		repriceOrder()
	}
	c.JSON(http.StatusOK, gin.H{"items": 3})
}

type directory struct{ log io.Writer }

func chiRouter() http.Handler {
	api := &directory{accessLog()}
	router := chi.NewRouter()
	router.Use(middleware.RequestID, middleware.Recoverer, middleware.Timeout(100*slow), api.logRequests)
	router.Route("/{section}", func(section chi.Router) { section.Get("/", api.showEntry) })
	return router
}

func (d *directory) logRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		io.WriteString(d.log, r.URL.Path)
	})
}

func (d *directory) showEntry(http.ResponseWriter, *http.Request) {
	lookUpRoute()
	fetchProfile()
}
