# shellcheck shell=bash
# Sourced by every shell test. `make check` sets MATCHBENCH, top_srcdir and top_builddir.
set -euo pipefail
: "${MATCHBENCH:?run this test through make check}" "${top_srcdir:?}" "${top_builddir:?}"

# Running each failure's reproducer would double many tests. made-reproducers.sh undoes this.
export MB_REPRODUCERS=write

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "SKIP: $*"
    exit 77
}

# expect_exit STATUS COMMAND...: run it, with all its output in $scratch/out. STATUS is a glob.
expect_exit() {
    local wanted=$1 got=0
    shift
    timeout -k 10 "${test_seconds:-300}" "$@" >"$scratch/out" 2>&1 || got=$?
    # shellcheck disable=SC2053
    if [[ $got != $wanted ]]; then
        cat "$scratch/out"
        fail "exit status $got, not $wanted, from: $*"
    fi
}

# expect_output PATTERN: the latest expect_exit printed a line that matches this extended regex.
expect_output() {
    if ! grep -Eq -- "$1" "$scratch/out"; then
        cat "$scratch/out"
        fail "no line matches: $1"
    fi
}
