#!/usr/bin/env bash
# Installs the system packages that a job needs, if any is missing.
set -euo pipefail

mapfile -t packages <"$(dirname "$0")/../packaging/libraries.txt"
packages+=(g++ cmake ninja-build esbuild)
case ${1:-} in
build) ;;
cross) packages+=(g++-aarch64-linux-gnu) ;;
emulation) packages+=(qemu-user sqlite3) ;;
test)
	packages+=(libgtest-dev libgmock-dev ccache clang-format shellcheck wrk time zstd zip curl netcat-openbsd sqlite3 chromium postgresql prometheus)
	packages+=(man-db zsh fish iproute2)
	packages+=(golang-google-grpc-dev golang-github-gin-gonic-gin-dev golang-github-go-chi-chi-dev golang-github-lib-pq-dev golang-opentelemetry-otel-dev)
	if ! command -v npm >/dev/null; then packages+=(nodejs npm); fi
	;;
*)
	echo "usage: $0 build|cross|emulation|test" >&2
	exit 2
	;;
esac

if ! command -v apt-get >/dev/null; then
	echo "No apt here. If the build fails, install Boost 1.81 or later, with Boost.URL, and the equivalents of: ${packages[*]}" >&2
	exit
fi

missing=()
for package in "${packages[@]}"; do
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
needs_boost=true
if compgen -G '/usr/lib/*/libboost_url.a' >/dev/null; then needs_boost=false; fi
if ((${#missing[@]} == 0)) && ! $needs_boost; then exit; fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then apt=(sudo "${apt[@]}"); fi
"${apt[@]}" update
if $needs_boost; then
	# Debian 12's default Boost is too old; later releases have no 1.81.
	if apt-cache show libboost-url1.81-dev >/dev/null 2>&1; then missing+=(libboost-url1.81-dev); else missing+=(libboost-url-dev); fi
fi
echo "Installing ${missing[*]}" >&2
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
