# shellcheck shell=bash
# Caddy proxying a second Caddy on loopback: a real Go service to measure.
# shellcheck source=bench/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

has_caddy_and_wrk() { command -v wrk >/dev/null && scripts/toolchain.sh caddy >/dev/null; }

# Sets proxy_url and proxy_pid. The processes in `started` and the folder `scratch`
# go when the calling shell exits.
# shellcheck disable=SC2034 # the caller reads them
start_caddy_proxy() {
	local address
	scratch=$(mktemp -d)
	started=()
	trap 'kill "${started[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
	start_caddy backend 'respond ok'
	start_caddy proxy "reverse_proxy $address"
	proxy_url=http://$address proxy_pid=${started[-1]}
}

# start_caddy NAME DIRECTIVE serves on a free port, and sets address.
start_caddy() {
	local caddy log=$scratch/$1.log
	caddy=$(scripts/toolchain.sh caddy)
	printf '{\nadmin unix/%s\npersist_config off\n}\nhttp://:0 {\nbind 127.0.0.1\n%s\n}\n' "$scratch/$1.sock" "$2" |
		XDG_DATA_HOME=$scratch XDG_CONFIG_HOME=$scratch "$caddy" run --adapter caddyfile --config - >"$log" 2>&1 &
	started+=($!)
	for _ in {1..300}; do
		sleep 0.1
		address=$(sed -n 's/.*"actual_address":"\([^"]*\)".*/\1/p' "$log")
		[[ -z $address ]] || return 0
	done
	cat "$log" >&2
	return 1
}

# fetch_proxy_trace FILE SECONDS
fetch_proxy_trace() {
	curl --fail --silent --show-error --unix-socket "$scratch/proxy.sock" --output "$1" \
		"http://127.0.0.1/debug/pprof/trace?seconds=$2"
}
