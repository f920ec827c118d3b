# shellcheck shell=bash
# Sourced by the ASP.NET Core benchmarks: a service whose requests do almost nothing, and wrk to saturate it.
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "${BASH_SOURCE[0]}")/dotnet.sh"

command -v wrk >/dev/null || skip_without wrk "$(basename "$0" .sh)"
web=$(scripts/dotnet-build.sh tests/workloads/dotnet/web)

# start_web VERSION sets web_pid and web_url. It ends when its input closes, at the latest with this script.
start_web() {
	coproc web_service { exec "${dotnet[$1]}" "$web" child-delay removed; }
	# shellcheck disable=SC2154 # coproc sets it
	web_pid=$web_service_PID
	read -r -u "${web_service[0]}" web_url
	web_url=$(cut -d '"' -f 4 <<<"$web_url")
}

stop_web() {
	kill "$web_pid"
	local input=${web_service[1]}
	exec {input}>&-
	wait "$web_pid" || true
}

# saturate SECONDS prints the requests served a second.
saturate() { wrk --threads 1 --connections 64 --duration "$1" "$web_url/busy" | awk '/^Requests\/sec/ { print $2 }'; }
