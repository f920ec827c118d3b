// Package score collects what longpole said of services whose causes are known,
// and judges it. The tests report runs; ./table prints the result.
package score

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// The groups of the table.
const (
	Basic      = "Basic"
	RealStacks = "Real stacks"
	Harder     = "Harder"
	Layered    = "Layered"
	Downstream = "Downstream"
	Healthy    = "Healthy"
)

// Cause is a kind of time and the function to blame for it.
type Cause struct {
	Kind     string `json:"kind"`
	Function string `json:"function"`
	// WaitOn is judged only if the planted cause has one.
	WaitOn string `json:"wait_on,omitempty"`
	// Share is of the excess. A planted cause needs one only where there are several.
	Share float64 `json:"share,omitempty"`
}

// Finding is what an answer opens on.
type Finding struct {
	Cause
	Basis     string   `json:"basis"`
	Service   string   `json:"service,omitempty"`
	Text      string   `json:"text"`
	Next      string   `json:"next"`
	AlsoHurts []string `json:"also_hurts"`
}

// Run is one recording of one case.
type Run struct {
	Runtime string `json:"runtime"`
	Group   string `json:"group"`
	Case    string `json:"case"`
	Setup   string `json:"setup"`
	Seed    int    `json:"seed"`
	// Planted is empty for a healthy service.
	Planted []Cause `json:"planted"`
	// Endpoint is its object in the output of `latency --json`, or nil if it had none.
	Endpoint json.RawMessage `json:"endpoint"`
	// Finding is that object of the same output.
	Finding Finding `json:"finding"`
	// IsTypical is true if the cause slows every request, and so leaves no tail.
	IsTypical bool `json:"is_typical,omitempty"`
	// Fault is anything else that was wrong with the answer. It makes the run a miss.
	Fault string `json:"fault,omitempty"`
	// P99Removed is the real p99 without the first cause, if that was recorded too.
	P99Removed time.Duration `json:"p99_removed_ns,omitempty"`
}

// Report appends the run, as a line of JSON, to the file that LONGPOLE_SCORES names, if any.
func (r Run) Report() error {
	path := os.Getenv("LONGPOLE_SCORES")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return cmp.Or(json.NewEncoder(file).Encode(r), file.Close())
}

// Seeds are those in LONGPOLE_SEEDS, or 1, 2 and 3.
func Seeds() (seeds []int) {
	for _, word := range strings.Fields(cmp.Or(os.Getenv("LONGPOLE_SEEDS"), "1 2 3")) {
		seed, err := strconv.Atoi(word)
		if err != nil {
			panic(fmt.Sprintf("LONGPOLE_SEEDS holds %q, which is not a number", word))
		}
		seeds = append(seeds, seed)
	}
	return seeds
}
