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

# launch NAME COMMAND... It ends when its input closes, at the latest with this script.
launch() {
	local pipes input output
	pipes=$(mktemp -d)
	mkfifo "$pipes/in" "$pipes/out"
	(
		for input in "${service_input[@]}"; do exec {input}>&-; done
		exec "${@:2}" <"$pipes/in" >"$pipes/out"
	) &
	service_pid[$1]=$!
	exec {input}>"$pipes/in" {output}<"$pipes/out"
	service_input[$1]=$input service_output[$1]=$output
	rm -r "$pipes"
}

# line_from NAME [QUESTION]
line_from() {
	local line
	if (($# > 1)); then echo "$2" >&"${service_input[$1]}"; fi
	read -r -u "${service_output[$1]}" line
	echo "$line"
}

# start_service NAME VERSION CASE MEGABYTES_PER_SECOND
start_service() {
	launch "$1" "${dotnet[$2]}" "$planted" "$3" "$4"
	line_from "$1" >/dev/null
}

stop_service() {
	echo exit >&"${service_input[$1]}"
	wait "${service_pid[$1]}"
}

# service_stats NAME prints the CPU seconds that it has used and the bytes that it has allocated.
service_stats() { line_from "$1" stats | cut -d ' ' -f 1,2; }
