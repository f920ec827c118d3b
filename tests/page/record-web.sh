#!/usr/bin/env bash
# Records web.nettrace.zst again: the test service's fan-out with one straggler. Needs build/longpole and zstd.
#
#   record-web.sh [CASE FILE]  records another of its cases, such as semaphore.nettrace.zst
set -euo pipefail
cd "$(dirname "$0")/../.."

# A trace holds the path of every loaded file, so the runtime and the program run from a neutral folder.
stage=$(mktemp -d /tmp/web.XXXX)
trap 'kill "${load:-}" "${web:-}" 2>/dev/null; rm -rf "$stage"' EXIT
cp -r "$(dirname "$(scripts/dotnet-build.sh tests/workloads/dotnet/web)")" "$stage/app"
cp -r "$(dirname "$(realpath "$(scripts/toolchain.sh dotnet-8)")")"/{dotnet,host,shared} "$stage"

coproc service { DOTNET_gcServer=0 exec "$stage/dotnet" "$stage/app/web.dll" "${1:-straggler}" planted; }
# shellcheck disable=SC2154 # coproc sets it
web=$service_PID
read -r -u "${service[0]}" greeting
curl --silent --parallel --parallel-max 2 "$(cut -d '"' -f 4 <<<"$greeting")/orders/[1-3000]" >/dev/null 2>&1 &
load=$!
sleep 3
build/longpole latency "$web" --duration 2s --max-overhead 100% --save "$stage/web.nettrace"
zstd -19 --quiet --force "$stage/web.nettrace" -o "${2:-tests/page/web.nettrace.zst}"
chmod 644 "${2:-tests/page/web.nettrace.zst}"
