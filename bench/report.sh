#!/usr/bin/env bash
# `longpole report` beside `longpole latency` on a 1 GB trace, and how soon Chromium draws the page.
set -euo pipefail
# shellcheck source=bench/lib/go-traces.sh
source "$(dirname "$0")/lib/go-traces.sh"

trace=$(busy_trace 1000)
page=$work/report.html

read -r latency_cpu latency_rss cpu rss < <(measure_in_turns 5 "$longpole" latency "$trace" -- "$longpole" report "$trace" -o "$page")
size=$(megabytes "$page")
ratio=$(calculate %.2f "$cpu / $latency_cpu")

row() { printf '%-8s %8s %8s %8s\n' "$@"; }
echo "$(basename "$trace"), $(megabytes "$trace") MB"
row command 'CPU s' 'peak MB' 'page MB'
row latency "$latency_cpu" "$latency_rss" ''
row report "$cpu" "$rss" "$size"

target "the page is under 10 MB ($size)" "$size < 10"
target "it is made in under 256 MB ($rss)" "$rss < 256"
target "it takes at most 1.5 times the CPU of latency ($ratio)" "$ratio <= 1.5"

if command -v npm >/dev/null && command -v "${LONGPOLE_CHROMIUM:-chromium}" >/dev/null; then
	scripts/node-tools.sh
	says_so=1
	drawn=$(node bench/first-draw.js "$page" "Left out") || says_so=0
	echo "first draw: $drawn ms"
	target "the page says what it left out" "$says_so"
else
	(skip_without "Node.js or Chromium" "the time to first draw")
fi
exit "$missed"
