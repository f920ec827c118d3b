# shellcheck shell=bash
# Sourced by aspnet-cost: healthy services of controllers, EF Core and a typed HttpClient, each under a steady load.
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "${BASH_SOURCE[0]}")/dotnet.sh"

store=$(scripts/dotnet-build.sh tests/workloads/dotnet/store)
"$go" build -o "$work/steady" ./bench/steady

port=$((20000 + RANDOM % 10000))
launch database scripts/test-postgres.sh "$port"
line_from database >/dev/null
launch backend "$work/steady" backend
backends="Host=127.0.0.1;Username=postgres;Port=$port|$(line_from backend)"

# start_layered NAME 10|8|8-stackless returns once its hot code has been optimised.
start_layered() {
	local variables=() url compiled=0 before=-100
	if [[ $2 == 8-stackless ]]; then variables=(DOTNET_EventPipeEnableStackwalk=1); fi
	launch "$1" env "${variables[@]}" "${dotnet[${2%-*}]}" "$store" layered removed "$backends"
	url=$(line_from "$1" | cut -d '"' -f 4)/api/baskets/
	curl --fail --silent --noproxy '*' "${url}1" >/dev/null
	launch "$1-load" "$work/steady" "$url" 100
	while ((compiled - before > 20)); do
		sleep 2
		before=$compiled compiled=$(line_from "$1" compiled)
	done
}

stop_layered() {
	local name input
	for name in "$1-load" "$1"; do
		input=${service_input[$name]}
		exec {input}>&-
		unset "service_input[$name]"
		wait "${service_pid[$name]}" || true
	done
}

# median_latency NAME prints the milliseconds, for the requests since the last call.
median_latency() { line_from "$1-load" '' | cut -d ' ' -f 1; }

# cpu_seconds NAME
cpu_seconds() { awk -v ticks="$(getconf CLK_TCK)" '{ sub(/.*\) /, ""); print ($12 + $13) / ticks }' "/proc/${service_pid[$1]}/stat"; }
