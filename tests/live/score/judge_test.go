package score

import (
	"strings"
	"testing"
)

func TestMiss(t *testing.T) {
	const causes = `"causes": [{"kind": "network", "function": "a", "share": 0.7}, {"kind": "sleep", "function": "b", "share": 0.3}]}`
	const found, unclear = `{"verdict": "cause_found", ` + causes, `{"verdict": "no_clear_cause", ` + causes
	a, b := Cause{Kind: "network", Function: "a"}, Cause{Kind: "sleep", Function: "b"}
	tail, typical := Finding{Cause: a, Basis: "tail", Text: "a is slow"}, Finding{Cause: a, Basis: "typical"}
	for _, c := range []struct {
		run            Run
		endpoint, miss string
	}{
		{Run{Planted: []Cause{a}, Finding: tail}, found, ""},
		{Run{Planted: []Cause{b, a}, Finding: tail}, found, ""},
		{Run{Planted: []Cause{a}, Finding: typical, IsTypical: true}, unclear, ""},
		{Run{Finding: typical}, unclear, ""},
		{Run{Finding: Finding{Basis: "tail"}}, found, ""},
		{Run{Planted: []Cause{b}, Finding: tail}, found, "a is slow"},
		{Run{Planted: []Cause{{Kind: "running", Function: "a"}}, Finding: tail}, found, "a is slow"},
		{Run{Planted: []Cause{{Kind: "network", Function: "a", WaitOn: "dns"}}, Finding: tail}, found, "a is slow"},
		{Run{Planted: []Cause{{Kind: "network", Function: "a", Share: 0.5}, b}, Finding: tail}, found, "has 70%, not 50%"},
		{Run{Planted: []Cause{a}, Finding: typical}, unclear, "`typical`"},
		{Run{Planted: []Cause{a}, Finding: tail}, "null", "not found"},
		{Run{Finding: tail}, found, "a is slow"},
	} {
		c.run.Endpoint = []byte(c.endpoint)
		if miss := c.run.Miss(); (miss == "") != (c.miss == "") || !strings.Contains(miss, c.miss) {
			t.Errorf("%+v in %s: got the miss %q, want %q", c.run.Finding, c.endpoint, miss, c.miss)
		}
	}
}
