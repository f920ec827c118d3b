package planted

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"longpole/tests/live/rig"
)

var shopPrices = plantedCase{kind: "network", function: "main.(*priceList).reload"}

func TestShopLive(t *testing.T) {
	shop := exec.Command(rig.BuildProgram(t, rig.NewestGo, "examples/shop"), "-port", "0", "-load", "60s")
	output, err := shop.StdoutPipe()
	must(t, err)
	rig.StartProcess(t, shop)
	var url string
	_, err = fmt.Fscanln(output, &url)
	must(t, err)

	trace := rig.NewTracePath(t)
	rig.Explain(t, url, "--duration", "4s", "--save", trace).Endpoint(t, "GET /cart")
	rig.ExpectPathsTile(t, trace)
	rig.Plant{Kind: shopPrices.kind, Function: shopPrices.function, OneIn: 100}.ExpectOnPaths(t, trace)
}

func TestShopRecording(t *testing.T) {
	t.Parallel()
	trace := filepath.Join(rig.Root, "examples/shop/shop.trace")
	answer := rig.Explain(t, trace)
	worst := answer.Endpoints[0]
	if worst.Name != "GET /cart" || !shopPrices.isFoundIn(worst) {
		t.Fatalf("want GET /cart first, slowed by %s; got %+v", shopPrices.function, worst)
	}
	if chain := worst.FirstCause().Chain; len(chain) < 2 || chain[0].Kind != "lock" || chain[1].Role != "waited_for" {
		t.Errorf("want a wait for a lock and then its holder, got %+v", chain)
	}
	if healthy := answer.Endpoint(t, "GET /products/{id}"); healthy.Verdict != "no_clear_cause" {
		t.Errorf("nothing is planted in %s, but got %+v", healthy.Name, healthy)
	}
	expectExampleShowsCause(t, trace, worst)
	rig.ExpectPathsTile(t, trace)
}

func TestTaskMiddleware(t *testing.T) {
	for _, goVersion := range rig.GoVersions {
		t.Run(goVersion, func(t *testing.T) {
			if output, err := rig.GoCommand(rig.Toolchain(t, goVersion), "test", "./examples/tracetask").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
