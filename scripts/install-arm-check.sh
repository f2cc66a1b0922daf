#!/bin/sh
# Unpacks Debian's Check for aarch64 into DIR, so that the runtime's unit tests can be built for that processor.
# It needs no root, and changes nothing in the system's own list of packages.
set -eu

if [ $# != 1 ] || [ -z "$1" ]; then
    echo "Usage: $0 DIR" >&2
    exit 2
fi
[ ! -e "$1/usr/lib/aarch64-linux-gnu/libcheck.a" ] || exit 0
mkdir -p "$1"
folder=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial
touch status

apt_for_arm() {
    apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User="$(id -un)" \
        -oDir::State::lists="$scratch/lists" -oDir::State::status="$scratch/status" -oDir::Cache="$scratch" "$@"
}
apt_for_arm update
apt_for_arm download check libsubunit-dev
dpkg-deb --extract libsubunit-dev_*.deb "$folder"
dpkg-deb --extract check_*.deb "$folder"
