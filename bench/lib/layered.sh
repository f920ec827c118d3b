# shellcheck shell=bash
# Sourced by aspnet-cost: a healthy service of controllers, EF Core and a typed HttpClient, with its database, its
# backend and a steady load. Each of them ends when its input closes, at the latest with the script.
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "${BASH_SOURCE[0]}")/dotnet.sh"

store=$(scripts/dotnet-build.sh tests/workloads/dotnet/store)
"$go" build -o "$work/steady" ./bench/steady

# start_layered 10|8|8-stackless sets layered_pid, and returns once its hot code has been optimised.
start_layered() {
	local port=$((20000 + RANDOM % 10000)) variables=() url compiled=0 before=-100
	if [[ $1 == 8-stackless ]]; then variables=(DOTNET_EventPipeEnableStackwalk=1); fi
	launch database scripts/test-postgres.sh "$port"
	line_from database >/dev/null
	launch backend "$work/steady" backend
	launch layered env "${variables[@]}" "${dotnet[${1%-*}]}" "$store" layered removed "Host=127.0.0.1;Username=postgres;Port=$port|$(line_from backend)"
	layered_pid=${service_pid[layered]}
	url=$(line_from layered | cut -d '"' -f 4)/api/baskets/
	curl --fail --silent --noproxy '*' "${url}1" >/dev/null
	launch load "$work/steady" "$url" 100
	while ((compiled - before > 20)); do
		sleep 2
		before=$compiled compiled=$(line_from layered compiled)
	done
}

stop_layered() {
	local name input
	for name in load layered backend database; do
		input=${service_input[$name]}
		exec {input}>&-
		unset "service_input[$name]"
		wait "${service_pid[$name]}" || true
	done
}

# Prints the median and the longest latency since the last call, in milliseconds.
latency_since() { line_from load ''; }

# Prints the seconds of CPU that the service has used.
layered_cpu() { awk -v ticks="$(getconf CLK_TCK)" '{ sub(/.*\) /, ""); print ($12 + $13) / ticks }' "/proc/$layered_pid/stat"; }
