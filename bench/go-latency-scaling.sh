#!/usr/bin/env bash
# `longpole latency` on a 1 GB trace beside a 100 MB one of the same service: time
# should follow the file's length, and memory should not.
set -euo pipefail
# shellcheck source=bench/lib/go-traces.sh
source "$(dirname "$0")/lib/go-traces.sh"

small=$(busy_trace 100)
large=$(busy_trace 1000)
endless=$(busy_trace 1000 -endless-task)

figures="$(measure 5 "$longpole" latency "$small")"
figures+=" $(measure 3 "$longpole" latency "$large")"
figures+=" $(measure 1 "$longpole" latency "$endless")"
figures+=" $(measure 3 "$longpole" events --until 1ms "$large")"
read -r small_cpu small_rss large_cpu large_rss endless_cpu endless_rss listing_cpu _ <<<"$figures"

row() { printf '%-32s %6s  %8s %8s\n' "$@"; }
row trace MB 'CPU s' 'peak MB'
row "$(basename "$small")" "$(megabytes "$small")" "$small_cpu" "$small_rss"
row "$(basename "$large")" "$(megabytes "$large")" "$large_cpu" "$large_rss"
row "$(basename "$endless")" "$(megabytes "$endless")" "$endless_cpu" "$endless_rss"

growth=$(calculate %.1f "$large_cpu / $small_cpu")
target "ten times the trace takes about ten times the CPU, at most 12.5 ($growth)" "$growth <= 12.5"
target "the 1 GB trace needs under 256 MB ($large_rss)" "$large_rss < 256"
target "so does one with a task that never ends ($endless_rss)" "$endless_rss < 256"
target "listing its first millisecond takes under a tenth of that CPU ($listing_cpu s)" "$listing_cpu < $large_cpu / 10"
exit "$missed"
