#!/usr/bin/env bash
# `longpole memory` beside `dotnet-trace report topN`, on a 100 MB file that dotnet-trace recorded.
set -euo pipefail
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "$0")/lib/dotnet.sh"

dotnet_trace=("${dotnet[8]}" "$(scripts/toolchain.sh dotnet-trace)")
trace=$work/allocating.nettrace

if [[ ! -f $trace ]]; then
	echo "Recording $trace" >&2
	start_service recorded 10 mix 20000
	# CPU samples, for topN to rank, and collections, allocation ticks and code.
	"${dotnet_trace[@]}" collect --process-id "${service_pid[recorded]}" --duration 00:10:00 --output "$trace.part" \
		--providers Microsoft-DotNETCore-SampleProfiler,Microsoft-Windows-DotNETRuntime:0x11:5 >/dev/null &
	collector=$!
	while kill -0 "$collector" && (($(stat -c %s "$trace.part" 2>/dev/null || echo 0) < 100000000)); do sleep 0.2; done
	stop_service recorded
	wait "$collector"
	mv "$trace.part" "$trace"
fi

read -r cpu rss < <(measure 5 "$longpole" memory "$trace")
read -r peer_cpu peer_rss < <(measure 1 "${dotnet_trace[@]}" report "$trace" topN)
echo "A file of $(megabytes "$trace") MB:"
printf '%-14s %8s %8s\n' '' 'CPU s' 'peak MB' longpole "$cpu" "$rss" dotnet-trace "$peer_cpu" "$peer_rss"

target "it takes at most 1/10 of dotnet-trace's CPU (1/$(calculate %.0f "$peer_cpu / $cpu"))" "10 * $cpu <= $peer_cpu"
exit "$missed"
