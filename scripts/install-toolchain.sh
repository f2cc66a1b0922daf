#!/bin/sh
# Installs current compilers, a newer glibc, Check and the newest Python from conda-forge into DIR. With DIR/wrappers
# first on PATH, `cc`, `gcc`, `clang`, `gcov` and `pkg-config` are theirs. The Python is DIR/bin/python.
set -eu

if [ $# != 1 ] || [ -z "$1" ]; then
    echo "Usage: $0 DIR" >&2
    exit 2
fi
if [ "$(uname -m)" != x86_64 ]; then
    echo "These compilers are set up for x86-64 only." >&2
    exit 1
fi
packages="gcc_impl_linux-64=15 sysroot_linux-64=2.39 clang=23 compiler-rt=23 check=0.15 python=3.15"
mkdir -p "$(dirname "$1")"
folder=$(cd "$(dirname "$1")" && pwd -P)/$(basename "$1")

if [ "$(cat "$folder/packages" 2>/dev/null)" != "$packages" ]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "Install micromamba, mamba or conda, which fetch the compilers from conda-forge." >&2
        exit 1
    }
    # Not quietly, since micromamba would then keep the reason for a failure to itself.
    # shellcheck disable=SC2086
    output=$("$installer" create --yes --prefix "$folder" --override-channels --channel conda-forge $packages 2>&1) || {
        echo "$output" >&2
        exit 1
    }
    echo "$packages" >"$folder/packages"
fi

# wrap NAME COMMAND
wrap() {
    printf '#!/bin/sh\n%s "$@"\n' "$2" >"$folder/wrappers/$1.new"
    chmod +x "$folder/wrappers/$1.new"
    mv "$folder/wrappers/$1.new" "$folder/wrappers/$1"
}

# A program that is linked against the newer glibc has to run with it too, and so do the libraries that it loads.
triple=x86_64-conda-linux-gnu
glibc=$folder/$triple/sysroot/lib64
linking="'-Wl,--dynamic-linker=$glibc/ld-linux-x86-64.so.2,-rpath,$glibc,--disable-new-dtags'"

mkdir -p "$folder/wrappers"
wrap cc "exec '$folder/bin/$triple-gcc' $linking"
wrap gcc "exec '$folder/bin/$triple-gcc' $linking"
wrap clang "exec '$folder/bin/clang' --start-no-unused-arguments $linking --end-no-unused-arguments"
wrap gcov "exec '$folder/bin/$triple-gcov'"
wrap pkg-config "PKG_CONFIG_LIBDIR='$folder/lib/pkgconfig' exec '$(command -pv pkg-config)'"
