package live

// Reads the Kubernetes examples, and runs their sidecar as a node would, with namespaces for a container.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

// readManifest leaves out the lines that are comments.
func readManifest(t *testing.T, example string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(rig.Root, "deploy/kubernetes", example))
	must(t, err)
	return regexp.MustCompile(`(?m)^ *#.*\n`).ReplaceAllString(string(text), "")
}

func captures(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

// The kubelet counts every container in a pod's readiness, starts none until all volumes are mounted and all
// init containers have started, and evicts a pod that passes a limit on its storage.
func TestManifestsGiveTheSidecarNoHoldOnThePod(t *testing.T) {
	for _, example := range []string{"go.yaml", "dotnet.yaml"} {
		manifest := readManifest(t, example)
		for _, hold := range captures(`\w+Probe|initContainers|lifecycle|sizeLimit|ephemeral-storage|secretKeyRef|(?m:^ {6}securityContext)`, manifest) {
			t.Errorf("%s has %s", example, hold[0])
		}
		volumes := captures(`(?:configMap|secret): \{.*`, manifest)
		for _, volume := range volumes {
			if !strings.Contains(volume[0], "optional: true") {
				t.Errorf("%s cannot start without %s", example, volume[0])
			}
		}
		if images := fmt.Sprint(captures(`image: \w+`, manifest)); len(volumes) != 2 || images != "[[image: shop] [image: longpole]]" {
			t.Errorf("want a config, a secret and the service first in %s, got %v and %s", example, volumes, images)
		}
		if !strings.Contains(manifest, `listen = "[::]:9464"`) {
			t.Errorf("%s does not listen on both IPv4 and IPv6", example)
		}
	}
}

// contained runs a shell script in new PID and mount namespaces, and then the command with no capability.
// `enter` goes in front of that command.
func contained(script, enter string, command ...string) *exec.Cmd {
	return exec.Command("unshare", append([]string{"--map-root-user", "--pid", "--mount-proc", "--kill-child", "sh", "-ec",
		script + "\nexec " + enter + " setpriv --bounding-set -all --inh-caps -all --no-new-privs \"$@\"", "sh"}, command...)...)
}

type pod struct {
	t *testing.T
	// sidecar is that container's part of the manifest.
	sidecar string
	config  string
	// volumes has a folder for each path at which the sidecar mounts one.
	volumes string
}

// newPod has an empty config volume and an empty secret. Its config differs from the example's only in its addresses.
func newPod(t *testing.T, example, debugURL string) *pod {
	t.Helper()
	manifest := readManifest(t, example)
	p := &pod{t: t, volumes: t.TempDir(),
		sidecar: captures(`(?s)- name: longpole\n.*?\n {6}\w`, manifest)[0][0],
		config: strings.NewReplacer("[::]:9464", "127.0.0.1:0", "localhost:6060", debugURL).
			Replace(captures(`(?s)longpole.toml: \|\n(.*?\n)---`, manifest)[0][1])}
	for _, mount := range captures(`mountPath: (/\w+)`, p.sidecar) {
		must(t, os.Mkdir(p.volumes+mount[1], 0o777))
	}
	return p
}

// put changes a file at once, as the kubelet does when a ConfigMap or a Secret changes.
func (p *pod) put(path, content string) {
	if err := os.WriteFile(p.volumes+path+".new", []byte(content), 0o644); err != nil {
		p.t.Error(err)
	} else if err := os.Rename(p.volumes+path+".new", p.volumes+path); err != nil {
		p.t.Error(err)
	}
}

func (p *pod) provision() *pod {
	p.put("/config/longpole.toml", p.config)
	p.put("/secrets/token", "sesame")
	return p
}

// container runs longpole as the first process, with the sidecar's variables and volumes on a read-only root.
// Beside the image's one program, that root has the libraries which a test build needs.
func (p *pod) container(arguments ...string) *exec.Cmd {
	script := fmt.Sprintf(`mount -t tmpfs none '%[1]s' && cd '%[1]s' && mkdir proc dev tmp snapshots && touch longpole
		mount --bind '%s' longpole && mount --rbind /proc proc && mount --rbind /dev dev
		for folder in usr lib lib64; do if [ -e /$folder ]; then mkdir $folder && mount --rbind /$folder $folder; fi; done
		`, p.t.TempDir(), rig.LongpoleBinary())
	for _, mount := range captures(`mountPath: (/\w+)(, readOnly: true)?`, p.sidecar) {
		script += fmt.Sprintf("mkdir -p .%[1]s && mount --bind '%[2]s%[1]s' .%[1]s\n", mount[1], p.volumes)
		if mount[2] != "" {
			script += "mount -o remount,bind,ro ." + mount[1] + "\n"
		}
	}
	command := []string{"env", "-i", "HOME=/"}
	for _, variable := range captures(`name: (\w+), value: (\S+)`, p.sidecar) {
		command = append(command, variable[1]+"="+variable[2])
	}
	return contained(script+`mount -o remount,bind,ro "$PWD"`, "unshare --root . --wd /snapshots", append(append(command, "/longpole"), arguments...)...)
}

func (p *pod) sidecarCommand() *exec.Cmd {
	return p.container(strings.Split(captures(`args: \[(.*)\]`, p.sidecar)[0][1], ", ")...)
}

func (p *pod) follow(command *exec.Cmd) *recorder {
	p.t.Helper()
	return followRecorder(p.t, p.volumes+"/snapshots", command)
}
