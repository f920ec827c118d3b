//go:build go1.25

// go.mod names Go 1.22, which would otherwise keep that release's timer channels.
//go:debug asynctimerchan=0

package main

import (
	"os"
	"runtime/trace"
	"time"
)

var flightRecorder = trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: time.Minute, MaxBytes: 64 << 20})

func startFlightRecorder() { check(flightRecorder.Start()) }

func writeFlightSnapshot() (size int64) {
	file, err := os.Create(*flightFile)
	check(err)
	size, err = flightRecorder.WriteTo(file)
	check(err)
	check(file.Close())
	return size
}
