#!/usr/bin/env bash
# Holds the arm64 packages in build/package against the x86-64 ones: the same files, and under qemu-user the same
# answers from every command that reads files.
#
#   scripts/arm64-tests.sh [SOURCE...]   by default, our own recordings and those in LONGPOLE_CORPUS
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
	echo "FAIL: $1" >&2
	exit 1
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for pair in x86_64:amd64 aarch64:arm64; do
	machine=${pair%:*} architecture=${pair#*:}
	tarball=(build/package/*-"$machine".tar.gz) deb=(build/package/*_"$architecture".deb)
	[[ -f ${tarball[0]} && -f ${deb[0]} ]] || fail "there are no $architecture packages. Run make package on x86-64"
	[[ $(dpkg-deb --field "${deb[0]}" Architecture) == "$architecture" ]] || fail "${deb[0]} is not for $architecture"
	mkdir -p "$scratch/$architecture/tar"
	tar --extract --file "${tarball[0]}" --strip-components 1 --directory "$scratch/$architecture/tar"
	dpkg-deb --extract "${deb[0]}" "$scratch/$architecture/deb"
	mv "$scratch/$architecture/tar/longpole" "$scratch/longpole-$architecture"
	cmp "$scratch/longpole-$architecture" "$scratch/$architecture/deb/usr/bin/longpole"
	rm "$scratch/$architecture/deb/usr/bin/longpole"
	# One kind's libraries may have had an update that the other's have not.
	find "$scratch/$architecture" -name VERSIONS -exec sed -i 's/ .*//' {} +
done
diff --recursive --brief "$scratch/amd64" "$scratch/arm64" || fail "the packages differ in more than the binary"
echo "ok: the same docs, man page, completions and licences"

scripts/install-deps.sh emulation
printf '#!/bin/sh\nexec qemu-aarch64 %s "$@"\n' "$scratch/longpole-arm64" >"$scratch/emulated"
chmod +x "$scratch/emulated"
"$scratch/emulated" --version >/dev/null || fail "qemu cannot run the arm64 binary"

# Following calls takes several sources, and leans the most on the maths library.
for caller in tests/recordings/downstream/*.0.*; do
	arguments=(latency --json "$caller")
	for callee in "${caller%%.*}".[1-9].*; do arguments+=(--downstream "$callee"); done
	"$scratch/longpole-amd64" "${arguments[@]}" >"$scratch/expected"
	"$scratch/emulated" "${arguments[@]}" | cmp - "$scratch/expected" || fail "the answers differ: ${arguments[*]}"
done
echo "ok: the same calls are followed"

sources=("$@")
if (($# == 0)); then
	folders=(examples tests/page tests/recordings tests/stored)
	if [[ -d ${LONGPOLE_CORPUS:-} ]]; then
		folders+=("$LONGPOLE_CORPUS"/{go,dotnet,pprof})
	else
		echo "SKIP: the corpus, since LONGPOLE_CORPUS names no folder"
	fi
	while read -r file; do
		if "$scratch/longpole-amd64" info "$file" &>/dev/null || [[ $file == *.gcdump* ]]; then sources+=("$file"); fi
	done < <(find "${folders[@]}" -type f | sort)
fi
scripts/compare-answers.sh "$scratch/longpole-amd64" "$scratch/emulated" "${sources[@]}"
