#!/usr/bin/env bash
# `longpole profile` beside Go's own tools, on the same files. `go tool trace` needs about
# 11 GB of memory, and the pprof file is the largest in LONGPOLE_CORPUS.
set -euo pipefail
# shellcheck source=bench/lib/go-traces.sh
source "$(dirname "$0")/lib/go-traces.sh"

# Built first, since `go tool` would count its compiling as the tool's work.
"$go" build -o "$work/go-tool-trace" cmd/trace
"$go" build -o "$work/go-tool-pprof" cmd/pprof

row() { printf '%-28s %6s  %8s %8s  %8s %8s  %6s\n' "$@"; }

# compare FILE LEAST_RATIO OUR_FIGURES PEER PEER_FIGURES
compare() {
	local cpu rss peer_cpu peer_rss ratio
	read -r cpu rss peer_cpu peer_rss <<<"$3 $5"
	ratio=$(calculate %.1f "$peer_cpu / $cpu")
	row "$(basename "$1")" "$(megabytes "$1")" "$cpu" "$rss" "$peer_cpu" "$peer_rss" "1/$ratio"
	target "at most 1/$2 of the CPU of $4 (1/$ratio)" "$ratio >= $2"
}

printf '%-35s  %17s  %17s\n' '' longpole peer
row file MB 'CPU s' 'peak MB' 'CPU s' 'peak MB' CPU

busy=$(busy_trace 100)
compare "$busy" 50 "$(measure 5 "$longpole" profile "$busy" --type sync)" \
	'go tool trace -pprof=sync' "$(measure 1 "$work/go-tool-trace" -pprof=sync "$busy")"

if [[ -n ${LONGPOLE_CORPUS:-} ]]; then
	largest=$(find "$LONGPOLE_CORPUS/pprof" -type f -printf '%s %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2-)
	read -r cpu rss peer < <(measure_in_turns 31 "$longpole" profile "$largest" -- "$work/go-tool-pprof" -top "$largest")
	compare "$largest" 5 "$cpu $rss" 'go tool pprof -top' "$peer"
else
	(skip_without LONGPOLE_CORPUS "the pprof file")
fi
exit "$missed"
