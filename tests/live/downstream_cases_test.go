package live

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"longpole/tests/live/rig"
	"longpole/tests/live/score"
)

// A relay is a running tests/workloads/go/relay, or the case of that name in .NET.
type relay struct {
	*rig.Service
	isDotnet bool
}

func (r relay) source() string {
	if r.isDotnet {
		return r.PID()
	}
	return strings.TrimPrefix(r.DebugURL, "http://")
}

// A fleet is some relays under load. The front calls a decoy first, which is busy but not at fault.
type fleet struct {
	t         *testing.T
	seed      int
	isPlanted bool
	rate      int // Of the requests to the front. Each callee gets as many again from other clients.
	goFlags   []string

	front   relay
	callees []relay // The decoy is the first.
	culprit relay   // Unset if no callee is to blame.
}

func (f *fleet) startGo(flags ...string) relay {
	f.t.Helper()
	binary := rig.BuildFolderWithLibraries(f.t, rig.NewestGo, "tests/workloads/go/relay")
	flags = append(append(flags, "-seed", strconv.Itoa(f.seed)), f.goFlags...)
	return relay{Service: rig.StartSpeaking(f.t, exec.Command(binary, flags...))}
}

func (f *fleet) startDotnet(isFaulty bool, next string, environment ...string) relay {
	f.t.Helper()
	state := "removed"
	if isFaulty && f.isPlanted {
		state = "planted"
	}
	command := exec.Command(rig.Toolchain(f.t, "dotnet-10"), buildDotnet(f.t, "tests/workloads/dotnet/store"), "relay", state, next)
	command.Env = append(append(os.Environ(), "DOTNET_ROLL_FORWARD=LatestMajor", fmt.Sprint("SEED=", f.seed)), environment...)
	started := relay{rig.StartSpeaking(f.t, command), true}
	started.RPCURL = strings.Replace(started.URL, "http://", "grpc://", 1)
	return started
}

// addCallee has other clients ask for the route too, and returns its URL.
func (f *fleet) addCallee(callee relay, route string) string {
	f.callees = append(f.callees, callee)
	if route == "" {
		f.sendOthers(f.startGo("-next", callee.RPCURL).URL+"/quote", f.rate)
		return callee.RPCURL
	}
	f.sendOthers(callee.URL+route, f.rate)
	return callee.URL + route
}

func (f *fleet) addDecoy() string {
	decoy := f.startGo()
	f.sendOthers(decoy.URL+"/export", f.rate/10)
	return f.addCallee(decoy, "/profile")
}

// These two take no route for gRPC.
func (f *fleet) addGoCulprit(route string) string {
	f.culprit = f.startGo(fmt.Sprint("-planted=", f.isPlanted))
	return f.addCallee(f.culprit, route)
}

func (f *fleet) addDotnetCulprit(route string, environment ...string) string {
	if route == "" {
		environment = append(environment, "PROTOCOL=h2c")
	}
	f.culprit = f.startDotnet(true, "", environment...)
	return f.addCallee(f.culprit, route)
}

// addProxy delays 3% of the calls on their way to the route.
func (f *fleet) addProxy(route string) string {
	target, err := url.Parse(route)
	must(f.t, err)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: rig.MaxInFlight}
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	return rig.StartServer(f.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, _ := strconv.Atoi(filepath.Base(r.URL.Path)); f.isPlanted && rand.New(rand.NewPCG(uint64(f.seed), uint64(id))).IntN(100) < 3 {
			time.Sleep(80 * time.Millisecond)
		}
		forward.ServeHTTP(w, r)
	})).URL + target.Path
}

func (f *fleet) goFront(decoy, next string) { f.front = f.startGo("-profile", decoy, "-next", next) }

func (f *fleet) dotnetFront(decoy, next string, environment ...string) {
	f.front = f.startDotnet(false, next, append(environment, "PROFILE="+decoy)...)
}

func (f *fleet) get(client *http.Client, route string, id int) {
	if response, err := client.Get(fmt.Sprint(route, "/", id)); err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}

func (f *fleet) newClient() *http.Client {
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: rig.MaxInFlight}}
	f.t.Cleanup(client.CloseIdleConnections)
	return client
}

