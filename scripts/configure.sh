#!/usr/bin/env bash
# Configures a build folder, unless that is done and no new flags are given.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$1
shift
if [[ -f $folder/build.ninja || -f $folder/Makefile ]] && (($# == 0)); then exit; fi

generator=()
if [[ ! -f $folder/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
if ! cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >/dev/null; then
	echo "A tool or a library is missing. 'make build-deps' installs them on Debian and Ubuntu." >&2
	exit 1
fi
