package live

// A healthy service on a slow machine. These tests run before the parallel ones, whose load would be a fault of
// its own.

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

const nobody = 65534

var evidenceOf = map[string]string{"auto": "switches", "counters": "counters"}

// asNobody runs a copy of the program, since that user may not enter our folders.
func asNobody(t *testing.T, program string, arguments ...string) *exec.Cmd {
	t.Helper()
	folder := rig.ShortTempDir(t)
	must(t, os.Chmod(folder, 0o777))
	copied := filepath.Join(folder, filepath.Base(program))
	must(t, exec.Command("install", "-m", "755", program, copied).Run())
	command := exec.Command(copied, arguments...)
	command.Dir = folder
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return command
}

func incidentProgram(t *testing.T) string {
	return rig.BuildProgram(t, rig.NewestGo, "tests/workloads/go/incident")
}

// A quotaCase is a load that needs more than its quota in some periods, and less on average.
type quotaCase struct {
	cpus    float64
	load    func(visitor)
	spender string
}

func loadOf(perSecond int, path string) func(visitor) {
	return func(v visitor) {
		v.get(path, rig.Patience)
		v.keepSending(perSecond, path)
	}
}

var (
	computing     = inBursts("/invoice")
	backgroundJob = quotaCase{0.3, func(v visitor) {
		v.get("/reindex", rig.Patience)
		loadOf(60, "/ping")(v)
	}, "ebuildIndex"}
)

func inBursts(path string) quotaCase {
	return quotaCase{0.15, func(v visitor) {
		loadOf(50, path)(v)
		rig.StartLoad(v.t, 3, func(int) {
			for range 14 {
				v.get(path, 0)
			}
		})
	}, ""}
}

func (c quotaCase) start(t *testing.T, start func() *rig.Service) *rig.Service {
	group := rig.NewCgroup(t, "cpu")
	s := start()
	group.Add(s.Process)
	c.load(visit(t, s))
	group.Limit(c.cpus)
	return s
}

func (c quotaCase) expect(t *testing.T, answer rig.Report, evidence string) {
	t.Helper()
	cause := answer.Busiest().FirstCause()
	named := strings.Join(append(cause.Callers, cause.Function), " ")
	if cause.Kind != "throttled" || answer.Finding.Kind != "throttled" || !strings.Contains(named, c.spender) || (c.spender == "") != (answer.Finding.Function == "") {
		t.Errorf("want throttling by %q, got %v and %+v", c.spender, cause, answer.Finding)
	}
	if host := answer.Host; host.Evidence != evidence || host.CPULimit != c.cpus || host.Throttled == 0 {
		t.Errorf("want %s and a quota of %v, got %+v and %v", evidence, c.cpus, host, answer.Warnings)
	}
}

func latencyOf(source string, flags ...string) []string {
	return append([]string{"latency", source, "--duration", "3s", "--json"}, flags...)
}

func TestQuotaComesFirst(t *testing.T) {
	upstream := rig.StartServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(2 * time.Millisecond) }))
	for name, each := range map[string]quotaCase{
		"handler":  computing,
		"child":    inBursts("/statement"),
		"upstream": inBursts("/tax?from=" + upstream.URL),
		"job":      backgroundJob,
	} {
		for mode, evidence := range evidenceOf {
			t.Run(name+"-"+mode, func(t *testing.T) {
				t.Parallel()
				s := each.start(t, func() *rig.Service { return rig.StartIncidentService(t, rig.NewestGo) })
				trace := rig.NewTracePath(t)
				live := rig.Longpole(t, latencyOf(s.DebugURL, "--host", mode, "--save", trace)...).Report()
				each.expect(t, live, evidence)
				if later := rig.Explain(t, trace); later.Host != live.Host || later.Finding.Text != live.Finding.Text {
					t.Errorf("the saved file gives %q with %+v, and the service gave %q with %+v", later.Finding.Text, later.Host, live.Finding.Text, live.Host)
				}
				rig.ExpectPathsTile(t, trace)
			})
		}
	}
}

