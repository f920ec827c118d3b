# shellcheck shell=bash
# The services that the recorder's benchmarks record, and the recorder beside them.
# shellcheck source=bench/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

command -v wrk >/dev/null || skip_without wrk "$(basename "$0" .sh)"
scratch=$(mktemp -d)
started=()
trap '{ kill -9 "${started[@]}" || true; wait; } 2>/dev/null; rm -rf "$scratch"' EXIT

# start_incident go|dotnet sets service_pid, service_url and service_target.
# shellcheck disable=SC2034 # the caller reads them
start_incident() {
	local command hello=$scratch/${#started[@]}.hello input=$scratch/${#started[@]}.input
	if [[ $1 == go ]]; then
		"$go" build -o "$work/incident" ./tests/workloads/go/incident
		command=("$work/incident" -tasks)
	else
		command=(env DOTNET_ROLL_FORWARD=LatestMajor "$(scripts/toolchain.sh dotnet-10)"
			"$(scripts/dotnet-build.sh tests/workloads/dotnet/incident)")
	fi
	mkfifo "$hello" "$input"
	"${command[@]}" <>"$input" >"$hello" &
	service_pid=$!
	started+=("$service_pid")
	read -r hello <"$hello"
	service_url=$(sed -n 's/.*"url":"\([^"]*\)".*/\1/p' <<<"$hello")
	service_target=$(sed -n 's/.*"debug_url":"\([^"]*\)".*/\1/p' <<<"$hello")
	service_target=${service_target:-$service_pid}
}

# ASP.NET Core answers SIGTERM only by stopping its server.
stop_incident() {
	kill -9 "$service_pid"
	wait "$service_pid" 2>/dev/null || true
}

# start_recorder FLAGS... sets recorder_pid, and returns once it has attached.
start_recorder() {
	: >"$scratch/news"
	"$longpole" record "$service_target" --json --out "$scratch/out" --slower-than 1m "$@" >"$scratch/news" &
	recorder_pid=$!
	started+=("$recorder_pid")
	until grep -q '"type":"recording"' "$scratch/news"; do
		kill -0 "$recorder_pid"
		sleep 0.05
	done
}

stop_recorder() {
	kill "$recorder_pid"
	wait "$recorder_pid"
}

cpu_seconds() { awk -v hertz="$(getconf CLK_TCK)" '{ sub(/.*\) /, ""); print ($12 + $13) / hertz }' "/proc/$1/stat"; }
peak_megabytes() { awk '/VmHWM/ { printf "%.0f", $2 * 1024 / 1e6 }' "/proc/$1/status"; }
