package rig

import (
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
)

// A Footprint is what `memory --json` says of the whole process.
type Footprint struct {
	Finding struct{ Basis, Function, Holder, Endpoint, Text, Next string }
	Process struct {
		RSS     float64 `json:"rss_bytes"`
		Runtime float64 `json:"runtime_bytes"`
		Limit   float64 `json:"limit_bytes"`
		Parts   []struct {
			Name  string
			Bytes float64
		}
	}
	Goroutines []struct {
		Function  string
		CreatedBy string `json:"created_by"`
		WaitOn    string `json:"wait_on"`
		Leaked    int
	}
	Holders []struct {
		Name    string
		Objects int
	}
	Graph struct {
		Objects, Roots, Bytes int
		Types                 []struct {
			Name    string
			Objects int
		}
	} `json:"heap_graph"`
}

// ExpectFinding wants the basis, and the function or the holder.
func (f Footprint) ExpectFinding(t *testing.T, basis, culprit string) {
	t.Helper()
	named := f.Finding.Function + f.Finding.Holder
	if f.Finding.Basis != basis || !strings.HasPrefix(named, culprit) || (culprit == "" && named != "") {
		t.Errorf("want %s and %q, got %+v", basis, culprit, f.Finding)
	}
}

// ExpectRSSOf is for a process that has stopped changing.
func (f Footprint) ExpectRSSOf(t *testing.T, pid string) {
	t.Helper()
	statm, err := os.ReadFile("/proc/" + pid + "/statm")
	Must(t, err)
	pages, err := strconv.ParseFloat(strings.Fields(string(statm))[1], 64)
	Must(t, err)
	var sum float64
	for _, part := range f.Process.Parts {
		sum += part.Bytes
	}
	if rss := pages * float64(os.Getpagesize()); math.Abs(sum/rss-1) > 0.02 {
		t.Errorf("the RSS is %.0f, and the parts add up to %.0f: %+v", rss, sum, f.Process)
	}
}