func TestQuotaComesFirstOnDotnet(t *testing.T) {
	// A spell is well over the quota on any machine. Its requests are paced, so that they do not queue by themselves.
	inSpells := func(v visitor) {
		loadOf(30, "/invoice")(v)
		rig.StartLoad(v.t, 3, func(int) {
			for range 32 {
				v.get("/invoice", 0)
				time.Sleep(1500 * time.Microsecond)
			}
		})
	}
	for _, each := range []struct {
		quotaCase
		runtime, mode string
	}{{quotaCase{0.3, inSpells, ""}, "dotnet-10", "counters"}, {quotaCase{0.35, backgroundJob.load, backgroundJob.spender}, "dotnet-10", "auto"}} {
		t.Run(each.mode, func(t *testing.T) {
			t.Parallel()
			s := each.start(t, func() *rig.Service {
				return startDotnetIncident(t, each.runtime, "dotnet", "DOTNET_TieredCompilation=0")
			})
			trace := rig.NewTracePath(t)
			each.expect(t, rig.Longpole(t, latencyOf(s.PID(), "--host", each.mode, "--max-overhead", "100%", "--save", trace)...).Report(), evidenceOf[each.mode])
			each.expect(t, rig.Explain(t, trace), evidenceOf[each.mode])
		})
	}
}

func TestQuotaIsSeenWithLessAccess(t *testing.T) {
	plain := func(t *testing.T) func() *rig.Service {
		return func() *rig.Service { return rig.StartIncidentService(t, rig.NewestGo) }
	}
	unshared := func(t *testing.T, flags string, command ...string) *exec.Cmd {
		return exec.Command(rig.SystemProgram(t, "unshare"), append(strings.Fields(flags), command...)...)
	}
	t.Run("as its own user", func(t *testing.T) {
		t.Parallel()
		s := computing.start(t, func() *rig.Service { return rig.StartSpeaking(t, asNobody(t, incidentProgram(t))) })
		computing.expect(t, rig.StartRun(t, asNobody(t, rig.LongpoleBinary(), latencyOf(s.PID(), "--save", "trace")...)).Wait().Report(), "switches")
	})
	t.Run("as another user, whom the kernel refuses", func(t *testing.T) {
		t.Parallel()
		// The command line tells it from other tests' services.
		s := computing.start(t, func() *rig.Service { return rig.StartIncidentService(t, rig.NewestGo, "-write-timeout", "77m") })
		answer := rig.StartRun(t, asNobody(t, rig.LongpoleBinary(), latencyOf(s.DebugURL, "--save", "trace")...)).Wait().Report()
		computing.expect(t, answer, "counters")
		answer.ExpectWarning(t, "host_evidence_partial")
	})
	t.Run("in other PID and time namespaces", func(t *testing.T) {
		t.Parallel()
		s := computing.start(t, func() *rig.Service {
			return rig.StartSpeaking(t, unshared(t, "--pid --time --monotonic 5000 --fork --kill-child", incidentProgram(t)))
		})
		computing.expect(t, rig.Longpole(t, latencyOf(s.DebugURL)...).Report(), "switches")
	})
	t.Run("from a sidecar, which has not got its cgroup", func(t *testing.T) {
		t.Parallel()
		s := computing.start(t, plain(t))
		command := unshared(t, "--mount sh -c", append([]string{`mount -t tmpfs none /sys/fs/cgroup && exec "$0" "$@"`, rig.LongpoleBinary()}, latencyOf(s.DebugURL, "--host", "counters")...)...)
		computing.expect(t, rig.StartRun(t, command).Wait().Report(), "counters")
	})
	t.Run("from under the same quota", func(t *testing.T) {
		t.Parallel()
		s := computing.start(t, plain(t))
		join := `echo $$ >"/sys/fs/cgroup/cpu/$(grep -o 'longpole-test-.*' /proc/` + s.PID() + `/cgroup)/cgroup.procs" && exec "$0" "$@"`
		command := exec.Command("sh", append([]string{"-c", join, rig.LongpoleBinary()}, latencyOf(s.DebugURL, "--host", "counters")...)...)
		computing.expect(t, rig.StartRun(t, command).Wait().Report(), "counters")
	})
	// Samples cannot tell the other tests' load from the service's own, so the rank is judged on recordings.
	expectSamples := func(t *testing.T, answer rig.Report, warning string) {
		answer.ExpectWarning(t, warning)
		isStop := func(cause rig.Cause) bool { return cause.Kind == "throttled" || cause.Kind == "off_cpu" }
		if answer.Host.Evidence != "samples" || !slices.ContainsFunc(answer.Busiest().Causes, isStop) {
			t.Errorf("want a stop that samples show, got %+v and %+v", answer.Host, answer.Finding)
		}
	}
	t.Run("with the process hidden", func(t *testing.T) {
		t.Parallel()
		s := computing.start(t, plain(t))
		command := unshared(t, "--pid --fork --kill-child --mount-proc", append([]string{rig.LongpoleBinary()}, latencyOf(s.DebugURL)...)...)
		expectSamples(t, rig.StartRun(t, command).Wait().Report(), "host_unseen")
	})
	t.Run("with the wrong process named", func(t *testing.T) {
		t.Parallel()
		s := computing.start(t, plain(t))
		expectSamples(t, rig.Longpole(t, latencyOf(s.DebugURL, "--host-pid", fmt.Sprint(os.Getpid()))...).Report(), "host_evidence_unusable")
	})
}

