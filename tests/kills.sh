#!/bin/bash
# A few rounds of scripts/kill-test.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
unshare --mount true || skip "without a /dev/shm of its own, other tests' segments would count"
expect_exit 0 bash "$top_srcdir/scripts/kill-test" 6 1
expect_output '^6 kills: nothing stayed'