// sendOthers spreads its requests at random, as clients that know nothing of each other do.
func (f *fleet) sendOthers(route string, perSecond int) {
	const firstID = 1_000_000
	client := f.newClient()
	rig.StartLoad(f.t, perSecond, func(number int) {
		time.Sleep(rand.N(3 * time.Second / time.Duration(perSecond)))
		f.get(client, route, firstID+number)
	})
}

// load returns once the front has served this many requests.
func (f *fleet) load(warmUp int) {
	client := f.newClient()
	var served sync.WaitGroup
	served.Add(warmUp)
	rig.StartLoad(f.t, f.rate, func(number int) {
		f.get(client, f.front.URL+"/checkout", number)
		if number <= warmUp {
			served.Done()
		}
	})
	served.Wait()
}

func (f *fleet) arguments() []string {
	arguments := []string{f.front.source()}
	for _, callee := range f.callees {
		arguments = append(arguments, "--downstream", callee.source())
	}
	return arguments
}

// capture returns the answer, and each service's file, with the front's first.
func (f *fleet) capture(length time.Duration) (rig.Report, []string) {
	f.t.Helper()
	file := filepath.Join(f.t.TempDir(), "front.trace")
	if folder := os.Getenv("LONGPOLE_KEEP"); folder != "" {
		file = filepath.Join(folder, strings.ReplaceAll(f.t.Name(), "/", "-")+".trace")
	}
	arguments := f.arguments()
	answer := rig.Explain(f.t, arguments[0], append(arguments[1:], "--duration", length.String(), "--save", file)...)
	others, err := filepath.Glob(file + ".downstream-*trace")
	must(f.t, err)
	if len(others) != len(f.callees) {
		f.t.Fatalf("want a file for each of %d callees, got %v and the warnings %v", len(f.callees), others, answer.Warnings)
	}
	return answer, append([]string{file}, others...)
}

type downstreamCase struct {
	name    string
	planted score.Cause
	start   func(*fleet)
}

var (
	heldRates    = score.Cause{Kind: "sleep", Function: "main.refreshRates"}
	slowRegistry = score.Cause{Kind: "sleep", Function: "Store.Relay.AskRegistryAsync"}
)

var downstreamCases = []downstreamCase{
	{"one-hop", heldRates, func(f *fleet) { f.goFront(f.addDecoy(), f.addGoCulprit("/tax")) }},
	{"two-hops", heldRates, func(f *fleet) {
		f.goFront(f.addDecoy(), f.addCallee(f.startGo("-next", f.addGoCulprit("/tax")), "/quote"))
	}},
	{"grpc", heldRates, func(f *fleet) { f.goFront(f.addDecoy(), f.addGoCulprit("")) }},
	{"replicas", heldRates, func(f *fleet) {
		f.goFront(f.addDecoy(), f.addCallee(f.startGo(), "/tax")+","+f.addGoCulprit("/tax"))
	}},
	{"proxy", score.Cause{Kind: "network", Function: "main.loadTax", WaitOn: "transit"}, func(f *fleet) {
		f.goFront(f.addDecoy(), f.addProxy(f.addCallee(f.startGo(), "/tax")))
	}},
	{"there-and-back", heldRates, func(f *fleet) {
		middle := f.startGo()
		f.front = f.startGo("-profile", f.addDecoy(), "-next", f.addCallee(middle, "/quote"), fmt.Sprint("-planted=", f.isPlanted))
		f.get(f.newClient(), middle.URL+"/next?urls="+f.front.URL+"/tax&", 0)
	}},
	{"go-to-dotnet", slowRegistry, func(f *fleet) { f.goFront(f.addDecoy(), f.addDotnetCulprit("/tax")) }},
	{"dotnet-to-go", heldRates, func(f *fleet) { f.dotnetFront(f.addDecoy(), f.addGoCulprit("/tax")) }},
	{"grpc-go-to-dotnet", slowRegistry, func(f *fleet) { f.goFront(f.addDecoy(), f.addDotnetCulprit("")) }},
	{"grpc-dotnet-to-go", heldRates, func(f *fleet) { f.dotnetFront(f.addDecoy(), f.addGoCulprit("")) }},
	{"trace-ids", slowRegistry, func(f *fleet) {
		f.dotnetFront(f.addDecoy(), f.addDotnetCulprit("/tax", "TRACE_IDS=1"), "TRACE_IDS=1")
	}},
}

func downstreamCaseNamed(name string) downstreamCase {
	for _, c := range downstreamCases {
		if c.name == name {
			return c
		}
	}
	panic(name)
}

