#!/usr/bin/env bash
# Make sure that a Docker engine answers. One that already runs is never touched.
set -euo pipefail
PATH="$PATH:/usr/sbin:/sbin"

answers() { timeout 10 "${PYTHON:-python3}" -c 'import docker; docker.from_env().ping()' 2>/dev/null; }
stop() { printf '%s\n' "$@" >&2; exit 3; }

# macOS has no `timeout`.
command -v timeout >/dev/null || timeout() { shift; "$@"; }
answers && exit 0

[ -z "${DOCKER_HOST:-}" ] ||
  stop "No Docker engine answers at DOCKER_HOST=$DOCKER_HOST. Start that engine, or unset the variable."
if [ -S /var/run/docker.sock ] && [ ! -w /var/run/docker.sock ]; then
  stop "You may not use /var/run/docker.sock. Run: sudo usermod -aG docker $(id -un)" "Then log in again."
fi
if [ -r /var/run/docker.pid ] && [ "$(cat "/proc/$(cat /var/run/docker.pid)/comm" 2>/dev/null)" = dockerd ]; then
  stop "dockerd is running but does not answer. Wait for it, or restart it, then run this again."
fi
grep -qsE '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release ||
  stop "No Docker engine answers. Install and start Docker Engine (Linux) or Docker Desktop, then run this again."

echo "No Docker engine answers. Set-up will install the distribution's (docker.io) if needed, and start it."
as_root=()
if [ "$(id -u)" != 0 ]; then
  read -r -p "Do that with sudo, and add you to the group 'docker'? [y/N] " reply || reply=n
  [[ "$reply" = [yY]* ]] || stop "Nothing was changed. To do it yourself: sudo apt-get install docker.io"
  as_root=(sudo)
fi

if ! command -v dockerd >/dev/null; then
  "${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated; trying with the rest."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq docker.io >/dev/null
fi

if [ -d /run/systemd/system ]; then
  "${as_root[@]}" systemctl start docker
elif [ "$(id -u)" != 0 ]; then
  sudo service docker start
elif ! answers; then
  # Root with no init system is a container or a CI box, whose networking is not ours to change.
  setsid -f dockerd --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false --bridge=none \
    </dev/null >/var/log/dockerd.log 2>&1
fi

if [ "$(id -u)" != 0 ] && ! id -nG | grep -qw docker; then
  sudo usermod -aG docker "$(id -un)"
  stop "Docker is running. Run 'newgrp docker' (or log in again) so that your new group counts, then run this again."
fi
for _ in $(seq 60); do
  answers && exit 0
  sleep 1
done
stop "The Docker engine did not start. See /var/log/dockerd.log or 'journalctl -u docker'."
