#!/usr/bin/env bash
# Makes a folder of what users store with this version, for later versions to open. Needs build/longpole, jq and zstd,
# and root: from a user namespace, longpole would not see the kernel's evidence.
#
#   tests/stored/record.sh VERSION
set -euo pipefail
# shellcheck source=scripts/go-env.sh
source "$(dirname "$0")/../../scripts/go-env.sh"

kept=$PWD/tests/stored/${1:?give the version}
mkdir "$kept" # An earlier version's files are never made again.

# Recordings hold paths and summaries the host's name, so all runs from a neutral folder, on a host called shop-1.
stage=$(mktemp -d /tmp/stored.XXXX)
trap 'kill "${gallery:-}" 2>/dev/null; rm -rf "$stage"' EXIT
"$(scripts/toolchain.sh go-1.26)" build -trimpath -o "$stage" ./examples/shop ./tests/workloads/go/relay ./bench/steady
cp -r "$(dirname "$(scripts/dotnet-build.sh examples/gallery)")" "$stage/app"
cp -r "$(dirname "$(realpath "$(scripts/toolchain.sh dotnet-10)")")"/{dotnet,host,shared} build/longpole "$stage"
cd "$stage"

on_shop_1() { unshare --uts sh -c 'hostname shop-1 && exec "$@"' sh "$@"; }

read -r shop < <(./shop -port 0 -load 16s)
DOTNET_gcServer=0 DOTNET_GCgen0size=1000000 ./dotnet "$stage/app/gallery.dll" --urls http://127.0.0.1:0 >/dev/null &
gallery=$!
sleep 4
./longpole watch "$gallery" --duration 2s --log gc.log >/dev/null

cat >longpole.toml <<CONFIG
out = "snapshots"
max_disk = "1GiB"
listen = "127.0.0.1:0"
on_snapshot = "true"
on_snapshot_timeout = "10s"
keep = "2s"
max_memory = "64MiB"
cooldown = "1m"

[[target]]
name = "shop"
url = "$shop"
slower_than = "1s"
endpoints = { "GET /cart" = "25ms", "GET /events" = "never" }
header = ["X-Team: shop"]
app = ["main."]

[[target]]
name = "gallery"
process = "gallery"
heap_over = "8GiB"
gc_rate_over = "30/m"
detail = "light"
CONFIG
on_shop_1 ./longpole record --config longpole.toml --duration 9s
kill "$gallery"

# start_relay FLAGS... sets url and debug_url. It ends when its input closes.
start_relay() {
	local hello
	read -r hello < <(sleep 20 | ./relay "$@")
	url=$(jq -r .url <<<"$hello") debug_url=$(jq -r .debug_url <<<"$hello")
}
start_relay -planted
tax=$debug_url
start_relay -next "$url/tax"
sleep 18 | ./steady "$url/quote/" 100 &
sleep 1

mkdir saved
./longpole latency "$debug_url" --downstream "$tax" --duration 3s --save saved/slow.trace --json >saved/latency.json
./longpole memory "$tax" --duration 2s --save saved/heap.pprof --json >saved/memory.json
cat >chain.toml <<CONFIG
out = "chain"
keep = "3s"
target = [{ name = "front", url = "$debug_url", downstream = ["tax"], slower_than = "40ms" }, { name = "tax", url = "$tax" }]
CONFIG
on_shop_1 ./longpole record --config chain.toml --duration 8s

zstd -19 --quiet --rm {snapshots,chain,saved}/*trace
sed -i "s|$shop|localhost:6060|" longpole.toml
install -m 644 snapshots/* gc.log longpole.toml "$kept"
for folder in saved chain; do install -D -m 644 -t "$kept/$folder" "$folder"/*; done
