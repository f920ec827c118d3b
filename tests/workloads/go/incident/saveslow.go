//go:build go1.25

// go.mod names Go 1.22, which would otherwise keep that release's timer channels.
//go:debug asynctimerchan=0

package main

import (
	"log"
	"net/http"
	"time"

	"longpole/examples/saveslow"
)

func saveSlow(handler http.Handler) http.Handler {
	saver := &saveslow.Saver{Folder: *saveSlowTo, SlowerThan: 250 * time.Millisecond, Cooldown: time.Millisecond, MaxFiles: 3}
	if err := saver.Start(); err != nil {
		log.Fatal(err)
	}
	return saver.Wrap(handler)
}
