#!/bin/bash
# spin finds no fault in the models of the shm link, and does find one when a safeguard is removed.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
command -v spin >/dev/null || skip "spin is not installed"
cd "$scratch"
cp "$top_srcdir"/impl/transport/shm/*.pml .

# search PATTERN [FLAG] MODEL
search() {
    spin -a "${@:2}"
    cc -w -DSAFETY -o pan pan.c
    expect_exit 0 ./pan
    expect_output "$1"
}

search 'errors: 0' ring.pml
search 'assertion violated' -DNO_RELEASE ring.pml
search 'invalid end state' -DNO_SWEEP ring.pml
search 'errors: 0' baton.pml
search 'assertion violated' -DNO_RELEASE baton.pml
search 'assertion violated' -DBATON_FIRST baton.pml
search 'assertion violated' -DNO_PARITY baton.pml
search 'errors: 0' run.pml
search 'assertion violated' -DNO_CHECK run.pml
search 'assertion violated' -DNO_PADDING run.pml
