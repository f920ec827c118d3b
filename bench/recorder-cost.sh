#!/usr/bin/env bash
# What being recorded costs a service that does next to nothing else: its CPU for each request under wrk,
# in rounds that try each level once. No target.
set -euo pipefail
# shellcheck source=bench/lib/incident.sh
source "$(dirname "$0")/lib/incident.sh"

rounds=5

microseconds_a_request() {
	local before served
	before=$(cpu_seconds "$service_pid")
	served=$(wrk -t1 -c8 -d2s "$service_url" | awk '/requests in/ { print $1 }')
	calculate %.1f "($(cpu_seconds "$service_pid") - $before) * 1e6 / $served"
}

# report LABEL EXPRESSION, of a round's figures: off, light and full.
report() {
	awk "{ off = \$1; light = \$2; full = \$3; print $2 }" "$scratch/rounds" | sort -g |
		awk -v label="$1" '{ value[NR] = $1 } END { printf "%-28s %7.1f   %.1f to %.1f\n", label, value[(NR + 1) / 2], value[1], value[NR] }'
}

printf '%-28s %7s   %s\n' 'µs of CPU a request' median range
for runtime in go dotnet; do
	start_incident "$runtime"
	wrk -t1 -c8 -d5s "$service_url" >/dev/null # for the JIT compiler
	for ((round = 0; round < rounds; round++)); do
		microseconds_a_request
		for level in light full; do
			start_recorder --detail $level
			printf ' %s' "$(microseconds_a_request)"
			stop_recorder
		done
		echo
	done >"$scratch/rounds"
	stop_incident
	report "$runtime, not recorded" off
	report "$runtime, added at light" 'light - off'
	report "$runtime, added at full" 'full - off'
done
