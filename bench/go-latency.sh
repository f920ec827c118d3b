#!/usr/bin/env bash
# The whole of `longpole latency` beside `go tool trace -pprof=sync`, on the same
# files. The latter needs about 11 GB of memory.
set -euo pipefail
# shellcheck source=bench/lib/go-traces.sh
source "$(dirname "$0")/lib/go-traces.sh"

# Built first, since `go tool` would count its compiling as the tool's work.
"$go" build -o "$work/go-tool-trace" cmd/trace

row() { printf '%-18s %6s  %7s %7s %8s  %7s %7s %8s  %6s %6s %6s\n' "$@"; }

# compare TRACE prints a row, and sets wall_ratio and cpu_ratio.
compare() {
	local figures cpu rss wall go_cpu go_rss go_wall
	figures="$(measure 9 -wall "$longpole" latency "$1")"
	figures+=" $(measure 1 -wall "$work/go-tool-trace" -pprof=sync "$1")"
	read -r cpu rss wall go_cpu go_rss go_wall <<<"$figures"
	cpu_ratio=$(calculate %.0f "$go_cpu / $cpu")
	wall_ratio=$(calculate %d "$go_wall / $wall")
	row "$(basename "$1")" "$(megabytes "$1")" "$wall" "$cpu" "$rss" "$go_wall" "$go_cpu" "$go_rss" \
		"1/$wall_ratio" "1/$cpu_ratio" "1/$(calculate %.0f "$go_rss / $rss")"
}

busy=$(busy_trace 100)
caddy=
if has_caddy_and_wrk; then
	caddy=$(caddy_trace)
else
	(skip_without "wrk or caddy" "the Caddy trace")
fi

printf '%-25s  %24s  %24s  %20s\n' '' longpole 'go tool trace' ratio
row trace MB 'wall s' 'CPU s' 'peak MB' 'wall s' 'CPU s' 'peak MB' wall CPU memory
[[ -z $caddy ]] || compare "$caddy"
least_wall_ratio=1000000 least_cpu_ratio=1000000
for _ in 1 2 3; do
	compare "$busy"
	least_wall_ratio=$((wall_ratio < least_wall_ratio ? wall_ratio : least_wall_ratio))
	least_cpu_ratio=$((cpu_ratio < least_cpu_ratio ? cpu_ratio : least_cpu_ratio))
done

"${CXX:-c++}" -O2 -std=c++20 -o "$work/varint-scan" bench/varint_scan.cpp
read -r _ _ floor _ _ wall < <(for _ in {1..15}; do
	echo "$(measure 1 -wall "$work/varint-scan" "$busy") $(measure 1 -wall "$longpole" latency "$busy")"
done | awk '{ print $6 / $3, $0 }' | sort -g | sed -n 8p | cut -d ' ' -f 2-)
over_floor=$(calculate %.2f "$wall / $floor")
echo "In the middle one of 15 pairs, a bare scan of its varints takes $floor s, and the analysis $wall s."

one_core=$(taskset -c "$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')" "$longpole" latency --json "$busy" | cksum)
target "one core gives the same answer as all" "\"$one_core\" == \"$("$longpole" latency --json "$busy" | cksum)\""
target "in each run, at most 1/100 of the wall time of go tool trace (1/$least_wall_ratio)" "$least_wall_ratio >= 100"
target "in each run, at most 1/50 of its CPU (1/$least_cpu_ratio)" "$least_cpu_ratio >= 50"
target "at most 3.5 times the wall time of the scan ($over_floor)" "$over_floor <= 3.5"
exit "$missed"
