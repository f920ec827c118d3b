#!/bin/sh
# Snapshots stay in /var/lib/longpole.
set -e
if [ "$1" = remove ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
	systemctl disable --now longpole.service || true
fi
