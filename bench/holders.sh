#!/usr/bin/env bash
# What ranking a heap's holders takes, at two sizes and beside dotnet-gcdump, and how near the pause that
# `--holders` states is to the one that the service gets.
set -euo pipefail
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "$0")/lib/dotnet.sh"

hoarder=$(scripts/dotnet-build.sh tests/workloads/dotnet/hoarder)
gcdump=("${dotnet[8]}" "$(scripts/toolchain.sh dotnet-gcdump)")
small=500000 large=5000000

for objects in $small $large; do
	launch crowd env DOTNET_gcServer=0 "${dotnet[8]}" "$hoarder" crowd "$objects"
	line_from crowd >/dev/null
	pid=${service_pid[crowd]}
		"$longpole" memory "$pid" --holders --max-pause 1m --duration 2s --save "$work/crowd-$objects.nettrace" --json \
		>"$work/answer" 2>"$work/stated"
	echo "$objects objects: the pause was stated as $(grep -oP 'service for \Kabout [^,]+' "$work/stated")," \
		"and was $(calculate %.2f "$(grep -oP '"heap_graph":.*?"pause_ns":\K\d+' "$work/answer") / 1e9") s"

	"${gcdump[@]}" collect --process-id "$pid" --output "$work/crowd-$objects.gcdump" &>/dev/null
	kill "$pid"
done

read -r small_cpu _ large_cpu large_rss < <(
	measure_in_turns 5 "$longpole" memory "$work/crowd-$small.gcdump" -- "$longpole" memory "$work/crowd-$large.gcdump"
)
read -r walk_cpu walk_rss < <(measure 3 "$longpole" memory "$work/crowd-$large.nettrace")
read -r peer_cpu peer_rss < <(measure 3 "${gcdump[@]}" report "$work/crowd-$large.gcdump")
objects=$("$longpole" memory --json "$work/crowd-$large.gcdump" | grep -oP '"heap_graph":\{"objects":\K\d+')

printf '%-44s %8s %8s\n' "$objects objects" 'CPU s' 'peak MB' 'longpole, from a .gcdump' "$large_cpu" "$large_rss" \
	"longpole, from the runtime's events" "$walk_cpu" "$walk_rss" 'dotnet-gcdump report, which only sums types' "$peer_cpu" "$peer_rss"

target "the graph is whole" "$objects >= $large"
target "it takes under 10 s" "$large_cpu < 10 && $walk_cpu < 10"
target "it takes under 512 MB" "$large_rss < 512 && $walk_rss < 512"
target "ten times the objects cost about ten times as much ($(calculate %.1f "$large_cpu / $small_cpu"))" "$large_cpu < 13 * $small_cpu"
exit "$missed"
