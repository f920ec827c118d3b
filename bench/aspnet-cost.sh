#!/usr/bin/env bash
# What `record` and `latency` add to an ordinary layered service at 100 requests a second, by the service's own CPU
# clock. The host's speed drifts by more than that, so two copies take turns at being traced, and each is compared with
# the other's untraced stretch. Before that, the recorder attaches twenty times, and must find nothing slow.
#
#   LONGPOLE_ROUNDS  how many turns each copy takes (3)
#   LONGPOLE_SETUPS  the runtimes ("10 8-stackless 8")
set -euo pipefail
# shellcheck source=bench/lib/layered.sh
source "$(dirname "$0")/lib/layered.sh"

rounds=${LONGPOLE_ROUNDS:-3}
snapshots=$work/cost-snapshots

# stretch TRACED OTHER COMMAND... prints the cores that each used meanwhile, and then their median latencies.
stretch() {
	local began traced other
	median_latency "$1" >/dev/null
	median_latency "$2" >/dev/null
	began=$EPOCHREALTIME traced=$(cpu_seconds "$1") other=$(cpu_seconds "$2")
	"${@:3}"
	echo "$(calculate %.4f "($(cpu_seconds "$1") - $traced) / ($EPOCHREALTIME - $began)")" \
		"$(calculate %.4f "($(cpu_seconds "$2") - $other) / ($EPOCHREALTIME - $began)")" "$(median_latency "$1") $(median_latency "$2")"
}

trace_latency() { "$longpole" latency "${service_pid[$1]}" --json --save "$work/cost.nettrace" >"$work/cost.json" 2>/dev/null; }

attach() {
	: >"$work/cost.log"
	"$longpole" record "${service_pid[$1]}" --slower-than 100ms --out "$snapshots" --json >"$work/cost.log" 2>/dev/null &
	recorder=$!
	until grep -q '"recording"' "$work/cost.log"; do
		kill -0 "$recorder"
		sleep 0.05
	done
}

detach() {
	kill -INT "$recorder"
	wait "$recorder"
}

mean_of() { awk "{ sum += $1 } END { print sum / NR }" "$2"; }

# judge SETUP COMMAND LIMIT, from a file with a line for each stretch, which for latency ends in the cost that it printed.
# shellcheck disable=SC2016 # the expressions are awk's
judge() {
	local file=$work/cost.$2 added printed slower
	added=$(mean_of '100 * ($1 - $2)' "$file") printed=$(mean_of '100 * $5' "$file") slower=$(mean_of '100 * ($3 / $4 - 1)' "$file")
	printf '.NET %s, %s: the untraced service uses %.0f%% of a core\n' "$1" "$2" "$(mean_of '100 * $2' "$file")"
	target "it adds at most $3% of a core ($(calculate %.1f "$added")%)" "$added <= $3"
	target "the median request is within 20% of the untraced one ($(calculate %+.0f "$slower")%)" "$slower <= 20"
	if [[ $2 == record ]]; then return; fi
	target "the cost that it prints is within half of that ($(calculate %.1f "$printed")%)" "($printed - $added) ^ 2 <= ($added / 2) ^ 2"
}

for setup in ${LONGPOLE_SETUPS:-10 8-stackless 8}; do
	rm -rf "$snapshots" "$work"/cost.{latency,record}
	start_layered one "$setup"
	for ((round = 0; round < 20; round++)); do
		attach one
		sleep 0.3
		detach
	done
	saved=$(find "$snapshots" -name '*.json' | wc -l)

	# Each copy compiles the code that raises events once, which is not a cost of tracing for longer.
	start_layered two "$setup"
	for copy in one two; do trace_latency "$copy"; done
	for ((round = 0; round < rounds; round++)); do
		for pair in 'one two' 'two one'; do
			read -r traced other <<<"$pair"
			echo "$(stretch "$traced" "$other" trace_latency "$traced") $(grep -oP '"cpu_share":\K[^,]*' "$work/cost.json")" >>"$work/cost.latency"
			attach "$traced"
			stretch "$traced" "$other" sleep 5 >>"$work/cost.record"
			detach
		done
	done
	stop_layered one
	stop_layered two
	judge "$setup" latency 10
	judge "$setup" record "$([[ $setup == 8 ]] && echo 10 || echo 5)"
	target "twenty attaches save no snapshot ($saved)" "$saved == 0"
done
exit "$missed"
