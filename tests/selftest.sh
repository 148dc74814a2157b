#!/bin/bash
# The default certify catches every planted fault, and each of its cases can fail. SELFTEST_ONLY
# keeps only some of the faults.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

cd "$scratch"
ulimit -c 0

[ "$("$MATCHBENCH" selftest --list | wc -l)" -ge 40 ] || fail "fewer than 40 faults"
expect_exit 2 "$MATCHBENCH" selftest --only cancle
expect_output 'cancel'
expect_exit 2 "$MATCHBENCH" selftest no-such-target

test_seconds=1800 expect_exit 0 "$MATCHBENCH" selftest --seed 1 ${SELFTEST_ONLY:+--only "$SELFTEST_ONLY"}
cat out
expect_output '^Faults: [0-9]+ caught, 0 escaped'
[ -n "${SELFTEST_ONLY:-}" ] || expect_output '^Cases: [0-9]+ made to fail, 0 never failed'
