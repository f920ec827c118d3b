#!/usr/bin/env bash
# Records shop.trace again: four seconds of the shop under load, with CPU samples.
set -euo pipefail
# shellcheck source=scripts/go-env.sh
source "$(dirname "$0")/../../scripts/go-env.sh"

go=$(scripts/toolchain.sh go-1.26)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# -trimpath keeps this machine's folders out of the recording's stacks.
"$go" build -trimpath -o "$scratch/shop" ./examples/shop
read -r url < <("$scratch/shop" -port 0 -load 7s)
sleep 1

# A trace holds CPU samples only while the CPU profiler runs.
curl --fail --silent --show-error --output /dev/null "$url/debug/pprof/profile?seconds=5" &
sleep 0.3
curl --fail --silent --show-error --output "$scratch/shop.trace" "$url/debug/pprof/trace?seconds=4"
wait $!
mv "$scratch/shop.trace" examples/shop/shop.trace
wc -c examples/shop/shop.trace
