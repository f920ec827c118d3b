#!/usr/bin/env bash
# Prints the path of a program that the tests or linters need: from PATH if the version
# matches, else from the tools folder, installed from conda-forge on first use.
set -euo pipefail

name=${1:-}
tools=${LONGPOLE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/longpole-dev/tools}

# These are each a .dll from NuGet, for dotnet-8 to run.
if [[ $name == dotnet-trace || $name == dotnet-gcdump ]]; then
	find_dll() { find "$tools/$name" -name "$name.dll" 2>/dev/null | grep -m 1 .; }
	find_dll && exit
	DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false \
		"$("$0" dotnet-8)" tool install "$name" --tool-path "$tools/$name" >&2
	find_dll
	exit
fi

# These come from NuGet too, since conda-forge lacks some of them.
declare -A runtime_packs=([dotnet-6]=6.0.36 [dotnet-7]=7.0.20 [dotnet-9]=9.0.23 [dotnet-11]=11.0.0)
if [[ -n $name && -v runtime_packs[$name] ]]; then
	[[ -x $tools/$name/dotnet ]] || "$(dirname "$0")/dotnet-runtime-pack.sh" "${runtime_packs[$name]}" "$tools/$name" >&2
	echo "$tools/$name/dotnet"
	exit
fi

folder=bin ask=version
case $name in
# From 22 on it skips system headers, which makes it five times as fast. Its own headers come with clang.
clang-tidy) program=clang-tidy package='clang-tools=22 clang-22' ask=--version version='*version 22.*' ;;
# It has libFuzzer and the sanitizers.
clang) name=clang-tidy program=clang++-22 package='clang-tools=22 clang-22' ask=--version version='*version 22.*' ;;
go-1.21 | go-1.22 | go-1.26) program=go package=go-nocgo=${name#go-} version="go version go${name#go-}[. ]*" ;;
caddy) program=caddy package=caddy version='v2.*' ;;
traefik) program=traefik package=traefik version='Version:*3.*' ;;
# etcd and kubectl come beside it.
kubernetes) program=kube-apiserver package='kubernetes-server=1.34 kubernetes-client=1.34 etcd' ask=--version version='Kubernetes v1.34*' ;;
dotnet-8) program=dotnet folder=lib/dotnet package='dotnet-sdk=8 dotnet-aspnetcore=8' ask=--list-sdks version='8.*' ;;
dotnet-10) program=dotnet folder=lib/dotnet package=dotnet-aspnetcore=10 ask=--list-runtimes version='Microsoft.AspNetCore.App 10.*' ;;
powershell) program=pwsh package=powershell ask=--version version='PowerShell 7.*' ;;
*)
	echo "usage: $0 clang|clang-tidy|go-1.21|go-1.22|go-1.26|caddy|traefik|kubernetes|dotnet-{6..11}|dotnet-trace|dotnet-gcdump|powershell" >&2
	exit 2
	;;
esac

has_version() {
	# shellcheck disable=SC2053 # the version is a pattern
	[[ -x $1 && $(GOTOOLCHAIN=local POWERSHELL_TELEMETRY_OPTOUT=1 "$1" "$ask" 2>/dev/null) == $version ]]
}

if on_path=$(command -v "$program") && has_version "$on_path"; then
	echo "$on_path"
	exit
fi

prefix=$tools/$name
installed=$prefix/$folder/$program
if ! has_version "$installed"; then
	if ! command -v micromamba >/dev/null; then
		echo "$name is not on PATH or in $prefix, and there is no micromamba to install it with" >&2
		exit 1
	fi
	echo "Installing $package from conda-forge into $prefix" >&2
	read -ra packages <<<"$package"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2
	if ! has_version "$installed"; then
		echo "$package was installed, but $installed is not $name" >&2
		exit 1
	fi
fi
echo "$installed"
