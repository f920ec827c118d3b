package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A Plant is a cause of slowness that a service has on purpose.
type Plant struct {
	Kind string
	// Function is the one to blame. A * stands for any part of its name.
	Function string
	// It slows at least one request in this many.
	OneIn int
	// IsBrief is true if it may cost a request less than leastDelay.
	IsBrief bool
}

// leastDelay tells the planted call from an everyday call of the same function.
const leastDelay = 10 * time.Millisecond

// A computation is blamed on the innermost function of the service, which may be a callee of the planted one.
const delayedRequests = `
SELECT (SELECT count(*) FROM requests), count(*) FROM (
	SELECT request_id FROM segments
	WHERE kind = '%[1]s' AND (function GLOB '%[2]s'
		OR kind = 'running' AND stack_id IN (SELECT id FROM stacks WHERE function GLOB '%[2]s'))
	GROUP BY request_id HAVING sum(duration_ns) >= %[3]d)`

// ExpectOnPaths checks that the plant is on the critical paths of the requests that it slowed. It
// looks at every request, not at the slowest, so a stall of the machine cannot crowd the plant out.
func (p Plant) ExpectOnPaths(t *testing.T, trace string, flags ...string) {
	t.Helper()
	tables := filepath.Join(t.TempDir(), "paths.db")
	Longpole(t, append([]string{"export", trace, "--format", "sqlite", "-o", tables}, flags...)...).ExpectExit(0)
	delay := leastDelay
	if p.IsBrief {
		delay = 0
	}
	query := fmt.Sprintf(delayedRequests, p.Kind, p.Function, delay)
	row, err := exec.Command(SystemProgram(t, "sqlite3"), "-init", os.DevNull, tables, query).Output()
	Must(t, err)
	var requests, delayed int
	_, err = fmt.Sscanf(string(row), "%d|%d", &requests, &delayed)
	Must(t, err)
	// Half, because a plant may fall at the edge of the trace, or between two CPU samples.
	if least := max(requests/p.OneIn/2, 1); delayed < least {
		t.Errorf("want %s in %s on the paths of at least %d of %d requests, got %d", p.Kind, p.Function, least, requests, delayed)
	}
}
