#!/usr/bin/env bash
# Makes a folder of what users store with this version, for later versions to open. Needs build/longpole and zstd.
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
"$(scripts/toolchain.sh go-1.26)" build -trimpath -o "$stage/shop" ./examples/shop
cp -r "$(dirname "$(scripts/dotnet-build.sh examples/gallery)")" "$stage/app"
cp -r "$(dirname "$(realpath "$(scripts/toolchain.sh dotnet-10)")")"/{dotnet,host,shared} build/longpole "$stage"
cd "$stage"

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
unshare --map-root-user --uts sh -c 'hostname shop-1 && exec ./longpole record --config longpole.toml --duration 9s'

zstd -19 --quiet --rm snapshots/*trace
sed -i "s|$shop|localhost:6060|" longpole.toml
install -m 644 snapshots/* gc.log longpole.toml "$kept"
