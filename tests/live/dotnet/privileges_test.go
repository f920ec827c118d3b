package dotnet

// longpole with as little privilege as its systemd unit leaves it, beside services that have more.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

const (
	asNobody       = "--reuid 65534 --regid 65534 --clear-groups"
	asAnotherGroup = "--reuid 65534 --regid 1 --clear-groups"
	asBareRoot     = "--bounding-set -all"
	mayBindLowPort = " --inh-caps +net_bind_service --ambient-caps +net_bind_service"
	mayPtrace      = " --inh-caps +sys_ptrace --ambient-caps +sys_ptrace"
)

// openFolder has longpole, and room for the service's program and its TMPDIR, where any user can reach them.
func openFolder(t *testing.T) string {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	inNamespaces(t)
	folder := rig.ShortTempDir(t)
	must(t, exec.Command("install", "-d", "-m", "1777", folder, folder+"/runtime", folder+"/program", folder+"/tmp").Run())
	must(t, exec.Command("install", "-m", "755", rig.LongpoleBinary(), folder+"/longpole").Run())
	return folder
}

// startAs takes the flags of setpriv. A private TMPDIR is as PrivateTmp= makes it.
func startAs(t *testing.T, folder, identity string, hasPrivateTmp bool) *target {
	t.Helper()
	command := plantedCommand(t, workstation8, "mix", 1)
	runtime, err := filepath.EvalSymlinks(command[0])
	must(t, err)
	script := fmt.Sprintf("mount --bind '%s' runtime; mount --bind '%s' program", filepath.Dir(runtime), filepath.Dir(command[1]))
	if hasPrivateTmp {
		script += "; mount -t tmpfs none tmp"
	}
	return start(t, []string{"TMPDIR=" + folder + "/tmp"}, "unshare", "--mount", "--wd", folder, "sh", "-ec",
		fmt.Sprintf("%s; exec setpriv %s runtime/dotnet program/planted.dll mix 1", script, identity))
}

func watchAs(t *testing.T, folder, identity string, p *target) *run {
	t.Helper()
	return launchCommand(t, append(strings.Fields("setpriv "+identity), folder+"/longpole", "watch", "--json", "--duration", "200ms", p.pid)...)
}

func TestAttachesToAMorePrivilegedServiceOrSaysWhatItNeeds(t *testing.T) {
	for name, each := range map[string]struct{ service, longpole, cause, remedy, mended string }{
		"a capability":  {asNobody + mayBindLowPort, asNobody, "has capabilities that longpole lacks", "AmbientCapabilities=CAP_SYS_PTRACE", asNobody + mayPtrace},
		"another group": {asAnotherGroup, asNobody, "another group (gid 1)", "Group=1", asAnotherGroup},
		"root":          {"", asBareRoot, "has capabilities that longpole lacks", "CapabilityBoundingSet=CAP_SYS_PTRACE", asBareRoot + ",+sys_ptrace"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := openFolder(t)
			watchAs(t, folder, each.longpole, startAs(t, folder, each.service, false)).lines()

			private := startAs(t, folder, each.service, true)
			watchAs(t, folder, each.longpole, private).refuses("permission denied", each.cause, each.remedy)
			watchAs(t, folder, each.mended, private).lines()
		})
	}
}

func TestSaysThatRootLacksItsCapabilities(t *testing.T) {
	t.Parallel()
	folder := openFolder(t)
	watchAs(t, folder, asBareRoot, startAs(t, folder, asAnotherGroup+mayBindLowPort, true)).
		refuses("root without all of root's capabilities", "DynamicUser=no, User=65534 and Group=1, with AmbientCapabilities=CAP_SYS_PTRACE")
}

func TestSaysThatASocketFolderIsClosedToIt(t *testing.T) {
	t.Parallel()
	folder := openFolder(t)
	must(t, os.Chmod(folder+"/tmp", 0o700))
	launchCommand(t, append(strings.Fields("setpriv "+asNobody), folder+"/longpole", "record", "--out", folder+"/out", folder+"/tmp")...).
		refuses("permission denied", "service's user")
}
