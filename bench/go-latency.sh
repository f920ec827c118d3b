#!/usr/bin/env bash
# The whole of `longpole latency` beside `go tool trace -pprof=sync`, on the same
# files. The latter needs about 11 GB of memory.
set -euo pipefail
# shellcheck source=bench/lib/go-traces.sh
source "$(dirname "$0")/lib/go-traces.sh"

# Built first, since `go tool` would count its compiling as the tool's work.
"$go" build -o "$work/go-tool-trace" cmd/trace

row() { printf '%-18s %6s  %8s %8s  %8s %8s  %6s %6s\n' "$@"; }

# compare TRACE prints a row, and sets cpu_ratio.
compare() {
	local figures cpu rss go_cpu go_rss
	figures="$(measure 5 "$longpole" latency "$1")"
	figures+=" $(measure 1 "$work/go-tool-trace" -pprof=sync "$1")"
	read -r cpu rss go_cpu go_rss <<<"$figures"
	cpu_ratio=$(calculate %.1f "$go_cpu / $cpu")
	row "$(basename "$1")" "$(megabytes "$1")" "$cpu" "$rss" "$go_cpu" "$go_rss" \
		"1/$(calculate %.0f "$cpu_ratio")" "1/$(calculate %.0f "$go_rss / $rss")"
}

busy=$(busy_trace 100)
caddy=
if has_caddy_and_wrk; then
	caddy=$(caddy_trace)
else
	(skip_without "wrk or caddy" "the Caddy trace")
fi

printf '%-25s  %17s  %17s  %13s\n' '' longpole 'go tool trace' ratio
row trace MB 'CPU s' 'peak MB' 'CPU s' 'peak MB' CPU memory
[[ -z $caddy ]] || compare "$caddy"
compare "$busy"

target "the busy trace takes at most 1/50 of the CPU of go tool trace (1/$cpu_ratio)" "$cpu_ratio >= 50"
exit "$missed"
