# shellcheck shell=bash
# Sourced by the tests that run on the stand-in for a GPU's driver.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
export LD_LIBRARY_PATH=$top_builddir/tests/stand-in-gpu/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
runs=0

# run STATUS COMMAND ARGUMENT...: as expect_exit for matchbench, with its records in $records.
run() {
    local status=$1
    shift
    out=$scratch/run$((++runs))
    records=$out/results.jsonl
    expect_exit "$status" "$MATCHBENCH" "$@" --out "$out"
}

# expect_record PATTERN...: one record of that run matches all these extended regexes.
expect_record() {
    local pattern found
    found=$(cat "$records")
    for pattern in "$@"; do
        found=$(grep -E -- "$pattern" <<<"$found") || fail "no record matches: $*"
    done
}

# expect_pass CASE SENDER RECEIVER
expect_pass() {
    expect_record "\"case\":\"$1\"" '"outcome":"pass"' "\"send_memory\":\"$2\",\"recv_memory\":\"$3\""
}

# Advisory failures count too.
expect_no_failure() {
    ! grep '"outcome":"fail"' "$records" || fail "a case failed"
}
