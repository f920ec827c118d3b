package live

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

var shopPrices = plantedCase{kind: "network", function: "main.(*priceList).reload"}

func TestShopLive(t *testing.T) {
	shop := exec.Command(buildProgram(t, newestGo, "examples/shop"), "-port", "0", "-load", "60s")
	output, err := shop.StdoutPipe()
	must(t, err)
	startProcess(t, shop)
	var url string
	_, err = fmt.Fscanln(output, &url)
	must(t, err)

	shopPrices.expectFound(t, func(int) endpoint {
		return explain(t, url, "--duration", "4s").endpoint(t, "GET /cart")
	})
}

func TestShopRecording(t *testing.T) {
	t.Parallel()
	trace := filepath.Join(root, "examples/shop/shop.trace")
	answer := explain(t, trace)
	worst := answer.Endpoints[0]
	if worst.Name != "GET /cart" || !shopPrices.isFoundIn(worst) {
		t.Fatalf("want GET /cart first, slowed by %s; got %+v", shopPrices.function, worst)
	}
	if chain := worst.firstCause().Chain; len(chain) < 2 || chain[0].Kind != "lock" || chain[1].Role != "waited_for" {
		t.Errorf("want a wait for a lock and then its holder, got %+v", chain)
	}
	if healthy := answer.endpoint(t, "GET /products/{id}"); healthy.Verdict != "no_clear_cause" {
		t.Errorf("nothing is planted in %s, but got %+v", healthy.Name, healthy)
	}
	expectExampleShowsCause(t, trace, worst)
	expectPathsTile(t, trace)
}

func TestTaskMiddleware(t *testing.T) {
	for _, goVersion := range goVersions {
		t.Run(goVersion, func(t *testing.T) {
			if output, err := goCommand(toolchain(t, goVersion), "test", "./examples/tracetask").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
