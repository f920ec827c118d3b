// Package live runs longpole's commands and its recorder against real services. Run it
// through scripts/live-tests.sh, which lists the variables it reads.
package live

import (
	"testing"

	"longpole/tests/live/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	patience          = rig.Patience
	requestsPerSecond = rig.RequestsPerSecond
)

var (
	must           = rig.Must
	waitUntil      = rig.WaitUntil
	reserveAddress = rig.ReserveAddress
)
