#!/usr/bin/env bash
# Runs `nix flake check` under real Nix, with nix/standin in the place of nixpkgs, on a Debian machine that cannot
# reach GitHub. Run it as root, with an absolute scratch folder outside the repository. Nix sees tracked files only.
# With --no-build after the folder it only evaluates, and needs no Rust.
set -euo pipefail
work=${1:?usage: nix/check-offline.sh SCRATCH_FOLDER [--no-build]}
only_evaluate=${2:-}
[[ $only_evaluate =~ ^(--no-build)?$ ]] || { echo "unknown option $2; the only one is --no-build" >&2 && exit 1; }
cd "$(dirname "$0")/.."

# Debian 13's Nix is unpacked, not installed.
if [[ ! -x $work/nix/usr/bin/nix ]]; then
  mkdir -p "$work"/{lists/partial,archives/partial,etc}
  : >"$work/status"
  sed '/^$/q; s/^Suites:.*/Suites: trixie/' /etc/apt/sources.list.d/debian.sources >"$work/etc/trixie.sources"
  apt=(apt-get -qqy -o Dir::Etc::sourcelist=/dev/null -o "Dir::Etc::sourceparts=$work/etc"
    -o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work")
  "${apt[@]}" update
  "${apt[@]}" --download-only --no-install-recommends install nix-bin
  for package in "$work"/archives/*.deb; do dpkg-deb -x "$package" "$work/nix"; done
fi
rust=
if [[ ! $only_evaluate ]]; then
  cargo vendor -q --locked "$work/vendor"
  rust="/host/rust=$(rustc --print sysroot) /host/vendor=$work/vendor"
fi

NIX_CONFIG="experimental-features = nix-command flakes
store = $work/root
substituters =
flake-registry =
build-users-group =
build-hook =
sandbox = true
sandbox-fallback = false
sandbox-paths = /bin/sh=/usr/bin/dash /host/usr=/usr /usr/lib /usr/include /usr/share /lib=/usr/lib /lib64=/usr/lib64 \
$rust"
export NIX_CONFIG NIX_CONF_DIR=$work/etc XDG_CACHE_HOME=$work/cache
libraries=$work/nix/usr/lib/x86_64-linux-gnu

nix() {
  unshare -n "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$work/nix/usr/lib" \
    "$work/nix/usr/bin/nix" --offline "$@"
}

standin=(--override-input nixpkgs "path:$PWD/nix/standin" --no-write-lock-file)
# The override bypasses the pin, so only this line reads flake.lock as committed.
nix flake metadata --no-update-lock-file
nix flake check --no-build --all-systems "${standin[@]}"
[[ ! $only_evaluate ]] || exit 0
nix flake check -L "${standin[@]}"
nix build --no-link --print-out-paths .#jev-router .#cursor-agent-jev "${standin[@]}"
