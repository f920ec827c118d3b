#!/usr/bin/env bash
# What a watch costs a service that allocates 400 MB/s. Two copies run side by side, one of them
# watched, and swap roles each round; so noise from the machine, and any difference between the
# copies, cancel. The attach, which happens once, is left out.
set -euo pipefail
# shellcheck source=bench/lib/dotnet.sh
source "$(dirname "$0")/lib/dotnet.sh"

pairs=8 seconds=5

# round WATCHED OTHER MODE prints each one's CPU time for 400 MB, which is a second's worth.
round() {
	local before watch
	"$longpole" watch "${service_pid[$1]}" --allocations "$3" &>/dev/null &
	watch=$!
	sleep 1
	before="$(service_stats "$1") $(service_stats "$2")"
	sleep "$seconds"
	echo "$before $(service_stats "$1") $(service_stats "$2")" |
		awk '{ printf "%f %f ", ($5 - $1) / ($6 - $2) * 4e8, ($7 - $3) / ($8 - $4) * 4e8 }'
	kill "$watch"
	wait "$watch"
}

# overhead MODE prints, in percent of a core: the service's own use, the mean cost, and half its 95% interval.
overhead() {
	for ((pair = 0; pair < pairs; pair++)); do
		round first second "$1"
		round second first "$1"
		echo
	done | awk '
		{ cost = 50 * ($1 - $2 + $3 - $4); sum += cost; squares += cost * cost; own += 50 * ($2 + $4) }
		END {
			student_t = 2.365 # for 8 pairs
			printf "%.1f %.2f %.2f\n", own / NR, sum / NR, student_t * sqrt((squares - sum * sum / NR) / (NR - 1) / NR)
		}'
}

for version in 8 10; do
	start_service first "$version" mix 400
	start_service second "$version" mix 400
	sleep 2
	for mode in off auto; do
		read -r own cost margin < <(overhead "$mode")
		echo ".NET $version, --allocations $mode: $cost ± $margin % of a core, on top of the service's $own %"
		if [[ $mode == off ]]; then
			cost_off=$cost margin_off=$margin
			target "the whole interval is under 2% of a core" "$cost + $margin < 2"
		else
			added=$(calculate %.2f "$cost - $cost_off") added_margin=$(calculate %.2f "sqrt($margin ^ 2 + $margin_off ^ 2)")
			target "sampling is not shown to add over 1% of a core ($added ± $added_margin)" "$added - $added_margin < 1"
		fi
	done
	stop_service first
	stop_service second
done
exit "$missed"
