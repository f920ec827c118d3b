// Package planted checks what longpole says of Go services whose slow requests have a known
// cause. Run it through scripts/live-tests.sh, which lists the variables it reads.
package planted

import (
	"testing"

	"longpole/tests/live/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var (
	must           = rig.Must
	waitUntil      = rig.WaitUntil
	reserveAddress = rig.ReserveAddress
)
