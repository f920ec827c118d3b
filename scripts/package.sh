#!/usr/bin/env bash
# Makes the static binary's tarball and the .deb, in build/package.
#
#   scripts/package.sh                       for this host
#   scripts/package.sh arm64 [CMAKE_FLAGS]   for arm64, after those and scripts/prepare-arm64.sh
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

# The linker warns that name lookup may need the C library's plug-ins. Host files and DNS are built in.
build_quietly() {
	local log
	if ! log=$(cmake --build "$1" --parallel "${JOBS:-$(nproc)}" --target "${@:2}" 2>&1); then
		echo "$log" >&2
		exit 1
	fi
}

# The version, the man page and the completions come from programs that this host can run.
build_quietly build longpole_static manuals
version=$(build/longpole_static --version | cut -d ' ' -f 2)

if [[ ${1:-} == arm64 ]]; then
	folder=build/arm64 machine=aarch64 architecture=arm64 libraries=build/arm64/root
	# CMake takes a toolchain file only the first time.
	toolchain=()
	if [[ ! -f $folder/CMakeCache.txt ]]; then toolchain=(--toolchain "$PWD/cmake/arm64.cmake"); fi
	scripts/configure.sh $folder "${toolchain[@]}" "${@:2}"
	build_quietly $folder longpole_static
else
	folder=build machine=$(uname -m) architecture=$(dpkg --print-architecture) libraries=/
fi

name=longpole-$version-linux-$machine
out=build/package
rm -rf "$out"/{root,longpole-*-"$machine"{,.tar.gz},longpole_*_"$architecture".deb}

tree=$out/$name
mkdir -p "$tree"
install -m 755 $folder/longpole_static "$tree/longpole"
cp -r README.md CHANGELOG.md LICENSE docs deploy build/share packaging/longpole.{service,toml} "$tree"
packaging/licences.sh $folder/longpole_static.map $libraries "$tree/licences"
chmod -R u=rwX,go=rX "$tree"
tar --create --gzip --file "$tree.tar.gz" --owner 0 --group 0 --numeric-owner --sort name --directory "$out" "$name"

root=$out/root
docs=$root/usr/share/doc/longpole
mkdir -p "$docs" "$root/DEBIAN"
install -D -m 755 "$tree/longpole" "$root/usr/bin/longpole"
install -D -m 644 "$tree/longpole.service" "$root/lib/systemd/system/longpole.service"
install -D -m 644 "$tree/longpole.toml" "$root/etc/longpole/longpole.toml"
cp -r "$tree/share" "$root/usr"
mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
gzip -9 --no-name "$root/usr/share/man/man1/longpole.1"
cp -r "$tree"/{README.md,CHANGELOG.md,docs,deploy,licences} "$docs"
cp "$tree/LICENSE" "$docs/copyright"

for script in postinst prerm; do install -m 755 "packaging/debian/$script.sh" "$root/DEBIAN/$script"; done
echo /etc/longpole/longpole.toml >"$root/DEBIAN/conffiles"
(cd "$root" && find usr lib -type f -exec md5sum {} + >DEBIAN/md5sums)
cat >"$root/DEBIAN/control" <<CONTROL
Package: longpole
Version: $version
Architecture: $architecture
Maintainer: ${LONGPOLE_MAINTAINER:-The longpole authors <longpole@example.invalid>}
Installed-Size: $(du -sk "$root" | cut -f 1)
Section: devel
Priority: optional
Description: says why a Go or .NET service is slow, and what eats its memory
 longpole reads a runtime's own trace from outside, walks each request's
 critical path, and ranks what slow requests do that typical ones don't.
 Its flight recorder saves the seconds before something goes wrong.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build "$root" "$out" >/dev/null
rm -rf "$root" "$tree"
printf '%s\n' "$tree.tar.gz" "$out/longpole_${version}_$architecture.deb"
