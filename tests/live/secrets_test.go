package live

// No secret of the service's or of ours is in anything that longpole stores or prints.

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"longpole/tests/live/rig"
)

// Every secret here has this in it.
const secret = "s3same"

func inUTF16(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") }

func expectNoSecret(t *testing.T, what string, content []byte) {
	t.Helper()
	if unpacked, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		content, _ = io.ReadAll(unpacked)
	}
	for _, spelling := range []string{secret, inUTF16(secret), base64.StdEncoding.EncodeToString([]byte("me:" + secret))} {
		if at := bytes.Index(content, []byte(spelling)); at >= 0 {
			t.Errorf("%s has a secret: %q", what, content[max(at-60, 0):min(at+30, len(content))])
		}
	}
}

func expectNoSecretUnder(t *testing.T, folder string) (files int) {
	t.Helper()
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		expectNoSecret(t, path, content)
		files++
		return err
	}))
	return files
}

func expectNoSecretFrom(r *rig.Run) (cached int) {
	r.T.Helper()
	expectNoSecret(r.T, "the output of "+r.Command.Args[1], []byte(r.Stdout.String()+r.Stderr.String()))
	return expectNoSecretUnder(r.T, r.CacheDir)
}

func askWithSecrets(t *testing.T, s *rig.Service) {
	rig.StartLoad(t, 20, func(int) {
		request, _ := http.NewRequest(http.MethodGet, strings.Replace(s.URL, "://", "://me:"+secret+"@", 1)+"?token="+secret, nil)
		request.Header.Set("X-Api-Key", secret)
		if response, err := http.DefaultClient.Do(request); err == nil {
			response.Body.Close()
		}
	})
}

// expectEveryCommandToKeepSecrets returns the folder of what they saved.
func expectEveryCommandToKeepSecrets(t *testing.T, target string, flags ...string) string {
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	for _, command := range [][]string{
		{"latency", "--json"},
		{"memory", "--save", in("memory"), "--max-wait", "1ms"},
		{"watch", "--save", in("watch"), "--log", in("log")},
		{"profile", "--save", in("profile")},
		{"export", "--format", "sqlite", "-o", in("sqlite")},
		{"report", "--save", in("trace"), "-o", in("page")},
	} {
		done := rig.Longpole(t, append(append(command, target, "--duration", "1s"), flags...)...).ExpectExit(0)
		if cached := expectNoSecretFrom(done); command[0] == "latency" && cached != 2 {
			t.Errorf("want one cached capture and the kernel's evidence, got %d", cached)
		}
	}
	expectNoSecretFrom(rig.Longpole(t, "export", in("trace"), "--format", "chrome").ExpectExit(0))
	if files := expectNoSecretUnder(t, folder); files != 10 {
		t.Errorf("want 10 files, got %d", files)
	}

	recorder := startRecorder(t, append([]string{target, "--listen", "0"}, flags...)...)
	arguments, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", recorder.command.Process.Pid))
	must(t, err)
	expectNoSecret(t, "our own command line", arguments)
	recorder.signal(syscall.SIGUSR1)
	recorder.awaitSnapshot(1, "signal")
	for _, route := range []string{"/metrics", "/healthz", "/snapshots"} {
		body, err := exec.Command(rig.SystemProgram(t, "curl"), "-sSf", "--noproxy", "*", recorder.await("listening", 1).Address+route).Output()
		must(t, err)
		expectNoSecret(t, route, body)
	}
	recorder.stopWith(1)
	expectNoSecret(t, "the recorder's log", []byte(strings.Join(recorder.lines(), "\n")))
	expectNoSecretUnder(t, recorder.folder)
	return folder
}

