#!/usr/bin/env bash
# `longpole latency --downstream` on a caller's and a callee's trace of 100 MB each, beside the caller's alone.
set -euo pipefail
# shellcheck source=bench/lib/go-traces.sh
source "$(dirname "$0")/lib/go-traces.sh"

command -v wrk >/dev/null || skip_without wrk downstream
caller=$work/relay-caller.trace callee=$work/relay-callee.trace

# start_relay NAME FLAGS... sets url and debug_url. A relay runs until its standard input closes.
start_relay() {
	sleep 600 | "$work/relay" "${@:2}" >"$scratch/$1.json" &
	until [[ -s $scratch/$1.json ]]; do sleep 0.1; done
	url=$(sed 's/.*"url":"\([^"]*\)".*/\1/' "$scratch/$1.json")
	debug_url=$(sed 's/.*"debug_url":"\([^"]*\)".*/\1/' "$scratch/$1.json")
}

# fetch_100_megabytes DEBUG_URL FILE. curl fails once head has enough.
fetch_100_megabytes() {
	(curl --silent "$1/debug/pprof/trace?seconds=300" || true) | head -c 100000000 >"$2"
}

# Both services run flat out, and other clients call the callee too, so that the two traces grow about as fast.
record_pair() (
	scratch=$(mktemp -d)
	trap 'pkill -P $BASHPID; rm -rf "$scratch"' EXIT
	"$go" build -o "$work/relay" ./tests/workloads/go/relay
	start_relay callee -planted -pace 200us
	callee_url=$url callee_debug=$debug_url
	start_relay caller -profile "$callee_url/profile" -next "$callee_url/tax"
	wrk -t1 -c16 -d300s "$url/checkout/1" >/dev/null &
	wrk -t1 -c8 -d300s "$callee_url/tax/2" >/dev/null &
	sleep 1
	fetch_100_megabytes "$debug_url" "$caller.part" &
	fetching=$!
	fetch_100_megabytes "$callee_debug" "$callee"
	wait $fetching
	mv "$caller.part" "$caller"
)

if [[ ! -f $caller || ! -f $callee ]]; then
	echo "Recording $caller and $callee" >&2
	record_pair
fi

row() { printf '%-44s %7s %7s %8s\n' "$@"; }

# compare TITLE CALLER CALLEE
compare() {
	local cpu rss wall both_cpu both_rss both_wall
	read -r cpu rss wall < <(measure 7 -wall "$longpole" latency "$2")
	read -r both_cpu both_rss both_wall < <(measure 7 -wall "$longpole" latency "$2" --downstream "$3")
	row "$1" 'wall s' 'CPU s' 'peak MB'
	row "  $(basename "$2") alone ($(megabytes "$2") MB)" "$wall" "$cpu" "$rss"
	row "  with $(basename "$3") ($(megabytes "$3") MB)" "$both_wall" "$both_cpu" "$both_rss"
	target "two traces take at most three times as long as one ($(calculate %.1f "$both_wall / $wall"))" "$both_wall <= 3 * $wall"
	target "and at most three times the CPU ($(calculate %.1f "$both_cpu / $cpu"))" "$both_cpu <= 3 * $cpu"
	target "they need under 512 MB ($both_rss)" "$both_rss < 512"
}

compare 'A caller and its callee' "$caller" "$callee"
answer=$("$longpole" latency "$caller" --downstream "$callee" 2>/dev/null)
grep '^Downstream' <<<"$answer"
target "calls are matched to the callee" "$(grep -c "^Downstream.* in $(basename "$callee")" <<<"$answer")"
compare 'A service that makes no call' "$(busy_trace 100)" "$callee"
exit "$missed"
