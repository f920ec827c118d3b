#!/usr/bin/env bash
# Installs longpole outside the checkout, in each way that users do, and runs it there.
#
#   scripts/install-tests.sh        the tarball, the .deb and `make install`
#   scripts/install-tests.sh clone  also a fresh clone of the last commit, which compiles everything again
set -euo pipefail
# shellcheck source=scripts/go-env.sh
source "$(dirname "$0")/go-env.sh"

for tool in dpkg-deb man zsh fish; do command -v $tool >/dev/null || skip_without $tool "the install tests"; done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp examples/shop/shop.trace examples/gallery/gallery.nettrace.zst "$scratch"

# expect TEXT COMMAND... runs the command away from the checkout.
expect() {
	local output
	if ! output=$(cd "$scratch" && "${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
		printf 'FAIL: want "%s" from: %s\n%s\n' "$1" "${*:2}" "$output" >&2
		exit 1
	fi
}

# answers WHAT COMMAND...
answers() {
	expect 'main.(*priceList).reload' "${@:2}" latency shop.trace
	expect 'Gallery.History.Remember' "${@:2}" memory --leaks gallery.nettrace.zst
	echo "ok: $1"
}

packages=$(scripts/package.sh)
tarball=$PWD/${packages%$'\n'*} deb=$PWD/${packages#*$'\n'}

mkdir "$scratch/tar" "$scratch/empty"
tar --extract --file "$tarball" --strip-components 1 --directory "$scratch/tar"
cp "$scratch"/{tar/longpole,shop.trace,gallery.nettrace.zst} "$scratch/empty"
answers "the static binary in an empty root" env -i "$(command -v unshare)" --map-root-user --root "$scratch/empty" /longpole
for library in glibc gcc openssl zlib zstd sqlite boost cli11 fmt rapidjson protozero toml utf8proc; do
	expect "$library" cat tar/licences/VERSIONS
done
expect 'Apache License' cat tar/licences/Apache-2.0
cmp CHANGELOG.md "$scratch/tar/CHANGELOG.md"

root=$scratch/deb
mkdir -p "$root/var/lib/dpkg"
dpkg=(env "PATH=$PATH:/usr/sbin:/sbin" dpkg --root "$root" --force-not-root --force-script-chrootless --log /dev/null)
expect 'Setting up longpole' "${dpkg[@]}" --install "$deb"
answers "the .deb" "$root/usr/bin/longpole"
cmp CHANGELOG.md "$root/usr/share/doc/longpole/CHANGELOG.md"
expect '"type":"disconnected"' sh -c "sed 's/localhost:6060/localhost:1/' deb/etc/longpole/longpole.toml >sample.toml &&
	deb/usr/bin/longpole record --config sample.toml --out out --duration 500ms --json || true"

expect '--on-snapshot PROGRAM' env MANWIDTH=200 man --local-file "$root/usr/share/man/man1/longpole.1.gz"
# shellcheck disable=SC2016 # the inner shell expands these
expect 'auto light full' bash -c 'source deb/usr/share/bash-completion/completions/longpole
	COMP_WORDS=(longpole record --detail "") COMP_CWORD=3 && _longpole && echo "${COMPREPLY[*]}"'
expect '--slower-than' fish --no-config -c 'source deb/usr/share/fish/vendor_completions.d/longpole.fish
	complete --do-complete "longpole record --slo"'
expect '*--detail[' zsh -f -c '_arguments() { print -rl -- "$@" }
	words=(longpole record --) CURRENT=3; source deb/usr/share/zsh/vendor-completions/_longpole'
echo "ok: the man page and the completions"

if command -v systemd-analyze >/dev/null; then
	sed "s|/usr/bin/|$root&|" "$root/lib/systemd/system/longpole.service" >"$scratch/longpole.service"
	complaints=$(systemd-analyze verify --man=no "$scratch/longpole.service" 2>&1 | grep longpole || true)
	if [[ -n $complaints ]]; then
		echo "FAIL: $complaints" >&2
		exit 1
	fi
	echo "ok: systemd accepts the unit"
fi
expect 'Removing longpole' "${dpkg[@]}" --remove longpole

make --no-print-directory install PREFIX="$scratch/local" CMAKE_FLAGS= >/dev/null
expect .TH cat local/share/man/man1/longpole.1
answers "make install" "$scratch/local/bin/longpole"

if [[ ${1:-} == clone ]]; then
	git clone --quiet "file://$PWD" "$scratch/clone"
	make --directory "$scratch/clone" install PREFIX="$scratch/cloned" >/dev/null
	rm -rf "$scratch/clone"
	answers "a fresh clone" "$scratch/cloned/bin/longpole"
fi
