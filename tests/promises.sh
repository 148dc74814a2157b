#!/bin/bash
# A library is not rejected for what its specification allows, and still is for what it forbids.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
command -v jq >/dev/null || skip "jq is not installed"
command -v mpicc.mpich >/dev/null || skip "MPICH is not installed"

# expect_cases FOLDER FILTER: the filter holds for the array of a run's case records.
expect_cases() {
    jq -es "map(select(.type == \"case\" and (.case | startswith(\"capability/\") | not))) | $2" \
        "$1/results.jsonl" >/dev/null || { cat out && fail "$1: not true: $2"; }
}

# It is not linked with MPI, which the launcher and the supervisor must not load.
mpicc.mpich -fPIC -c -o limited.o "$top_srcdir/tests/limited_mpi.c"
cc -shared -Wl,-z,lazy -o limited.so limited.o

# limited STATUS MANNER ARG...
limited() {
    expect_exit "$1" env LIMITED="$2" LD_PRELOAD="$PWD/limited.so${LD_PRELOAD:+ $LD_PRELOAD}" \
        ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS:-}" \
        "$MATCHBENCH" certify mpi:mpich --seed 1 --out "$2" "${@:3}"
}

limited 0 memory --only 'flood/deep*,flood/last*,flood/into*,flood/recovers*,senders/all*,progress/ping*'
expect_cases memory 'map(select(.outcome == "skip" and (tostring | test("resources.*MPI_I")))) | length == 6'
limited 0 other --only flood/both_ways_at_once
expect_cases other 'length == 1 and all(.outcome != "fail" and (tostring | test("resources.*MPI_I")))'
for manner in loses stuck early; do
    limited 1 "$manner" --only flood/into_a_sleeping_receiver --quick
    expect_cases "$manner" 'any(.outcome == "fail" and .required and .rule == "progress.flood")'
done

# This provider hangs on an empty last entry, and never completes a long send that is discarded.
rxm='ofi:tcp;ofi_rxm'
if ! "$MATCHBENCH" info | awk '$2 == "found" { print $1 }' | grep -Fx "$rxm" >/dev/null; then
    skip "the floods are right, but $rxm is not here"
fi
expect_exit 0 "$MATCHBENCH" certify "$rxm" --seed 1 --out rxm --variant 'size=1M source=tag' \
    --only 'iovec/send_gathers,iovec/empty_entries*,discard/leaves_other_claims'
expect_cases rxm 'all(.outcome != "fail" or (.rule | IN("message.empty_entry", "discard.completes")))'
expect_cases rxm 'any(.case == "iovec/send_gathers" and .outcome == "pass")'
