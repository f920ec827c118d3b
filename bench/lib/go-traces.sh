# shellcheck shell=bash
# The Go traces that benchmarks read. Each function records its trace unless it
# is already there, and prints its path.
# shellcheck source=bench/lib/caddy.sh
source "$(dirname "${BASH_SOURCE[0]}")/caddy.sh"
shopt -s inherit_errexit

# busy_trace MEGABYTES [-endless-task]
busy_trace() {
	local trace=$work/busy-$1mb${2:-}.trace
	if [[ ! -f $trace ]]; then
		echo "Recording $trace" >&2
		"$go" build -o "$work/busy" ./bench/busy
		"$work/busy" -mb "$1" "${@:2}" -o "$trace.part"
		mv "$trace.part" "$trace"
	fi
	echo "$trace"
}

# Thirty seconds of Caddy proxying as fast as wrk can ask.
caddy_trace() {
	local trace=$work/caddy.trace
	if [[ ! -f $trace ]]; then
		echo "Recording $trace" >&2
		record_caddy "$trace.part" 30
		mv "$trace.part" "$trace"
	fi
	echo "$trace"
}

record_caddy() (
	trace=$1 seconds=$2
	start_caddy_proxy
	wrk -t1 -c32 -d$((seconds + 1))s "$proxy_url" >/dev/null &
	started+=($!)
	fetch_proxy_trace "$trace" "$seconds"
)
