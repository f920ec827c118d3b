# shellcheck shell=bash
# Sourced by the scripts that run Go. Moves to the repository's root and keeps Go
# offline: the Go code here uses only the standard library and Debian's packages.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
unset GOROOT
export GOTOOLCHAIN=local CGO_ENABLED=0 GOPROXY=off GOWORK=off GOFLAGS=-buildvcs=false

# Go reads its telemetry mode from a file in the config folder and from nowhere
# else. A folder of our own turns it off without changing the user's setting.
export XDG_CONFIG_HOME=$PWD/build/go-config
mkdir -p "$XDG_CONFIG_HOME/go/telemetry"
echo off >"$XDG_CONFIG_HOME/go/telemetry/mode"

# Prints the newest Go there is, for work that needs no particular version.
any_go() {
	scripts/toolchain.sh go-1.26 || scripts/toolchain.sh go-1.22 || command -v go
}

# Ends the script for want of a tool. That is a failure only in CI, where nobody
# would see a skip.
skip_without() {
	local tool=$1 skipped=$2
	if [[ ${CI:-} == true ]]; then
		echo "FAIL: $skipped: $tool is missing, and CI may not skip" >&2
		exit 1
	fi
	echo "SKIP: $skipped: $tool is missing" >&2
	exit 0
}
