#!/usr/bin/env bash
# Runs a Go command where this repository is "longpole" and Debian's Go libraries can be
# imported, as the files with the build tag "debian" need:
#
#   scripts/with-debian-gopath.sh go build longpole/tests/workloads/go/planted
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# Outside the repository, where the link would be a loop. Its name is fixed, for Go's build cache.
gopath=${XDG_CACHE_HOME:-$HOME/.cache}/longpole-dev/gopath/$(cksum <<<"$root" | cut -d ' ' -f 1)
mkdir -p "$gopath/src"
[[ -L $gopath/src/longpole ]] || ln -sfn "$root" "$gopath/src/longpole"
GO111MODULE=off GOPATH=$gopath:/usr/share/gocode GOFLAGS="${GOFLAGS:-} -tags=debian" exec "$@"
