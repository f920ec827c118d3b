package live

import (
	"encoding/json"
	"fmt"
	"testing"
)

// The service `shop` has a replica that is slow throughout. `billing` is slower still, and healthy.
func TestDashboardKeepsServicesAndEndpointsApart(t *testing.T) {
	type object = map[string]any
	queries := dashboardQueries(t)
	for _, endpoint := range []string{`endpoint="GET /"`, `endpoint="longpole", exported_endpoint="GET /"`} {
		var input []object
		for _, replica := range []struct {
			target, instance, bound string
			typical                 float64
		}{{"shop", "a", "1", 0.125}, {"shop", "b", "1", 0.625}, {"billing", "c", "4", 2}} {
			add := func(metric, more, values string) {
				input = append(input, object{"values": values, "series": fmt.Sprintf(`longpole_%s{job="pods", target=%q, instance=%q, %s%s}`,
					metric, replica.target, replica.instance, endpoint, more)})
			}
			add("typical_seconds", `, kind="sleep", function="main.wait"`, fmt.Sprint(replica.typical, "x5"))
			add("ranked_requests", "", "500x5")
			add("request_duration_seconds_bucket", `, le="`+replica.bound+`"`, "0+300x5")
			add("request_duration_seconds_bucket", `, le="+Inf"`, "0+300x5")
		}
		rules, err := json.Marshal(object{"tests": []object{{"interval": "1m", "input_series": input, "promql_expr_test": []object{
			{"expr": queries[0], "eval_time": "5m", "exp_samples": []object{
				{"labels": `{target="shop", instance="b", endpoint="GET /", kind="sleep", function="main.wait"}`, "value": 0.5}}},
			{"expr": "round(100 * " + queries[1] + ")", "eval_time": "5m", "exp_samples": []object{
				{"labels": `{job="pods", target="shop", endpoint="GET /"}`, "value": 99},
				{"labels": `{job="pods", target="billing", endpoint="GET /"}`, "value": 396}}},
		}}}})
		must(t, err)
		promtool(t, nil, "test", "rules", writeFile(t, "dashboard_test.yml", string(rules)))
	}
}
