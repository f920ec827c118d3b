#!/usr/bin/env bash
# The throughput that a saturated ASP.NET Core service keeps under `longpole latency` with its defaults. Each
# traced run is compared with the untraced ones on either side of it.
set -euo pipefail
# shellcheck source=bench/lib/aspnet.sh
source "$(dirname "$0")/lib/aspnet.sh"

rounds=${LONGPOLE_ROUNDS:-3}
row() { printf '%-5s %11s %11s %6s %10s %8s\n' "$@"; }

row .NET untraced/s traced/s kept estimated ranked
for version in 8 10; do
	start_web "$version"
	saturate 8 >/dev/null
	before=$(saturate 4)
	kept=()
	for ((round = 0; round < rounds; round++)); do
		"$longpole" latency "$web_pid" --json --save "$work/overhead.nettrace" >"$work/overhead.json" 2>/dev/null &
		capture=$!
		# The probe before the ten seconds, and the list of methods after them, count too.
		traced=$(saturate 11)
		wait "$capture"
		after=$(saturate 4)
		kept+=("$(calculate %.1f "200 * $traced / ($before + $after)")")
		overhead=$(grep -oP '"overhead":\K[^,]*' "$work/overhead.json")
		row "$version" "$(calculate %.0f "($before + $after) / 2")" "$(calculate %.0f "$traced")" "${kept[-1]}%" \
			"$(calculate %.1f "100 - 100 * $overhead")%" "$(grep -m 1 -oP '"requests":\K\d+' "$work/overhead.json")"
		before=$after
	done
	stop_web
	median=$(printf '%s\n' "${kept[@]}" | sort -n | sed -n "$(((rounds + 1) / 2))p")
	target ".NET $version keeps at least 90% of its throughput ($median%)" "$median >= 90"
done
exit "$missed"
