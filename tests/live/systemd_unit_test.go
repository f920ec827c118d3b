package live

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

// DynamicUser hides the host's /tmp and root's files, so the unit must hand over what the sample config needs.
func TestUnitPassesOnWhatItsUserCannotReach(t *testing.T) {
	unit, err := os.ReadFile(filepath.Join(rig.Root, "packaging/longpole.service"))
	must(t, err)
	config, err := os.ReadFile(filepath.Join(rig.Root, "packaging/longpole.toml"))
	must(t, err)
	settings := []string{"BindPaths=/tmp\n"}
	for _, credential := range captures(`/run/credentials/longpole.service/(\w+)`, string(config)) {
		name := credential[1]
		settings = append(settings, "LoadCredential="+name+":/etc/longpole/"+name+"\n", "SetCredential="+name+":")
	}
	if len(settings) != 5 {
		t.Errorf("want a token and headers in the sample config, got %q", settings)
	}
	for _, setting := range settings {
		if !strings.Contains(string(unit), "\n"+setting) {
			t.Errorf("the unit lacks %s", setting)
		}
	}
}
