#!/usr/bin/env bash
# One recorder with 20 lightly loaded targets, half Go and half .NET, serving metrics that are scraped.
# FLEET_SECONDS (150) is long enough for the rankings to reach their full two minutes.
set -euo pipefail
# shellcheck source=bench/lib/incident.sh
source "$(dirname "$0")/lib/incident.sh"

seconds=${FLEET_SECONDS:-150} targets=20 per_second=20

urls=() addresses=()
for ((index = 0; index < targets; index++)); do
	if ((index % 2 == 0)); then start_incident go; else start_incident dotnet; fi
	urls+=("$service_url") addresses+=("$service_target")
done
for url in "${urls[@]}"; do
	curl --silent --rate $per_second/s "$url?n=[1-$((per_second * (seconds + 120)))]" >/dev/null &
	started+=($!)
done

start_recorder "${addresses[@]:0:targets-1}" --listen 0
until (($(grep -c '"type":"recording"' "$scratch/news") == targets)); do
	kill -0 "$recorder_pid"
	sleep 0.2
done
metrics=http://$(sed -n 's/.*"address":"\([^"]*\)".*/\1/p' "$scratch/news")/metrics

before=$(cpu_seconds "$recorder_pid") began=$SECONDS
while ((SECONDS - began < seconds)); do
	sleep 5
	curl --silent --fail "$metrics" >"$scratch/metrics"
done
kill -USR1 "$recorder_pid"
until (($(grep -c '"type":"snapshot"' "$scratch/news") == targets)); do
	kill -0 "$recorder_pid"
	sleep 0.2
done
cores=$(calculate %.2f "($(cpu_seconds "$recorder_pid") - $before) / ($SECONDS - $began)")
peak=$(peak_megabytes "$recorder_pid")
stop_recorder

ranked=$(awk -v least=$((30 * per_second)) '/^longpole_ranked_requests/ && $NF >= least' "$scratch/metrics" | wc -l)
total() { awk -v name="^longpole_($1)_total" '$0 ~ name { sum += $NF } END { print sum }' "$scratch/metrics"; }
missing=$(total 'gaps|unread_seconds|events_lost')
echo "The joins between Go captures took $(total gap_seconds) s in all."
target "all $targets targets are ranked, with nothing missed ($ranked; $missing)" "$ranked == $targets && $missing == 0"
target "under half a core, with a snapshot of each ($cores)" "$cores < 0.5"
target "under 512 MB ($peak)" "$peak < 512"
exit "$missed"
