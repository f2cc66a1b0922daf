#!/bin/sh
# Checks Ocelot's own C: its format, that each file compiles alone without a warning, and clang-tidy's rules.
set -eu
cd "$(dirname "$0")/.."

runtime=ocelot_lsp/harness/runtime
launcher=ocelot_lsp/sandbox/launcher

# check FLAGS FILE...
check() {
    flags="-std=gnu11 -Wall -Wextra -Wshadow -Werror $1"
    shift
    for compiler in gcc clang; do
        for file in "$@"; do
            # shellcheck disable=SC2086
            $compiler -c -O2 $flags "$file" -o /dev/null
        done
    done
    # shellcheck disable=SC2086
    printf '%s\n' "$@" | xargs -P 2 -I FILE clang-tidy --quiet FILE -- $flags -fno-caret-diagnostics
}

find ocelot_lsp tests/runtime -name '*.[ch]' -exec clang-format --dry-run --Werror {} +
for worker in fast strict; do
    check "-DOC_MACHINE_PAGE=4096 -iquote$runtime -iquote$runtime/common -iquote$runtime/$worker -iquote$launcher" \
        "$runtime"/common/*.c "$runtime/$worker"/*.c
done
check "-iquote$launcher" ocelot_lsp/library/runtime/*.c
check "" "$runtime"/programs/*.c "$launcher"/*.c ocelot_lsp/sandbox/*.c
