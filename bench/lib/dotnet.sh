# shellcheck shell=bash
# Sourced by the .NET benchmarks: the runtimes, and services that allocate at a set rate.
# shellcheck source=bench/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
dotnet_8=$(scripts/toolchain.sh dotnet-8) || skip_without dotnet-8 "$(basename "$0" .sh)"
dotnet_10=$(scripts/toolchain.sh dotnet-10) || skip_without dotnet-10 "$(basename "$0" .sh)"
# shellcheck disable=SC2034 # the benchmarks read it
declare -A dotnet=([8]=$dotnet_8 [10]=$dotnet_10)
planted=$(scripts/dotnet-build.sh tests/workloads/dotnet/planted)

declare -A service_pid service_input service_output

# start_service NAME VERSION CASE MEGABYTES_PER_SECOND. It ends when its input closes, at the latest with this script.
start_service() {
	local pipes input output
	pipes=$(mktemp -d)
	mkfifo "$pipes/in" "$pipes/out"
	(
		for input in "${service_input[@]}"; do exec {input}>&-; done
		exec "${dotnet[$2]}" "$planted" "$3" "$4" <"$pipes/in" >"$pipes/out"
	) &
	service_pid[$1]=$!
	exec {input}>"$pipes/in" {output}<"$pipes/out"
	service_input[$1]=$input service_output[$1]=$output
	read -r -u "$output"
	rm -r "$pipes"
}

stop_service() {
	echo exit >&"${service_input[$1]}"
	wait "${service_pid[$1]}"
}

# service_stats NAME prints the CPU seconds that it has used and the bytes that it has allocated.
service_stats() {
	local cpu bytes
	echo stats >&"${service_input[$1]}"
	read -r -u "${service_output[$1]}" cpu bytes _
	echo "$cpu $bytes"
}
