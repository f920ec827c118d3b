#!/usr/bin/env bash
# Installs the cross compiler, and unpacks this release's arm64 libraries in build/arm64/root. If it cannot, it says
# what is missing, and fails.
#
# The libraries are not installed, since that would add an architecture to the host and upgrade its C library to match.
set -euo pipefail
cd "$(dirname "$0")/.."

missing() {
	echo "No arm64 packages were made: $1" >&2
	exit 1
}

command -v apt-get >/dev/null || missing "they need Debian's cross compiler and libraries, and this host has no apt."
scripts/install-deps.sh cross || missing "the package g++-aarch64-linux-gnu could not be installed."

# Boost's packages have its version in their names.
boost=$(dpkg-query --search /usr/include/boost/version.hpp '/usr/lib/*/libboost_url.a' | cut -d : -f 1 | sort -u) ||
	missing "this host's Boost is not from a package, so its arm64 twin is not known."
mapfile -t libraries < <(cat packaging/libraries.txt - <<<"$boost")
libraries+=(libc6-dev)

root=$PWD/build/arm64/root
if [[ -f $root/unpacked && $(<"$root/unpacked") == "${libraries[*]}" ]]; then exit; fi
rm -rf build/arm64

downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT
chmod 755 "$downloads"
mkdir -p "$downloads/lists/partial" "$root/packages"
if ((EUID == 0)); then chown _apt "$downloads"; fi
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none
	-o "Dir::State::Lists=$downloads/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$downloads")
echo "Downloading for arm64: ${libraries[*]}" >&2
# A source that has no arm64 fails the update, though another may have all that we need.
"${apt[@]}" update || true
(cd "$downloads" && "${apt[@]}" download "${libraries[@]}") ||
	missing "apt's sources lack the arm64 libraries above. Debian's have them; Ubuntu keeps them in its ports archive."

# packaging/licences.sh reads which package each file is from, and which source each package is from.
for package in "$downloads"/*.deb; do
	record=$root/packages/$(dpkg-deb --field "$package" Package)
	dpkg-deb --vextract "$package" "$root" >"$record.files"
	# shellcheck disable=SC2016 # dpkg expands these
	dpkg-deb --show --showformat '${source:Package} ${source:Version}\n' "$package" >"$record.source"
done
echo "${libraries[*]}" >"$root/unpacked"
