#!/usr/bin/env bash
# The recorder's own CPU and memory beside a service under wrk, with the latency trigger on and a snapshot
# every half minute. RECORDER_SECONDS (600) is for each of RECORDER_RUNTIMES (go dotnet).
set -euo pipefail
# shellcheck source=bench/lib/incident.sh
source "$(dirname "$0")/lib/incident.sh"

seconds=${RECORDER_SECONDS:-600} period=30 max_megabytes=64

snapshots() { grep -c '"type":"snapshot"' "$scratch/news" || true; }

# Takes one, and prints the megabytes a second of the trace in it.
snapshot_rate() {
	local before path
	before=$(snapshots)
	kill -USR1 "$recorder_pid"
	while (($(snapshots) == before)); do
		kill -0 "$recorder_pid"
		sleep 0.1
	done
	path=$(sed -n 's/.*"path":"\([^"]*\)".*/\1/p' "$scratch/news" | tail -n 1)
	calculate '%f\n' "$(stat -c %s "$path") * 1e3 / $(grep -o '"duration_ns":[0-9]*' "${path%.*}.json" | sed -n '1s/.*://p')"
}

for runtime in ${RECORDER_RUNTIMES:-go dotnet}; do
	start_incident "$runtime"
	start_recorder --detail full --max-memory ${max_megabytes}MB --keep ${period}s --max-disk 200MB
	wrk -t1 -c4 -d$((2 * seconds))s "$service_url" >/dev/null &
	load=$!
	started+=("$load")
	for ((end = SECONDS + seconds; SECONDS < end; )); do
		before=$(cpu_seconds "$recorder_pid")
		sleep $period
		echo "$before $(cpu_seconds "$recorder_pid") $(snapshot_rate)"
	done >"$scratch/periods"
	peak=$(peak_megabytes "$recorder_pid")
	stop_recorder
	kill "$load"
	stop_incident

	read -r share rate < <(awk -v period=$period '{ cpu += $2 - $1; rate += $3 } END {
		printf "%.1f %.1f\n", 100 * cpu / period / rate * 10, rate / NR }' "$scratch/periods")
	target "$runtime: under 10% of a core for each 10 MB/s ($share%, at $rate MB/s)" "$share < 10"
	target "$runtime: within --max-memory ${max_megabytes}MB plus 64 MB for $seconds s ($peak MB)" "$peak <= $max_megabytes + 64"
done
exit "$missed"