func TestFreezeComesFirst(t *testing.T) {
	bySignal := func(t *testing.T) (func(*rig.Service), func(*rig.Service)) {
		return func(s *rig.Service) { s.Process.Process.Signal(syscall.SIGSTOP) }, func(s *rig.Service) { s.Process.Process.Signal(syscall.SIGCONT) }
	}
	byFreezer := func(t *testing.T) (func(*rig.Service), func(*rig.Service)) {
		group := rig.NewCgroup(t, "freezer")
		return func(s *rig.Service) {
			group.Add(s.Process)
			group.Set("freezer.state", "FROZEN")
		}, func(*rig.Service) { group.Set("freezer.state", "THAWED") }
	}
	for _, each := range []struct {
		name, mode string
		way        func(*testing.T) (stop, resume func(*rig.Service))
	}{{"go", "auto", bySignal}, {"go-freezer", "counters", byFreezer}, {"dotnet", "counters", bySignal}} {
		t.Run(each.name, func(t *testing.T) {
			t.Parallel()
			stop, resume := each.way(t)
			var s *rig.Service
			if each.name == "dotnet" {
				s = startDotnetIncident(t, "dotnet-10", "dotnet")
			} else {
				s = rig.StartIncidentService(t, rig.NewestGo)
			}
			loadOf(100, "/invoice")(visit(t, s))
			rig.StartLoad(t, 1, func(int) {
				stop(s)
				time.Sleep(300 * time.Millisecond)
				resume(s)
			})
			answer := rig.Longpole(t, latencyOf(s.PID(), "--host", each.mode, "--max-overhead", "100%")...).Report()
			if cause := answer.Busiest().FirstCause(); cause.Kind != "frozen" || answer.Finding.Kind != "frozen" {
				t.Errorf("want a freeze, got %v and %+v", cause, answer.Finding)
			}
		})
	}
}

