#!/usr/bin/env bash
# The whole of `longpole latency` beside TraceEvent merely reading, on a 100 MB file that dotnet-trace recorded.
set -euo pipefail
# shellcheck source=bench/lib/aspnet.sh
source "$(dirname "$0")/lib/aspnet.sh"

reader=$(scripts/dotnet-build.sh bench/traceevent_read)
trace=$work/requests.nettrace

if [[ ! -f $trace ]]; then
	echo "Recording $trace" >&2
	providers=$(printf %b "$(grep -oP -- "--providers .'\K[^']*" docs/dotnet-latency.md)")
	start_web 10
	"${dotnet[8]}" "$(scripts/toolchain.sh dotnet-trace)" collect --process-id "$web_pid" --duration 00:10:00 \
		--output "$trace.part" --providers "$providers" >/dev/null &
	collector=$!
	while kill -0 "$collector" && (($(stat -c %s "$trace.part" 2>/dev/null || echo 0) < 100000000)); do
		saturate 1 >/dev/null
	done
	stop_web
	wait "$collector"
	mv "$trace.part" "$trace"
fi

read -r cpu rss < <(measure 3 "$longpole" latency "$trace")
read -r peer_cpu peer_rss < <(measure 3 "${dotnet[10]}" "$reader" "$trace")
echo "A file of $(megabytes "$trace") MB:"
printf '%-14s %8s %8s\n' '' 'CPU s' 'peak MB' longpole "$cpu" "$rss" TraceEvent "$peer_cpu" "$peer_rss"

target "it takes at most half the CPU that TraceEvent needs to read it ($(calculate %.2f "$cpu / $peer_cpu") of that)" "$cpu <= $peer_cpu / 2"
target "it takes under 256 MB ($rss MB)" "$rss < 256"
exit "$missed"
