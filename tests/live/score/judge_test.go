package score

import (
	"strings"
	"testing"
)

func TestMiss(t *testing.T) {
	const causes = `"causes": [{"kind": "network", "function": "a", "share": 0.7}, {"kind": "sleep", "function": "b", "share": 0.3}]}`
	const found, unclear = `{"verdict": "cause_found", ` + causes, `{"verdict": "no_clear_cause", ` + causes
	a, b := Cause{Kind: "network", Function: "a"}, Cause{Kind: "sleep", Function: "b"}
	for _, c := range []struct {
		planted        []Cause
		endpoint, miss string
	}{
		{[]Cause{a}, found, ""},
		{[]Cause{b, a}, found, ""},
		{nil, unclear, ""},
		{[]Cause{b}, found, "cause 1 is network"},
		{[]Cause{{"running", "a", 0}}, found, "cause 1 is network"},
		{[]Cause{{"network", "a", 0.5}, b}, found, "has 70%, not 50%"},
		{[]Cause{a}, unclear, "no_clear_cause"},
		{[]Cause{a}, "null", "not found"},
		{nil, found, "network in"},
	} {
		miss := Run{Planted: c.planted, Endpoint: []byte(c.endpoint)}.Miss()
		if (miss == "") != (c.miss == "") || !strings.Contains(miss, c.miss) {
			t.Errorf("planted %v in %s: got the miss %q, want %q", c.planted, c.endpoint, miss, c.miss)
		}
	}
}
