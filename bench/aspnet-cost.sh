#!/usr/bin/env bash
# What `record` and `latency` add to an ordinary layered service at 100 requests a second, by the service's own CPU
# clock. Each traced stretch is compared with the untraced ones on either side of it. Then the recorder attaches twenty
# times, and must find nothing slow.
#
#   LONGPOLE_ROUNDS  how many stretches of each kind (5)
#   LONGPOLE_SETUPS  the runtimes ("10 8-stackless 8")
set -euo pipefail
# shellcheck source=bench/lib/layered.sh
source "$(dirname "$0")/lib/layered.sh"

rounds=${LONGPOLE_ROUNDS:-5}
row() { printf '%-12s %-8s %9s %7s %8s %15s\n' "$@"; }

# stretch COMMAND... prints the cores that the service used meanwhile, and its median latency.
stretch() {
	local before cpu
	latency_since >/dev/null
	before=$EPOCHREALTIME cpu=$(layered_cpu)
	"$@"
	echo "$(calculate %.4f "($(layered_cpu) - $cpu) / ($EPOCHREALTIME - $before)") $(latency_since | cut -d ' ' -f 1)"
}

trace_latency() { "$longpole" latency "$layered_pid" --json --save "$work/cost.nettrace" >"$work/cost.json" 2>/dev/null; }

attach() {
	: >"$work/cost.log"
	"$longpole" record "$layered_pid" --slower-than 100ms --out "$snapshots" --json >"$work/cost.log" 2>/dev/null &
	recorder=$!
	until grep -q '"recording"' "$work/cost.log"; do kill -0 "$recorder" && sleep 0.05; done
}
detach() { kill -INT "$recorder" && wait "$recorder"; }

median_of() { awk "{ print $1 }" "$2" | sort -g | sed -n "$(((rounds + 1) / 2))p"; }

# judge SETUP COMMAND LIMIT. A line of its file has the cores and the median before, during and after, and then the
# cost that longpole printed.
# shellcheck disable=SC2016 # the expressions are awk's
judge() {
	local file=$work/cost.$2 added printed slower
	added=$(median_of '$3 - ($1 + $5) / 2' "$file") printed=$(median_of '$7' "$file") slower=$(median_of '2 * $4 / ($2 + $6) - 1' "$file")
	row "$1" "$2" "$(calculate %.1f%% "100 * $(median_of '$1' "$file")")" "$(calculate %.1f%% "100 * $added")" \
		"$(calculate %.1f%% "100 * $printed")" "$(calculate %+.0f%% "100 * $slower")"
	target "$2 adds at most $3% of a core" "100 * $added <= $3"
	target "its median is within 20% of the untraced one" "$slower <= 0.2"
	if [[ $2 == latency ]]; then target "the cost that it prints is within half of the measured one" "($printed - $added) ^ 2 <= ($added / 2) ^ 2"; fi
}

snapshots=$work/cost-snapshots
row .NET command untraced added printed 'median latency'
for setup in ${LONGPOLE_SETUPS:-10 8-stackless 8}; do
	rm -rf "$snapshots" "$work"/cost.{latency,record}
	start_layered "$setup"
	# The first attach meets a service that has never been traced.
	for ((round = 0; round < 20; round++)); do
		attach && sleep 0.3 && detach
	done
	saved=$(find "$snapshots" -name '*.json' 2>/dev/null | wc -l)

	before=$(stretch sleep 4)
	for ((round = 0; round < rounds; round++)); do
		traced=$(stretch trace_latency)
		after=$(stretch sleep 4)
		echo "$before $traced $after $(grep -oP '"cpu_share":\K[^,]*' "$work/cost.json")" >>"$work/cost.latency"
		attach
		traced=$(stretch sleep 5)
		detach
		before=$(stretch sleep 4)
		echo "$after $traced $before 0" >>"$work/cost.record"
	done
	stop_layered
	judge "$setup" latency 10
	judge "$setup" record "$([[ $setup == 8 ]] && echo 10 || echo 5)"
	target "twenty attaches of the recorder save no snapshot ($saved)" "$saved == 0"
done
exit "$missed"
