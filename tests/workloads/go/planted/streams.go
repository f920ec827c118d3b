package main

// Some clients of the endpoint stay for as long as they like.

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

var feedNumber atomic.Int64

func serveFeed(w http.ResponseWriter, _ *http.Request) {
	switch feedNumber.Add(1) % 50 {
	case 0:
		sendEvents(w)
	case 25:
		holdSocket(w)
	default:
		fetchProfile()
		if unlucky() {
			fetchRecommendations()
		}
	}
}

func sendEvents(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	for range 8 {
		io.WriteString(w, "data: tick\n\n")
		check(http.NewResponseController(w).Flush())
		time.Sleep(50 * ms)
	}
}

func holdSocket(w http.ResponseWriter) {
	socket, _, err := http.NewResponseController(w).Hijack()
	check(err)
	defer socket.Close()
	io.WriteString(socket, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
	time.Sleep(400 * ms)
}
