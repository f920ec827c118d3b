package live

// The `kubectl debug` commands of docs/install.md, with namespaces for the pod and its containers.
// scripts/kubernetes-tests.sh checks that real kubectl asks for the same containers.

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

// Those that containerd gives a container. Only root can use them.
const usualCapabilities = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap"

// asUser is the start of a command.
func asUser(user, group int, capabilities string) string {
	return fmt.Sprintf("setpriv --reuid %d --regid %d --clear-groups --bounding-set %s --pdeathsig keep", user, group, capabilities)
}

// ownRoot is a script that makes a container's root, with the libraries that test builds need, and enters it.
// It has no /sys, since a container cannot see another's cgroup.
func ownRoot(t *testing.T) string {
	return fmt.Sprintf(`mount -t tmpfs -o mode=755 none '%[1]s'; cd '%[1]s'; mkdir -m 1777 tmp snapshots
		for folder in proc dev usr lib lib64; do if [ -e /$folder ]; then mkdir $folder; mount --rbind /$folder $folder; fi; done
		`, t.TempDir())
}

type runningPod struct {
	*rig.Service
	// firstProcess is the service's id outside the pod.
	firstProcess string
}

// startPod runs the service as process 1, with a network of its own, a read-only root and a private /tmp.
// `mounts` gives the file or folder at each path.
func startPod(t *testing.T, identity string, mounts map[string]string, command, stall string) *runningPod {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	script := "ip link set lo up\n" + ownRoot(t)
	for path, source := range mounts {
		script += fmt.Sprintf("if [ -d '%[2]s' ]; then mkdir .%[1]s; else touch .%[1]s; fi; mount --bind '%[2]s' .%[1]s\n", path, source)
	}
	script += `mount -t tmpfs none tmp; mount -o remount,bind,ro "$PWD"; exec unshare --root . ` + identity + " env -i " + command
	s := rig.StartSpeaking(t, exec.Command("unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", script))
	p := &runningPod{s, strconv.Itoa(onlyChildOf(t, s.Process.Process.Pid))}
	for rate, query := range map[int]string{50: "", 5: "&stall=" + stall} {
		rig.StartProcess(t, exec.Command("nsenter", "--target", p.firstProcess, "--net", "curl", "--disable", "--silent", "--noproxy", "*",
			"--rate", fmt.Sprintf("%d/s", rate), fmt.Sprintf("%s?number=[1-%d]%s", s.URL, 120*rate, query)))
	}
	return p
}

func startGoPod(t *testing.T, stall string) *runningPod {
	program := rig.BuildProgram(t, rig.NewestGo, "tests/workloads/go/incident")
	return startPod(t, asUser(1000, 1000, "-all"), map[string]string{"/service": program}, "/service", stall)
}

func startDotnetPod(t *testing.T, identity string) *runningPod {
	dll := buildDotnet(t, "tests/workloads/dotnet/incident")
	runtime, err := filepath.EvalSymlinks(rig.Toolchain(t, "dotnet-8"))
	must(t, err)
	return startPod(t, identity, map[string]string{"/runtime": filepath.Dir(runtime), "/app": filepath.Dir(dll)},
		"DOTNET_gcServer=0 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 /runtime/dotnet /app/"+filepath.Base(dll), "200")
}

// documented returns the one kubectl command in the doc that has the phrase.
func documented(t *testing.T, phrase string) string {
	t.Helper()
	doc, err := os.ReadFile(filepath.Join(rig.Root, "docs/install.md"))
	must(t, err)
	commands := slices.DeleteFunc(captures(`(?m)^kubectl (?:.*\\\n)*[^>\n]*`, string(doc)), func(match []string) bool {
		return !strings.Contains(match[0], phrase)
	})
	if len(commands) != 1 {
		t.Fatalf("want one command with %q in docs/install.md, got %q", phrase, commands)
	}
	return commands[0][0]
}

// A kubectlCall is what a command asks of the cluster.
type kubectlCall struct {
	target, profile, custom, container string
	isQuiet, attaches                  bool
	command                            []string
}

