#!/usr/bin/env bash
# `longpole latency` on hundreds of thousands of requests that are stuck, and on thousands that one goroutine
# releases at once.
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

figures="$(figures_for 300000) $(figures_for 300000 -http) $(figures_for 3000 -release) $(figures_for 30000 -release)"
read -r tasks_cpu tasks_rss http_cpu http_rss few_cpu few_rss many_cpu many_rss <<<"$figures"

row() { printf '%-32s %8s %8s\n' "$@"; }
row requests 'CPU s' 'peak MB'
row '300,000 stuck tasks' "$tasks_cpu" "$tasks_rss"
row '300,000 stuck in net/http' "$http_cpu" "$http_rss"
row '3,000 released at once' "$few_cpu" "$few_rss"
row '30,000 released at once' "$many_cpu" "$many_rss"

growth=$(calculate %.1f "$many_cpu / $few_cpu")
target "300,000 stuck requests need under 256 MB ($tasks_rss and $http_rss)" "$tasks_rss < 256 && $http_rss < 256"
target "ten times the released requests take at most 13 times the CPU ($growth)" "$growth <= 13"
exit "$missed"
