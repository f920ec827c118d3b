#!/usr/bin/env bash
# Puts together a .NET and ASP.NET Core runtime from Microsoft's runtime packs on NuGet.
#
#   scripts/dotnet-runtime-pack.sh VERSION FOLDER
set -euo pipefail

version=${1:?usage: $0 VERSION FOLDER}
folder=${2:?usage: $0 VERSION FOLDER}
dotnet=$("$(dirname "$0")/toolchain.sh" dotnet-8)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cat >"$scratch/packs.csproj" <<PROJECT
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net8.0</TargetFramework><NuGetAudit>false</NuGetAudit></PropertyGroup>
  <ItemGroup>
    <PackageDownload Include="Microsoft.NETCore.App.Runtime.linux-x64;Microsoft.AspNetCore.App.Runtime.linux-x64" Version="[$version]" />
  </ItemGroup>
</Project>
PROJECT
DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 \
	"$dotnet" restore "$scratch/packs.csproj" --packages "$scratch/packs" --disable-build-servers

for framework in Microsoft.NETCore.App Microsoft.AspNetCore.App; do
	mkdir -p "$folder/shared/$framework/$version"
	find "$scratch/packs/${framework,,}.runtime.linux-x64/$version/runtimes" -type f -exec cp -t "$folder/shared/$framework/$version" {} +
done
mkdir -p "$folder/host/fxr/$version"
mv "$folder/shared/Microsoft.NETCore.App/$version/libhostfxr.so" "$folder/host/fxr/$version"
# The packs have no launcher, and any version's will do.
cp "$(realpath "$dotnet")" "$folder/dotnet"
