#!/usr/bin/env bash
# What `watch --allocations off` itself takes: beside a C# program that does the same job with
# TraceLog, and over a million replayed collections.
set -euo pipefail
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "$0")/lib/dotnet.sh"

seconds=20
peer=$(scripts/dotnet-build.sh bench/tracelog_watch)
scripts/configure.sh build -DLONGPOLE_TESTS=ON
cmake --build build --target replay_runtime >/dev/null

start_service watched 10 mix 400
pid=${service_pid[watched]}
read -r cpu rss < <(measure 1 "$longpole" watch "$pid" --allocations off --duration "${seconds}s")
read -r peer_cpu peer_rss < <(measure 1 "${dotnet[10]}" "$peer" "$pid" "$seconds")
"$longpole" memory "$pid" --allocations off --duration 3s --save "$work/collections.nettrace" &>/dev/null
stop_service watched

echo "Watching a service that allocates 400 MB/s, for $seconds s:"
printf '%-10s %8s %8s\n' '' 'CPU s' 'peak MB' longpole "$cpu" "$rss" TraceLog "$peer_cpu" "$peer_rss"

coproc replay { exec build/replay_runtime "$work/collections.nettrace" 1000000; }
replay_pid=$!
read -r -u "${replay[0]}"
# The shell gives its id and becomes longpole; awk reads that process's peak memory as the lines go by.
read -r early late collections < <(
	sh -c 'echo $$; exec "$@"' sh "$longpole" watch "$replay_pid" --allocations off --json 2>/dev/null | awk '
		function peak(file, line, words) {
			file = "/proc/" pid "/status"
			while ((getline line <file) > 0) if (split(line, words) && words[1] == "VmHWM:") kib = words[2]
			close(file)
			return kib * 1024 / 1e6
		}
		NR == 1 { pid = $1 }
		/"type":"gc"/ && ++n % 1000 == 0 { late = peak(); if (n == 100000) early = late }
		END { printf "%.1f %.1f %d\n", early, late, n }'
)
echo "Replayed: peak $early MB after 100,000 collections, $late MB after $collections"

target "it stays under 30 MB ($rss MB; $late MB in the replay)" "$rss < 30 && $late < 30"
target "it is flat over a million collections" "$collections >= 990000 && $late - $early < 2"
target "it takes at most 1/5 of TraceLog's CPU (1/$(calculate %.0f "$peer_cpu / $cpu"))" "5 * $cpu <= $peer_cpu"
target "it takes at most 1/5 of TraceLog's memory (1/$(calculate %.0f "$peer_rss / $rss"))" "5 * $rss <= $peer_rss"
exit "$missed"
