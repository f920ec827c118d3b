#!/usr/bin/env bash
# Records gallery.nettrace.zst again, for `make demo`. Needs build/longpole and zstd.
set -euo pipefail
cd "$(dirname "$0")/../.."

# A trace holds the path of every loaded file, so the runtime and the program run from a neutral folder.
stage=$(mktemp -d /tmp/gallery.XXXX)
trap 'kill "${gallery:-}" 2>/dev/null; rm -rf "$stage"' EXIT
cp -r "$(dirname "$(scripts/dotnet-build.sh examples/gallery)")" "$stage/app"
runtime=$(dirname "$(realpath "$(scripts/toolchain.sh dotnet-10)")")
cp -r "$runtime"/{dotnet,host,shared} "$stage"

DOTNET_gcServer=0 "$stage/dotnet" "$stage/app/gallery.dll" --urls http://127.0.0.1:0 &
gallery=$!
sleep 5
build/longpole memory "$gallery" --leaks --duration 15s --save "$stage/gallery.nettrace"
zstd -19 --quiet --force "$stage/gallery.nettrace" -o examples/gallery/gallery.nettrace.zst
chmod 644 examples/gallery/gallery.nettrace.zst
