#!/bin/sh
# Makes DIR/bin/nvim a Neovim of 0.11 or later: the one on PATH if it is new enough, or else conda-forge's.
set -eu

if [ $# != 1 ] || [ -z "$1" ]; then
    echo "Usage: $0 DIR" >&2
    exit 2
fi
mkdir -p "$1/bin"
folder=$(cd "$1" && pwd)
nvim=$folder/bin/nvim

new_enough() { "$1" --version 2>/dev/null | grep -Eq '^NVIM v(0\.(1[1-9]|[2-9][0-9])|[1-9][0-9]*\.[0-9]+)\.'; }

new_enough "$nvim" && exit 0
rm -f "$nvim"

if found=$(command -v nvim) && new_enough "$found"; then
    ln -s "$(cd "$(dirname "$found")" && pwd)/nvim" "$nvim"
    exit 0
fi

for installer in micromamba mamba conda; do
    command -v "$installer" >/dev/null 2>&1 || continue
    prefix=$folder/conda-nvim
    rm -rf "$prefix"
    if "$installer" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge 'nvim>=0.11' &&
        new_enough "$prefix/bin/nvim"; then
        ln -s ../conda-nvim/bin/nvim "$nvim"
        exit 0
    fi
    echo "$installer could not install nvim from conda-forge." >&2
done

echo "Neovim 0.11 or later is needed. Put one on PATH, or install micromamba, mamba or conda, and run this again." >&2
exit 1
