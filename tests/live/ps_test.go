package live

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"longpole/tests/live/rig"
)

type listedProcess struct {
	Pid              int
	Version, Command string
}

func listed(t *testing.T, s *rig.Service) listedProcess {
	t.Helper()
	var list struct{ Processes []listedProcess }
	rig.Longpole(t, "ps", "--json").ExpectExit(0).Decode(&list)
	at := slices.IndexFunc(list.Processes, func(each listedProcess) bool { return each.Pid == s.Process.Process.Pid })
	if at < 0 {
		t.Fatalf("want %v in %+v", s.Process, list)
	}
	return list.Processes[at]
}

func TestPsShowsNoArguments(t *testing.T) {
	t.Parallel()
	goService := rig.BuildProgram(t, rig.NewestGo, "tests/workloads/go/incident")
	dotnet, dll := rig.Toolchain(t, "dotnet-8"), buildDotnet(t, "tests/workloads/dotnet/incident")
	titled := exec.Command(goService)
	titled.Args[0] = "worker --dsn db/ps-secret"
	for command, want := range map[*exec.Cmd]string{
		exec.Command(goService, "ps-secret.dll"): "incident-go-1.26",
		titled:                                   "incident-go-1.2",
		exec.Command(dotnet, dll, "ps-secret.dll"):                                "dotnet incident.dll",
		exec.Command(dotnet, "exec", "--roll-forward", "Minor", dll, "ps-secret"): "dotnet incident.dll",
	} {
		s := rig.StartSpeaking(t, command)
		if got := listed(t, s).Command; got != want {
			t.Errorf("want %q for %v, got %q", want, command.Args, got)
		}
		if text := rig.Longpole(t, "ps").ExpectExit(0).Stdout.String(); strings.Contains(text, "ps-secret") || !strings.Contains(text, " "+want+"\n") {
			t.Errorf("want %q and no secret in\n%s", want, text)
		}
		s.Kill()
	}
}

// From Go 1.13 to 1.17, the build record points at the version instead of holding it.
func TestPsReadsTheOldFormOfBuildRecord(t *testing.T) {
	path := rig.BuildProgram(t, rig.OldestGo, "tests/workloads/go/incident")
	program, err := elf.Open(path)
	must(t, err)
	defer program.Close()
	symbols, err := program.Symbols()
	must(t, err)
	version := symbols[slices.IndexFunc(symbols, func(each elf.Symbol) bool { return each.Name == "runtime.buildVersion" })]
	content, err := os.ReadFile(path)
	must(t, err)
	record := content[program.Section(".go.buildinfo").Offset:]
	want := string(record[35 : 33+record[32]])
	record[15] = 0
	binary.LittleEndian.PutUint64(record[16:], version.Value)
	clear(record[32:64])
	old := filepath.Join(t.TempDir(), "old")
	must(t, os.WriteFile(old, content, 0o700))

	if got := listed(t, rig.StartSpeaking(t, exec.Command(old))).Version; got != want || !strings.HasPrefix(got, "1.22") {
		t.Errorf("want %s, got %q", want, got)
	}
}