func (c downstreamCase) hasDotnet() bool {
	return strings.Contains(c.name, "dotnet") || c.name == "trace-ids"
}

// run starts the services and their load. A .NET one is given a few seconds to compile its code.
func (c downstreamCase) run(t *testing.T, f *fleet) *fleet {
	f.t = t
	c.start(f)
	if c.hasDotnet() {
		f.load(3 * f.rate)
	} else {
		f.load(f.rate / 4)
	}
	return f
}

func checkoutIn(answer rig.Report) rig.Endpoint {
	if answer.Runtime == "dotnet" {
		return answer.Find("GET /checkout/{id}")
	}
	return answer.Find("main.checkout")
}

// judge takes the source that the cause must lie in, or nothing if it must lie in the front.
func (c downstreamCase) judge(answer rig.Report, culprit string, seed int) score.Run {
	run := score.Run{Runtime: "Across services", Group: score.Downstream, Case: c.name, Seed: seed, Planted: []score.Cause{c.planted},
		Endpoint: checkoutIn(answer).Raw, Finding: answer.Finding}
	if answer.Finding.Service != culprit {
		run.Fault = fmt.Sprintf("the service is %q, not %q", answer.Finding.Service, culprit)
	}
	return run
}

func (f *fleet) culpritSource() string {
	if f.culprit.Service == nil {
		return ""
	}
	return f.culprit.source()
}

type matchCounts struct {
	Calls, Followed, Wrong int
	NotTiled               int `json:"not_tiled"`
}

// checkMatches needs services that logged their requests' ids.
func checkMatches(t *testing.T, files ...string) (counts matchCounts) {
	t.Helper()
	command := exec.Command(rig.PathFromEnv("LONGPOLE_CHECK_MATCHES", "build/check_matches"), files...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	must(t, err)
	must(t, json.Unmarshal(output, &counts))
	t.Logf("%s: of %d calls, %.1f%% are followed, and %d of those (%.2f%%) wrongly", t.Name(), counts.Calls,
		100*float64(counts.Followed)/float64(counts.Calls), counts.Wrong, 100*float64(counts.Wrong)/float64(counts.Followed))
	if counts.Followed == 0 || 100*counts.Wrong >= counts.Followed || counts.NotTiled > 0 {
		t.Errorf("want under 1%% of the followed calls wrong, and every path whole: %+v", counts)
	}
	return counts
}

// TestAccuracyDownstream reports a run of every case for each seed, and another with its cause removed.
func TestAccuracyDownstream(t *testing.T) {
	if testing.Short() {
		t.Skip("the full matrix runs with: scripts/live-tests.sh accuracy")
	}
	const rate, length = 100, 5 * time.Second
	for _, seed := range score.Seeds() {
		for _, c := range downstreamCases {
			t.Run(fmt.Sprint(c.name, ".", seed), func(t *testing.T) {
				f := c.run(t, &fleet{seed: seed, isPlanted: true, rate: rate})
				answer, _ := f.capture(length)
				t.Logf("%s: %.0f%% of the waiting is matched", t.Name(), 100*answer.Downstream.MatchedShare)
				must(t, c.judge(answer, f.culpritSource(), seed).Report())
			})
			t.Run(fmt.Sprint(c.name, ".removed.", seed), func(t *testing.T) {
				answer, _ := c.run(t, &fleet{seed: seed, rate: rate}).capture(length)
				must(t, score.Run{Runtime: "Across services", Group: score.Healthy, Case: c.name, Seed: seed,
					Endpoint: checkoutIn(answer).Raw, Finding: answer.Finding}.Report())
			})
		}
	}
}

// TestAccuracyOfMatches sends 500 calls a second to each callee, and other clients as many again.
func TestAccuracyOfMatches(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs with: scripts/live-tests.sh accuracy")
	}
	for _, seed := range score.Seeds() {
		for _, name := range []string{"one-hop", "two-hops", "replicas", "proxy", "go-to-dotnet", "dotnet-to-go", "trace-ids"} {
			t.Run(fmt.Sprint(name, ".", seed), func(t *testing.T) {
				f := downstreamCaseNamed(name).run(t, &fleet{seed: seed, isPlanted: true, rate: 500, goFlags: []string{"-log-ids"}})
				_, files := f.capture(5 * time.Second)
				checkMatches(t, files...)
			})
		}
	}
}
