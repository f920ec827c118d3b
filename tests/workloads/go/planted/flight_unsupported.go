//go:build !go1.25

package main

import "log"

func startFlightRecorder() { log.Fatal("the flight recorder needs Go 1.25") }

func writeFlightSnapshot() int64 {
	startFlightRecorder()
	return 0
}
