package main

// Computation for the cases. Each helper works until its time is up. A fixed
// amount of work would take four times as long on a busy machine, overload the
// service, and so plant a second cause.

import (
	"crypto/sha256"
	"slices"
	"sync/atomic"
	"time"
)

// sink keeps results alive.
var sink atomic.Uint32

func digest(cost time.Duration) {
	var page [4096]byte
	for start := time.Now(); time.Since(start) < cost; {
		sum := sha256.Sum256(page[:])
		copy(page[:], sum[:])
	}
	sink.Add(uint32(page[0]))
}

func rank(cost time.Duration) {
	var scores [256]uint32
	state := sink.Add(1)
	for start := time.Now(); time.Since(start) < cost; {
		for i := range scores {
			state = state*1664525 + 1013904223
			scores[i] = state
		}
		slices.Sort(scores[:])
	}
	sink.Add(scores[0])
}

// renderPage is the decoy of the cases that a CPU profile gets wrong. It shares
// its helpers with the plants.
func renderPage() {
	rank(steady / 2)
	digest(steady / 2)
}
