# shellcheck shell=bash
# The Go traces that benchmarks read. Each function records its trace unless it
# is already there, and prints its path.
# shellcheck source=bench/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
shopt -s inherit_errexit

# busy_trace MEGABYTES
busy_trace() {
	local trace=$work/busy-$1mb.trace
	if [[ ! -f $trace ]]; then
		echo "Recording $trace" >&2
		"$go" build -o "$work/busy" ./bench/busy
		"$work/busy" -mb "$1" -o "$trace.part"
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
	caddy=$(scripts/toolchain.sh caddy)
	home=$(mktemp -d)
	started=()
	trap 'kill "${started[@]}" 2>/dev/null; wait; rm -rf "$home"' EXIT
	export XDG_DATA_HOME=$home XDG_CONFIG_HOME=$home

	# start_caddy NAME DIRECTIVE serves on a free loopback port, and sets address.
	start_caddy() {
		printf '{\nadmin unix/%s\npersist_config off\n}\nhttp://:0 {\nbind 127.0.0.1\n%s\n}\n' "$home/$1.sock" "$2" |
			"$caddy" run --adapter caddyfile --config - >"$home/$1.log" 2>&1 &
		started+=($!)
		for _ in {1..300}; do
			sleep 0.1
			address=$(sed -n 's/.*"actual_address":"\([^"]*\)".*/\1/p' "$home/$1.log")
			[[ -z $address ]] || return 0
		done
		cat "$home/$1.log" >&2
		return 1
	}
	start_caddy backend 'respond ok'
	start_caddy proxy "reverse_proxy $address"

	wrk -t1 -c32 -d$((seconds + 1))s "http://$address" >/dev/null &
	started+=($!)
	curl --fail --silent --show-error --unix-socket "$home/proxy.sock" --output "$trace" \
		"http://127.0.0.1/debug/pprof/trace?seconds=$seconds"
)
