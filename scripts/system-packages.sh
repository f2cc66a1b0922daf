#!/bin/sh
# Installs the Debian packages that are missing when run as root. Otherwise it prints the line that would.
# --for-tests, --for-lint, --for-clients and --for-editors add what the test suite, the checks of the C, the VS Code
# extension and real editors need.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

missing=
"${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || missing="$missing python3 python3-venv"
has "${CC:-cc}" || missing="$missing gcc libc6-dev"
has pkg-config || missing="$missing pkg-config"
pkg-config --exists check 2>/dev/null || missing="$missing check"
if [ "${1:-}" = --for-tests ]; then
    has clang && [ -n "$(find "$(clang -print-resource-dir)/" -name 'libclang_rt.asan*' 2>/dev/null)" ] ||
        missing="$missing clang libclang-rt-dev"
    has "llvm-cov-$(clang -dumpversion 2>/dev/null | cut -d. -f1)" || has llvm-cov || missing="$missing llvm"
    has cmake || missing="$missing cmake"
    has meson || missing="$missing meson"
    has bear || missing="$missing bear"
    has autoconf && has automake || missing="$missing autoconf automake"
    has git || missing="$missing git"
    has clang-format || missing="$missing clang-format"
    has valgrind || missing="$missing valgrind"
    pkg-config --exists cmocka 2>/dev/null || missing="$missing libcmocka-dev"
    pkg-config --exists gtest 2>/dev/null && has g++ || missing="$missing libgtest-dev g++"
    has ruby || missing="$missing ruby"
    has avr-gcc || missing="$missing gcc-avr"
    [ -e /usr/lib/avr/include/avr/io.h ] || missing="$missing avr-libc"
    has simavr || missing="$missing simavr"
    has aarch64-linux-gnu-gcc || missing="$missing gcc-aarch64-linux-gnu"
    has qemu-aarch64 || missing="$missing qemu-user"
    has musl-gcc || missing="$missing musl-tools"
    [ -e /usr/aarch64-linux-gnu/include/stdio.h ] || missing="$missing libc6-dev-arm64-cross"
elif [ "${1:-}" = --for-lint ]; then
    for tool in clang clang-format clang-tidy; do
        has $tool || missing="$missing $tool"
    done
elif [ "${1:-}" = --for-clients ]; then
    has npm || missing="$missing nodejs npm"
elif [ "${1:-}" = --for-editors ]; then
    has chromium || missing="$missing chromium"
    has clangd || missing="$missing clangd"
fi
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ] || ! has apt-get; then
    echo "Some packages are missing. On Debian or Ubuntu, run:" >&2
    echo "    sudo apt-get install$missing" >&2
    exit 1
fi
apt-get -qq update
# shellcheck disable=SC2086
DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install $missing
