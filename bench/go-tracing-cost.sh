#!/usr/bin/env bash
# What being traced costs a Go service: Caddy under wrk, in one-second pairs with
# and without its trace being read. Pairs cancel the machine's drift. No target.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=bench/lib/caddy.sh
source "$(dirname "$0")/lib/caddy.sh"

# Of 20 sorted values, the 6th and the 15th bound the median with 95% confidence.
pairs=20 low_rank=6 high_rank=15

proxy_cpu_ns() { awk '{ total += $1 } END { printf "%.0f", total }' "/proc/$proxy_pid/task/"*/schedstat; }

# Prints requests served, requests a second, and the proxy's CPU nanoseconds.
load_for_a_second() {
	local before served
	sleep 0.1 # lets a trace start; untraced runs rest as long
	before=$(proxy_cpu_ns)
	served=$(wrk -t1 -c32 -d1s "$proxy_url" | awk '/requests in/ { count = $1 } /^Requests\/sec/ { print count, $2 }')
	echo "$served $(($(proxy_cpu_ns) - before))"
}

load_untraced() {
	load_for_a_second
	sleep 0.3 # as a traced run waits for its trace to end
}

# Adds the trace's size to those figures. The trace covers all of the load.
load_while_tracing() {
	local figures
	fetch_proxy_trace "$scratch/trace" 1.4 &
	figures=$(load_for_a_second)
	wait $!
	echo "$figures $(stat -c %s "$scratch/trace")"
}

# summarize LABEL EXPRESSION, where the expression is of one pair's figures.
summarize() {
	awk "{ requests = \$1; rate = \$2; cpu = \$3; traced_requests = \$4; traced_rate = \$5; traced_cpu = \$6; bytes = \$7
		print ($2) }" "$scratch/pairs" | sort -g |
		awk -v label="$1" -v low=$low_rank -v high=$high_rank '{ value[NR] = $1 } END {
			median = (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2
			printf "%-32s %8.1f   %.1f to %.1f\n", label, median, value[low], value[high] }'
}

has_caddy_and_wrk || skip_without "wrk or caddy" go-tracing-cost
start_caddy_proxy
load_for_a_second >/dev/null # opens the connections to the backend

for ((pair = 0; pair < pairs; pair++)); do
	if ((pair % 2)); then
		plain=$(load_untraced)
		traced=$(load_while_tracing)
	else
		traced=$(load_while_tracing)
		plain=$(load_untraced)
	fi
	echo "$plain $traced"
done >"$scratch/pairs"

printf '%-32s %8s   %s\n' "$pairs pairs" median '95% interval'
summarize 'requests a second, untraced' 'rate'
summarize 'rise in CPU per request, %' '100 * (traced_cpu / traced_requests / (cpu / requests) - 1)'
summarize 'drop in throughput, %' '100 * (1 - traced_rate / rate)'
summarize 'trace, MB a second' 'bytes / traced_requests * traced_rate / 1e6'
summarize 'extra CPU, ns per trace byte' '(traced_cpu - cpu / requests * traced_requests) / bytes'
