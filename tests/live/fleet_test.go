package live

// Recorders as a fleet runs them: scraped by Prometheus, asked for snapshots, and in sidecars.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"longpole/tests/live/rig"
)

func (r *recorder) call(method, path, token string) (status int, body []byte) {
	r.t.Helper()
	request, err := http.NewRequest(method, "http://"+r.address()+path, nil)
	must(r.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	must(r.t, err)
	return response.StatusCode, body
}

func (r *recorder) address() string { return r.await("listening", 1).Address }

// metric adds up the samples whose lines match.
func (r *recorder) metric(pattern string) (sum float64) {
	_, page := r.call("GET", "/metrics", "")
	for _, match := range regexp.MustCompile(`(?m)^longpole_`+pattern+`.* (\S+)$`).FindAllSubmatch(page, -1) {
		value, err := strconv.ParseFloat(string(match[1]), 64)
		must(r.t, err)
		sum += value
	}
	return sum
}

func (r *recorder) awaitMetric(pattern string, least float64) float64 {
	r.t.Helper()
	waitUntil(r.t, fmt.Sprint(pattern, " reaches ", least), func() bool {
		time.Sleep(100 * time.Millisecond)
		return r.metric(pattern) >= least
	})
	return r.metric(pattern)
}

func (r *recorder) orderSnapshot(token string) (name, summary string) {
	r.t.Helper()
	var answer struct {
		Snapshots []struct{ Name, Summary string }
	}
	status, body := r.call("POST", "/snapshots", token)
	if json.Unmarshal(body, &answer); status != http.StatusOK || len(answer.Snapshots) != 1 {
		r.t.Fatalf("want one snapshot, got %d %s", status, body)
	}
	return answer.Snapshots[0].Name, answer.Snapshots[0].Summary
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func promtool(t *testing.T, input []byte, arguments ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil {
		rig.SkipWithout(t, "prometheus", err)
	}
	command := exec.Command("promtool", arguments...)
	command.Stdin = bytes.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", arguments, err, output)
	}
}

type prometheus struct {
	t       *testing.T
	address string
}

type series struct {
	Metric map[string]string
	Value  [2]any
}

func startPrometheus(t *testing.T, recorders []*recorder) prometheus {
	t.Helper()
	var targets []string
	for _, r := range recorders {
		targets = append(targets, strconv.Quote(r.address()))
	}
	config := writeFile(t, "prometheus.yml", fmt.Sprintf("global: {scrape_interval: 1s}\nrule_files: [%q]\n"+
		// Replicas share a target's name. These are named by their ports, which differ only because they share a host.
		"scrape_configs: [{job_name: shop, static_configs: [{targets: [%s]}], metric_relabel_configs: [{target_label: target, replacement: shop}]}]\n",
		filepath.Join(rig.Root, "deploy/alerts.yml"), strings.Join(targets, ", ")))
	promtool(t, nil, "check", "config", config)
	p := prometheus{t, reserveAddress(t)}
	rig.StartProcess(t, exec.Command("prometheus", "--config.file", config, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", p.address))
	return p
}

// query gives nothing until the server is up. Largest values come first.
func (p prometheus) query(expression string) []series {
	p.t.Helper()
	time.Sleep(100 * time.Millisecond)
	response, err := http.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {"sort_desc(" + expression + ")"}})
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result []series }
	}
	if json.NewDecoder(response.Body).Decode(&answer); answer.Error != "" {
		p.t.Fatalf("%s in %s", answer.Error, expression)
	}
	return answer.Data.Result
}

// dashboardQueries starts with the one for "which function is behind p99?".
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile(filepath.Join(rig.Root, "deploy/dashboard.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	return queries
}

func TestFleetAlertRules(t *testing.T) {
	promtool(t, nil, "test", "rules", filepath.Join(rig.Root, "tests/deploy/alerts_test.yml"))
}

func TestFleetDashboardNamesTheFunctionAndTheReplica(t *testing.T) {
	// A replica that is slow throughout has no tail of its own, and still sets the fleet's p99.
	for name, slowEvery := range map[string]int{"tail": 20, "throughout": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var recorders []*recorder
			for replica := range 3 {
				s := rig.StartIncidentService(t, rig.NewestGo, fmt.Sprint("-tasks=", slowEvery == 1))
				recorders = append(recorders, startRecorder(t, s.DebugURL, "--listen", "0", "--keep", "4s"))
				rig.StartLoad(t, 60, func(number int) {
					if replica == 1 && number%slowEvery == 0 {
						s.Provoke("stall=300ms")
					} else {
						s.Provoke("")
					}
				})
			}
			p := startPrometheus(t, recorders)
			waitUntil(t, "all three have enough requests", func() bool { return len(p.query("longpole_ranked_requests >= 250")) == 3 })

			queries := dashboardQueries(t)
			behind := p.query(queries[0])
			if len(behind) == 0 || behind[0].Metric["function"] != "main.awaitLedger" || behind[0].Metric["instance"] != recorders[1].address() {
				t.Fatalf("want main.awaitLedger on %s first in %v", recorders[1].address(), behind)
			}
			if adds, _ := strconv.ParseFloat(behind[0].Value[1].(string), 64); adds < 0.25 || adds > 0.35 {
				t.Errorf("want it to add 0.3 s, got %v", adds)
			}
			expectPooledSnapshotsName(t, recorders, recorders[1].await("recording", 1).Target)

			_, page := recorders[1].call("GET", "/metrics", "")
			promtool(t, page, "check", "metrics")
			alerts, err := os.ReadFile(filepath.Join(rig.Root, "deploy/alerts.yml"))
			must(t, err)
			for _, query := range queries {
				p.query(query)
			}
			for _, metric := range regexp.MustCompile(`longpole_\w+`).FindAllString(fmt.Sprint(queries, string(alerts)), -1) {
				if !bytes.Contains(page, []byte("# TYPE "+strings.TrimSuffix(metric, "_bucket")+" ")) {
					t.Errorf("the recorder has no %s", metric)
				}
			}
		})
	}
}

