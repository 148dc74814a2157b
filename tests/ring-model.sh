#!/bin/bash
# spin finds no fault in the model of the shm ring, and does find one when a safeguard is removed.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
command -v spin >/dev/null || skip "spin is not installed"
cd "$scratch"
cp "$top_srcdir/impl/transport/shm/ring.pml" .

search() {
    spin "$@" -a ring.pml
    cc -w -DSAFETY -o pan pan.c
    expect_exit 0 ./pan
}

search
expect_output 'errors: 0'
search -DNO_RELEASE
expect_output 'assertion violated'
search -DNO_SWEEP
expect_output 'invalid end state'
