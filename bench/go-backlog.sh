#!/usr/bin/env bash
# `longpole latency` on hundreds of thousands of requests that are stuck, and on thousands that one goroutine
# releases at once. Then `longpole record` on such services.
set -euo pipefail
# shellcheck source=bench/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

# figures_for REQUESTS [FLAGS] prints CPU seconds and peak megabytes.
figures_for() {
	local name="parked-$*"
	local trace=$work/${name// /}.trace
	if [[ ! -f $trace ]]; then
		echo "Recording $trace" >&2
		"$go" run ./bench/parked -o "$trace.part" -requests "$@"
		mv "$trace.part" "$trace"
	fi
	measure 3 "$longpole" latency "$trace"
}

# record REQUESTS [FLAGS] records for ten seconds, and asks for a snapshot after five. It prints CPU seconds, peak
# megabytes, wall seconds, and how many snapshots were explained.
record() (
	scratch=$(mktemp -d)
	"$go" build -o "$work/parked" ./bench/parked
	coproc service { exec "$work/parked" -serve -requests "$@"; }
	# shellcheck disable=SC2154 # coproc sets it
	trap 'kill "$service_PID"; rm -rf "$scratch"' EXIT
	read -r -u "${service[0]}" address
	# shellcheck disable=SC2016 # the inner shell expands them
	figures=$(measure 1 -wall sh -c '(sleep 5; kill -USR1 $$) & exec "$@"' sh \
		"$longpole" record "$address" --max-memory 16MB --slower-than 1m --duration 10s --out "$scratch")
	echo "$figures $(find "$scratch" -name '*.json' | wc -l)"
)

figures="$(figures_for 300000) $(figures_for 300000 -http) $(figures_for 3000 -release) $(figures_for 30000 -release)"
read -r tasks_cpu tasks_rss http_cpu http_rss few_cpu few_rss many_cpu many_rss <<<"$figures"
figures="$(record 300000) $(record 30000 -release)"
read -r idle_cpu idle_rss _ idle_snapshots burst_cpu burst_rss burst_wall burst_snapshots <<<"$figures"

row() { printf '%-32s %8s %8s\n' "$@"; }
row requests 'CPU s' 'peak MB'
row '300,000 stuck tasks' "$tasks_cpu" "$tasks_rss"
row '300,000 stuck in net/http' "$http_cpu" "$http_rss"
row '3,000 released at once' "$few_cpu" "$few_rss"
row '30,000 released at once' "$many_cpu" "$many_rss"
row 'record, 300,000 idle' "$idle_cpu" "$idle_rss"
row 'record, 30,000 released' "$burst_cpu" "$burst_rss"

growth=$(calculate %.1f "$many_cpu / $few_cpu")
target "300,000 stuck requests need under 256 MB ($tasks_rss and $http_rss)" "$tasks_rss < 256 && $http_rss < 256"
target "ten times the released requests take at most 13 times the CPU ($growth)" "$growth <= 13"
target "each recorder explains its snapshot" "$idle_snapshots == 1 && $burst_snapshots == 1"
target "the recorder keeps to --max-memory, 64 MB, and 1 kB for each goroutine ($idle_rss and $burst_rss)" \
	"$idle_rss <= 16 + 64 + 300 && $burst_rss <= 16 + 64 + 30"
target "and ends within two seconds of --duration ($burst_wall s)" "$burst_wall <= 12"
exit "$missed"