// parseKubectl leaves the quoting to a shell, and fails on a flag whose effect this file does not know.
func parseKubectl(t *testing.T, text string) (call kubectlCall) {
	t.Helper()
	words, err := exec.Command("bash", "-c", `kubectl() {
		for word; do if [[ $word == /dev/fd/* ]]; then word=$(<"$word"); fi; printf '%s\0' "$word"; done; }; `+text).Output()
	must(t, err)
	flags := flag.NewFlagSet("kubectl", flag.ContinueOnError)
	flags.String("image", "", "")
	flags.StringVar(&call.target, "target", "", "")
	flags.StringVar(&call.profile, "profile", "", "")
	flags.StringVar(&call.custom, "custom", "{}", "")
	flags.StringVar(&call.container, "container", "", "")
	flags.BoolVar(&call.isQuiet, "quiet", false, "")
	flags.BoolVar(&call.attaches, "attach", false, "")
	must(t, flags.Parse(strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00")[2:]))
	call.command = flags.Args()
	return call
}

// imageSetting is from the Dockerfile's last stage.
func imageSetting(t *testing.T, name string) string {
	t.Helper()
	dockerfile, err := os.ReadFile(filepath.Join(rig.Root, "Dockerfile"))
	must(t, err)
	settings := captures(`(?m)^`+name+` (.*)`, string(dockerfile))
	return settings[len(settings)-1][1]
}

// launcher gives a command the user, capabilities and variables of the call's container.
func (call kubectlCall) launcher(t *testing.T) string {
	t.Helper()
	var custom struct {
		SecurityContext struct {
			RunAsUser, RunAsGroup int
			RunAsNonRoot          bool
		}
	}
	security := &custom.SecurityContext
	// The kubelet takes only the user from the image, so a command may not count on its group.
	_, err := fmt.Sscanf(imageSetting(t, "USER"), "%d", &security.RunAsUser)
	must(t, err)
	security.RunAsNonRoot = call.profile == "restricted"
	overrides := json.NewDecoder(strings.NewReader(call.custom))
	overrides.DisallowUnknownFields()
	must(t, overrides.Decode(&custom))
	capabilities, isKnown := map[string]string{
		"restricted": "-all --no-new-privs", "baseline": usualCapabilities, "general": usualCapabilities + ",+sys_ptrace"}[call.profile]
	if !isKnown || (security.RunAsNonRoot && security.RunAsUser == 0) {
		t.Fatalf("no container starts for %+v", call)
	}
	return asUser(security.RunAsUser, security.RunAsGroup, capabilities) + " env -i HOME=/ KUBERNETES_SERVICE_HOST=127.0.0.1 " + imageSetting(t, "ENV")
}

// debug starts the call's container. It has the pod's network, and with a target that one's processes.
func (p *runningPod) debug(call kubectlCall) *exec.Cmd {
	enter := []string{"--target", p.firstProcess, "--net", "--pid", "unshare"}
	if call.target == "" {
		enter = []string{"--target", p.firstProcess, "--net", "unshare", "--pid", "--kill-child"}
	}
	script := ownRoot(p.T) + fmt.Sprintf(`touch longpole; mount --bind '%s' longpole; exec unshare --root . --wd %s %s "$@"`,
		rig.LongpoleBinary(), imageSetting(p.T, "WORKDIR"), call.launcher(p.T))
	arguments := append(enter, "--mount-proc", "sh", "-ec", script, "sh")
	for _, word := range call.command {
		arguments = append(arguments, strings.Replace(word, "localhost:6060", p.DebugURL, 1))
	}
	return exec.Command("nsenter", arguments...)
}

// ask runs a command that waits for its answer.
func (p *runningPod) ask(text string) *rig.Run {
	p.T.Helper()
	call := parseKubectl(p.T, text+" --duration 3s")
	if !call.attaches || !call.isQuiet {
		p.T.Errorf("want longpole's output, and nothing else, from %s", text)
	}
	return rig.StartRun(p.T, p.debug(call)).Wait()
}

func expectNames(run *rig.Run, function string) {
	run.T.Helper()
	if !strings.Contains(run.ExpectExit(0).Stdout.String(), function) {
		run.T.Errorf("want %s from %v", function, run)
	}
}

func expectWholePage(run *rig.Run, function string) {
	run.T.Helper()
	expectNames(run, function)
	if page := strings.TrimSpace(run.Stdout.String()); !strings.HasPrefix(page, "<!doctype html>") || !strings.HasSuffix(page, "</html>") {
		run.T.Errorf("want a page and nothing else from %v", run)
	}
}

func TestDebugContainerAnswersForGoAsAnotherUser(t *testing.T) {
	t.Parallel()
	p := startGoPod(t, "100ms")
	expectNames(p.ask(documented(t, "latency localhost")).ExpectStderr("evidence is incomplete"), "main.awaitLedger")
	expectWholePage(p.ask(documented(t, "report localhost")), "main.awaitLedger")
}

func TestDebugContainerRecordsUntilItsPageIsFetched(t *testing.T) {
	t.Parallel()
	p := startGoPod(t, "600ms")
	call, fetch := parseKubectl(t, documented(t, "/longpole record")), parseKubectl(t, documented(t, "longpole-1 -- /longpole report"))
	if call.container != fetch.container {
		t.Fatalf("%+v does not enter %+v", fetch, call)
	}
	container := p.debug(call)
	rig.StartProcess(t, container)
	waitUntil(t, "the container has a process", func() bool {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", container.Process.Pid))
		return len(children) > 0
	})
	recorder := strconv.Itoa(onlyChildOf(t, container.Process.Pid))
	waitUntil(t, "a snapshot is explained", func() bool {
		summaries, _ := filepath.Glob("/proc/" + recorder + "/root/snapshots/*.json")
		return len(summaries) > 0
	})
	enter := strings.Fields("--target " + recorder + " --net --pid --mount --root --wd " + call.launcher(t))
	expectWholePage(rig.StartRun(t, exec.Command("nsenter", append(enter, fetch.command...)...)).Wait(), "main.awaitLedger")
}

func TestDebugContainerAnswersForDotnetThroughItsPrivateTmp(t *testing.T) {
	t.Parallel()
	p := startDotnetPod(t, asUser(1654, 1654, usualCapabilities))
	command := documented(t, "latency 1")
	expectNames(p.ask(command), "Incident.Program.AwaitLedgerAsync")
	expectWholePage(p.ask(strings.Replace(command, "latency 1", "report incident -o -", 1)), "Incident.Program.AwaitLedgerAsync")
}

func TestDebugContainerThatIsDeniedGivesFlagsThatWork(t *testing.T) {
	for profile, identity := range map[string]string{
		"restricted": asUser(1000, 2000, "-all"),
		"baseline":   asUser(0, 0, usualCapabilities),
		"general":    asUser(1654, 1654, usualCapabilities) + " --inh-caps +net_bind_service --ambient-caps +net_bind_service",
	} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			p := startDotnetPod(t, identity)
			command := documented(t, "latency 1")
			denied := p.ask(command).ExpectExit(1).ExpectStderr("permission denied")
			advice := captures(`With kubectl debug, use: (--profile `+profile+` .*)`, denied.Stderr.String())
			if len(advice) != 1 {
				t.Fatalf("want the profile %s from %v", profile, denied)
			}
			expectNames(p.ask(strings.Replace(command, "-- /longpole", advice[0][1]+" -- /longpole", 1)), "GET /work")
		})
	}
}
