#!/usr/bin/env bash
# Makes the two files that the unit tests read, so that those need no .NET.
set -euo pipefail
cd "$(dirname "$0")"

dotnet=$(../../../../scripts/toolchain.sh dotnet-8)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
for kind in portable embedded; do
	"$dotnet" build --configuration Release --output "$scratch/$kind" --disable-build-servers --no-incremental \
		"-p:DebugType=$kind" -p:EnableSourceControlManagerQueries=false
done
install -m 644 "$scratch/portable/sample.pdb" "$scratch/embedded/sample.dll" .
