#!/bin/sh
# Makes DIR/bin/NAME a program that the editors' tests or linters need, from conda-forge. Each has its own
# environment, DIR/NAME. A program that is already there is kept, so a link to your own copy will do.
set -eu

if [ $# != 2 ] || [ -z "$1" ]; then
    echo "Usage: $0 DIR NAME=VERSION" >&2
    exit 2
fi
mkdir -p "$1/bin"
folder=$(cd "$1" && pwd)
name=${2%%=*}
[ ! -x "$folder/bin/$name" ] || exit 0

for installer in micromamba mamba conda; do
    command -v "$installer" >/dev/null 2>&1 || continue
    rm -rf "${folder:?}/${name:?}"
    if "$installer" create --quiet --yes --prefix "$folder/$name" --override-channels --channel conda-forge "$2"; then
        # Not a link: these programs find their files from their own path, and code-server needs its own Node.js.
        # shellcheck disable=SC2016
        printf '#!/bin/sh\nbin=$(cd "$(dirname "$0")/../%s/bin" && pwd)\nPATH=$bin:$PATH exec "$bin/%s" "$@"\n' \
            "$name" "$name" >"$folder/bin/$name"
        chmod +x "$folder/bin/$name"
        exit 0
    fi
    echo "$installer could not install $2 from conda-forge." >&2
done

echo "$name is needed. Install micromamba, mamba or conda, or link your own copy as $folder/bin/$name." >&2
exit 1