func expectPooledSnapshotsName(t *testing.T, recorders []*recorder, slowTarget string) {
	t.Helper()
	folder := t.TempDir()
	for _, r := range recorders {
		snapshot, summary := r.orderSnapshot("")
		for _, name := range []string{snapshot, summary} {
			_, content := r.call("GET", "/snapshots/"+name, "")
			must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		}
	}
	text := rig.Longpole(t, "latency", folder).ExpectExit(0).Stdout.String()
	if !regexp.MustCompile(regexp.QuoteMeta(slowTarget) + ` differs from the rest: .*main\.awaitLedger`).MatchString(text) {
		t.Errorf("want %s told apart in\n%s", slowTarget, text)
	}
}

func TestRecorderCountsEachRequestAndCollectionOnce(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.OldestGo, "-tasks")
	r := startRecorder(t, s.DebugURL, "--listen", "127.0.0.1:0", "--keep", "4s")
	for range 100 {
		s.Provoke("collect=2")
		time.Sleep(50 * time.Millisecond)
	}
	r.awaitMetric("ranked_requests", 100)
	r.awaitMetric(`collections_total.*function="main.tidyUp",reason="induced"`, 200)
	time.Sleep(3 * time.Second) // until a further review has overlapped the last
	for pattern, want := range map[string]float64{"ranked_requests": 100, "request_duration_seconds_count": 100,
		"collections_total.*tidyUp": 200, "gaps_total": 0, "recording": 1} {
		if got := r.metric(pattern); got != want {
			t.Errorf("want %v for %s, got %v", want, pattern, got)
		}
	}
	s.Kill()
	r.awaitMetric(`snapshots_total.*"target_exit"`, 1)
	if status, _ := r.call("GET", "/healthz", ""); status != http.StatusOK || r.metric("recording") != 0 {
		t.Errorf("want a healthy recorder that says it is not recording, got %d", status)
	}
}

func TestRecorderGuardsSnapshotsAndKeepsSecretsAndOutlivesItsHook(t *testing.T) {
	t.Parallel()
	s := rig.StartIncidentService(t, rig.NewestGo)
	rig.StartLoad(t, 50, func(int) { s.Provoke("") })
	hook := writeFile(t, "hook", "#!/bin/sh\necho not JSON\nprintf '%s\\n' \"$@\" >>\"$0.log\"\nexec sleep 600\n")
	r := startRecorder(t, strings.Replace(s.DebugURL, "://", "://me:sesame@", 1)+"/?key=sesame", "--header", "X-Key: sesame",
		"--listen", "0", "--token-file", writeFile(t, "token", "sesame\n"), "--on-snapshot", hook, "--on-snapshot-timeout", "2s")
	if !strings.HasPrefix(r.address(), "127.0.0.1:") {
		t.Errorf("want loopback, got %s", r.address())
	}
	r.awaitMetric("ranked_requests", 1)
	for _, token := range []string{"", "wrong"} {
		if status, _ := r.call("POST", "/snapshots", token); status != http.StatusUnauthorized {
			t.Errorf("want 401 for the token %q, got %d", token, status)
		}
	}
	_, summary := r.orderSnapshot("sesame")
	line, _ := r.awaitSnapshot(1, "http")
	r.await("on_snapshot_failed", 1)
	if given, _ := os.ReadFile(hook + ".log"); string(given) != line.Path+"\n"+line.Summary+"\n" {
		t.Errorf("want the two paths as arguments, got %q", given)
	}
	r.orderSnapshot("sesame")

	said := []byte(strings.Join(r.lines(), "\n"))
	for _, path := range []string{"/metrics", "/healthz", "/snapshots", "/snapshots/" + summary} {
		status, body := r.call("GET", path, "sesame")
		if status != http.StatusOK {
			t.Errorf("want 200 from %s, got %d", path, status)
		}
		said = append(said, body...)
	}
	if bytes.Contains(said, []byte("sesame")) || slices.Contains(r.lines(), "not JSON") {
		t.Errorf("a secret, or the program's output, is in %.2000s", said)
	}
	r.stopWith(2)
}