// The service and its neighbours share one CPU, so that the load and longpole keep the others.
func TestBusyNeighbourIsNamed(t *testing.T) {
	taskset := rig.SystemProgram(t, "taskset")
	neighbour := filepath.Join(t.TempDir(), "transcoder")
	must(t, os.Symlink(incidentProgram(t), neighbour))
	for range 3 {
		visit(t, rig.StartSpeaking(t, exec.Command(taskset, "-c", "0", neighbour))).get("/reindex", rig.Patience)
	}
	for mode := range evidenceOf {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := rig.StartSpeaking(t, exec.Command(taskset, "-c", "0", "nice", "-n", "10", incidentProgram(t)))
			loadOf(60, "/invoice")(visit(t, s))
			answer := rig.Longpole(t, latencyOf(s.PID(), "--host", mode)...).Report()
			if cause := answer.Busiest().FirstCause(); cause.Kind != "preempted" || cause.Process != "transcoder" || !strings.Contains(answer.Finding.Next, "transcoder") {
				t.Errorf("want preemption by transcoder, got %+v and %+v", cause, answer.Finding)
			}
		})
	}
}

func TestRealComputationIsStillNamed(t *testing.T) {
	for mode, cpus := range map[string]float64{"auto": 1.9, "counters": 0} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			group := rig.NewCgroup(t, "cpu")
			s := rig.StartIncidentService(t, rig.NewestGo)
			if cpus > 0 {
				group.Add(s.Process)
				group.Limit(cpus)
			}
			loadOf(60, "/invoice")(visit(t, s))
			visit(t, s).keepSending(4, "/invoice?reprice=50")
			answer := rig.Longpole(t, latencyOf(s.PID(), "--host", mode)...).Report()
			if cause := answer.Busiest().FirstCause(); cause.Kind != "running" || cause.Function != "main.repriceCatalog" || answer.Host.CPULimit != cpus {
				t.Errorf("want CPU work in repriceCatalog, got %v and %+v", cause, answer.Host)
			}
		})
	}
}

func TestRecorderKeepsTheEvidence(t *testing.T) {
	s := backgroundJob.start(t, func() *rig.Service { return rig.StartIncidentService(t, rig.NewestGo) })
	uploads := t.TempDir()
	hook := filepath.Join(t.TempDir(), "upload")
	must(t, os.WriteFile(hook, []byte("#!/bin/sh\ncp \"$@\" "+uploads+"\n"), 0o755))
	r := startRecorder(t, s.DebugURL, "--listen", "0", "--on-snapshot", hook, "--keep", "3s")
	r.awaitMetric("throttled_seconds_total", 1)
	r.signal(syscall.SIGUSR1)
	r.awaitSnapshot(1, "signal")
	r.stopWith(1)
	backgroundJob.expect(t, rig.Explain(t, uploads), "switches")
}

func TestMakeRecordings(t *testing.T) {
	rig.SkipUnlessRecording(t)
	record := func(t *testing.T, s *rig.Service, name string) {
		trace, recording := rig.NewTracePath(t), filepath.Join(rig.Root, "tests/recordings/host", name+".trace")
		rig.Longpole(t, latencyOf(s.PID(), "--save", trace)...).ExpectExit(0)
		rig.StoreRecording(t, trace, recording+".zst")
		must(t, exec.Command("install", "-m", "644", trace+".host", recording+".host").Run())
	}
	t.Run("job", func(t *testing.T) {
		record(t, backgroundJob.start(t, func() *rig.Service { return rig.StartIncidentService(t, rig.NewestGo) }), "job")
	})
	t.Run("bursts", func(t *testing.T) {
		trace := rig.NewTracePath(t)
		s := computing.start(t, func() *rig.Service { return rig.StartIncidentService(t, rig.NewestGo) })
		rig.Longpole(t, latencyOf(s.PID(), "--host", "off", "--save", trace)...).ExpectExit(0)
		rig.StoreRecording(t, trace, filepath.Join(rig.Root, "tests/recordings/host/bursts.trace.zst"))
	})
	t.Run("paging", func(t *testing.T) {
		archive := filepath.Join(t.TempDir(), "archive")
		must(t, exec.Command("dd", "if=/dev/urandom", "of="+archive, "bs=1M", "count=128", "oflag=direct").Run())
		s := rig.StartIncidentService(t, rig.NewestGo)
		loadOf(60, "/archive")(visit(t, s))
		loadOf(4, "/archive?file="+archive)(visit(t, s))
		record(t, s, "paging")
	})
}
