#!/bin/sh
# The unit is never started here, since that would begin tracing a service unasked.
set -e
if [ "$1" = configure ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
	systemctl try-restart longpole.service || true
fi