func TestNoSecretOfAGoServiceIsKept(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo, "-tasks", "--", "--password="+secret)
	askWithSecrets(t, s)
	proxy := s.DebugProxy()
	gateway := rig.StartServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != secret || r.Header.Get("X-Api-Key") != secret || r.FormValue("token") != secret {
			http.Error(w, "three secrets are needed", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	target := strings.Replace(gateway.URL, "://", "://me:"+secret+"@", 1) + "/debug/pprof/?token=" + secret
	expectEveryCommandToKeepSecrets(t, target, "--header", "X-Api-Key: "+secret)
	expectNoSecretFrom(rig.Longpole(t, "profile", s.DebugURL+"/debug/pprof/cmdline", "--duration", "1s"))
}

func TestNoSecretOfADotnetServiceIsKept(t *testing.T) {
	t.Parallel()
	for _, runtime := range []string{"dotnet-8", "dotnet-10"} {
		t.Run(runtime, func(t *testing.T) {
			command := exec.Command(rig.Toolchain(t, runtime), buildDotnet(t, "tests/workloads/dotnet/incident"), "--password", secret)
			if runtime == "dotnet-10" {
				command.Env = append(os.Environ(), "DOTNET_ROLL_FORWARD=LatestMajor")
			}
			s := rig.StartSpeaking(t, command)
			askWithSecrets(t, s)
			saved := expectEveryCommandToKeepSecrets(t, s.PID())
			expectNoSecretFrom(rig.Longpole(t, "ps").ExpectExit(0))
			// This one is the runtime's own stream, changed in place.
			raw := filepath.Join(saved, "profile")
			var info struct {
				Events int `json:"events_total"`
			}
			rig.Longpole(t, "info", "--json", raw).Decode(&info)
			if view := openInTraceEvent(t, raw); view.Events != info.Events {
				t.Errorf("want %d events from TraceEvent, got %+v", info.Events, view)
			}
			if events := rig.Longpole(t, "events", raw, "--no-stacks").ExpectExit(0).Stdout.String(); !strings.Contains(events, `incident.dll" OSInformation=Linux`) {
				t.Errorf("want the program's name, and the fields after it, in %s", raw)
			}
		})
	}
}

func TestAServerThatRepeatsOurSecretsIsNotQuotedWhole(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/login?session=new-"+secret, http.StatusFound)
		},
		"welcome": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "no route for the holder of ", r.Header.Get("X-Api-Key"))
		},
		"echo": func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			http.Error(w, fmt.Sprint(r.Header.Get("Authorization"), " with ", password, ", ", strings.Fields(r.Header.Get("X-Api-Key"))[1], " or ", r.FormValue("token")), 401)
		},
	} {
		target := strings.Replace(rig.StartServer(t, handler).URL, "://", "://me:"+secret+"@", 1) + "?token=q-" + secret
		for _, command := range [][]string{{"latency"}, {"memory"}, {"profile"}, {"record", "--json", "--out", t.TempDir()}} {
			refused := rig.Longpole(t, append(command, target, "--header", "X-Api-Key: Key h-"+secret)...).ExpectExit(1)
			expectNoSecretFrom(refused.ExpectStderr(map[string]string{"redirect": "/login?***", "welcome": "holder of ***", "echo": "401"}[name]))
		}
	}
}

func TestWithoutATokenSnapshotsAreOnlyForTheRecordersUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can ask as another user")
	}
	t.Parallel()
	recorder := startRecorder(t, rig.StartIncidentService(t, rig.NewestGo).DebugURL, "--listen", "127.0.0.1:0")
	recorder.signal(syscall.SIGUSR1)
	snapshot, _ := recorder.awaitSnapshot(1, "signal")
	statusFor := func(user uint32, method, route string) string {
		ask := exec.Command(rig.SystemProgram(t, "curl"), "-s", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}", "-X", method, recorder.await("listening", 1).Address+route)
		ask.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
		status, _ := ask.Output()
		return string(status)
	}
	const nobody = 65534
	file := "/snapshots/" + filepath.Base(snapshot.Path)
	got := fmt.Sprint([]string{statusFor(0, "GET", file), statusFor(nobody, "GET", file), statusFor(nobody, "GET", "/snapshots"),
		statusFor(nobody, "POST", "/snapshots"), statusFor(nobody, "GET", "/metrics")})
	if want := "[200 403 403 403 200]"; got != want {
		t.Errorf("want %s, got %s", want, got)
	}
}
