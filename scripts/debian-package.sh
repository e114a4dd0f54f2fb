#!/usr/bin/env bash
# Install one of the distribution's packages: as root directly, else after asking.
set -euo pipefail
stop() { echo "$1" >&2; exit 3; }

command -v apt-get >/dev/null || stop "$1 is needed. Install it, then run this again."
as_root=()
if [ "$(id -u)" != 0 ]; then
  read -r -p "The package $1 is needed. Install it with sudo? [y/N] " reply || reply=n
  [[ "$reply" = [yY]* ]] || stop "Nothing was changed. To do it yourself: sudo apt-get install $1"
  as_root=(sudo)
fi
echo "Installing the package $1."
"${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated; trying with the rest."
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1" >/dev/null
