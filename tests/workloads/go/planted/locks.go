package main

// The request waits for something that another goroutine holds.

import (
	"net/http"
	"sync"
	"time"
)

var sessionTable struct {
	sync.Mutex
	hits int
}

// serveSession renders first, so the waiters are done once they have had the lock.
func serveSession(http.ResponseWriter, *http.Request) {
	renderPage()
	touchSession()
}

// serveProfile renders afterwards, so the waiters leave the lock as a convoy.
func serveProfile(http.ResponseWriter, *http.Request) {
	touchSession()
	renderPage()
}

func touchSession() {
	sessionTable.Lock()
	defer sessionTable.Unlock()
	sessionTable.hits++
}

func startEviction() {
	periodically(func() {
		if *removed {
			evictSessions() // on a copy, before taking the lock
		}
		sessionTable.Lock()
		defer sessionTable.Unlock()
		if !*removed {
			evictSessions()
		}
		sessionTable.hits = 0
	})
}

func evictSessions() { digest(slow) }

var routeTable struct {
	sync.RWMutex
	version uint32
}

func serveRoute(http.ResponseWriter, *http.Request) {
	lookUpRoute()
	fetchProfile()
}

func lookUpRoute() {
	routeTable.RLock()
	defer routeTable.RUnlock()
	sink.Add(routeTable.version)
}

func startRouteReloads() { periodically(reloadRoutes) }

func reloadRoutes() {
	if *removed {
		downloadRoutes()
	}
	routeTable.Lock()
	defer routeTable.Unlock()
	if !*removed {
		downloadRoutes()
	}
	routeTable.version++
}

func downloadRoutes() { backend.get(answerIn(slow)) }

var catalog struct {
	sync.Mutex
	expires time.Time
	loaded  chan struct{}
}

func serveCatalog(http.ResponseWriter, *http.Request) {
	awaitCatalog()
	fetchProfile()
}

// awaitCatalog lets the first request after expiry load for all, as singleflight
// does. The fix serves the stale copy while it loads.
func awaitCatalog() {
	catalog.Lock()
	first := time.Now().After(catalog.expires)
	if first {
		catalog.expires, catalog.loaded = time.Now().Add(stallPeriod), make(chan struct{})
	}
	loaded := catalog.loaded
	catalog.Unlock()

	switch {
	case first && *removed:
		go loadCatalog(loaded)
	case first:
		loadCatalog(loaded)
	case !*removed:
		<-loaded
	}
}

func loadCatalog(loaded chan<- struct{}) {
	defer close(loaded)
	backend.get(answerIn(slow))
}
