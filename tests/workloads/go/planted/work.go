package main

// Computation for the cases. Each helper does a fixed amount of work, sized at
// start-up to take about the time asked for on this machine. None watches the
// clock, so being descheduled makes it longer, as it would real code.

import (
	"crypto/sha256"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

var (
	digestRound, rankRound time.Duration = 1, 1

	// sink keeps results alive.
	sink atomic.Uint32
)

func calibrateWork() {
	digestRound, rankRound = timeOneRound(digest), timeOneRound(rank)
}

// timeOneRound takes the fastest of many tries, since noise only ever adds.
func timeOneRound(work func(time.Duration)) time.Duration {
	const rounds = 10
	fastest := time.Duration(math.MaxInt64)
	for range 100 {
		start := time.Now()
		work(rounds)
		fastest = min(fastest, time.Since(start))
	}
	return fastest / rounds
}

func digest(cost time.Duration) {
	var page [4096]byte
	for range cost / digestRound {
		sum := sha256.Sum256(page[:])
		copy(page[:], sum[:])
	}
	sink.Add(uint32(page[0]))
}

func rank(cost time.Duration) {
	var scores [256]uint32
	state := sink.Add(1)
	for range cost / rankRound {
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
