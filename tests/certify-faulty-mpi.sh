#!/bin/bash
# A real MPI library with one fault put into it gets the verdict that the fault deserves.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
command -v mpicc.mpich >/dev/null || skip "MPICH is not installed"

ulimit -c 0
cd "$scratch"
mpicc.mpich -fPIC -c -o faults.o "$top_srcdir/tests/mpi_faults.c"
cc -shared -Wl,-z,lazy -o faults.so faults.o

# with_faults STATUS FAULTS ARGUMENT...
with_faults() {
    expect_exit "$1" env FAULTS="$2" LD_PRELOAD="$scratch/faults.so" \
        ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" \
        "$MATCHBENCH" certify --verbose --seed 1 "${@:3}"
}

# A bad close rejects, even where a case whose errors excuse one comes next.
with_faults 1 close-crash mpi:mpich --quick --only claim/gives_the_message,truncate/is_an_error
expect_output 'FAIL close/ends_cleanly'
expect_output 'frame +faults.so:MPI_Finalize'
expect_output 'rerun .* --only claim/gives_the_message '

# A crash while it opens is never a clean absence.
with_faults 3 open-crash mpi:mpich --only empty
expect_output 'while the target opened, rank . was killed by SIGABRT'
FI_PROVIDER=none with_faults 3 open-crash --quick --profile basic --only order/equal_sends_keep_order

# MPI only advises what a truncation does. Under strict, the advisory mismatch that MPICH itself
# has in this case does not hide a hang.
claimed=(mpi:mpich --only truncate/of_a_claimed_message --variant size=8 --timeout 1)
with_faults 0 claim-into-nothing "${claimed[@]}"
expect_output 'advisory truncate/of_a_claimed_message size=8 room=none'
with_faults 1 claim-into-nothing "${claimed[@]}" --profile strict
expect_output 'advisory truncate/of_a_claimed_message'
expect_output 'FAIL truncate/of_a_claimed_message size=8 room=none'

# Advisory hangs at small sizes cost the required checks of the others nothing.
sizes=(mpi:mpich --only truncate/is_an_error --variant arrival=expected --timeout 1)
with_faults 0 stuck-after-error "${sizes[@]}" --profile strict --out whole
grep -Eq '"planned":([1-9][0-9]),"ran":\1,' whole/results.jsonl || fail "some variants did not run"
with_faults 1 stuck-after-error,large-overrun "${sizes[@]}" --profile strict
expect_output 'FAIL truncate/is_an_error size=1048576'
expect_output 'check +overrun'

# A case that fails under its second rule has still tested its first.
printf '%s\n' '[profile]' 'base = strict' '[waiver]' 'rule = truncate.bounds' 'target = mpi:*' \
    'reason = We never truncate.' 'expires = 2999-01-01' >waiver.ini
with_faults 0 large-overrun "${sizes[@]}" --profile waiver.ini --out waived
grep -q '"case_rule":"truncate.error"' waived/results.jsonl || fail "its own rule is not on record"

# A first connection may take longer than the timeout, also after hangs.
with_faults 0 slow-connection,stuck-after-error mpi:mpich --quick --timeout 1 \
    --only truncate/spares_the_next_message,progress/first_messages_cross
expect_output 'advisory truncate/spares_the_next_message'
expect_output 'pass progress/first_messages_cross'

# Thread safety is optional, unless the profile asks for it.
printf '[require]\ncapabilities = threads\n' >threads.ini
with_faults 0 serialized mpi:mpich --quick --only threads,empty
expect_output 'skip threads/.*refuses threads: .*MPI_THREAD_SERIALIZED'
with_faults 1 serialized mpi:mpich --quick --only threads,empty --profile threads.ini

# What the adapter does not try is in doubt, whatever --expect-known excuses.
printf '[require]\ncapabilities = rma\n' >rma.ini
with_faults 3 none mpi:mpich --quick --only empty,discard --profile rma.ini --expect-known
expect_output 'rma, which is not tested'
if grep lacks out; then fail "it is said to lack what was not tested"; fi
