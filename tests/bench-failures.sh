#!/bin/bash
# bench on an MPI library that is made to fail as it opens, runs or closes, or only to refuse.
# shellcheck source=tests/bench-common.sh
. "${top_srcdir:?}/tests/bench-common.sh"

# A launch that fails is no absent target.
bench 3 --rounds 1 "${small[@]}" --launcher 'false {n}' -n 2 tcp

"$MATCHBENCH" info | grep -E '^  mpi:mpich +found' >/dev/null || skip "MPICH is not installed"
# It is not linked with MPI, so that the launcher and the supervisor load no library for it.
mpicc.mpich -fPIC -c -o "$scratch/faulty.o" "$top_srcdir/tests/bench-faulty-mpi.c"
cc -shared -Wl,-z,lazy -o "$scratch/faulty.so" "$scratch/faulty.o"

# faulty FAULT STATUS ARGUMENT...
faulty() {
    under=(env "LD_PRELOAD=$scratch/faulty.so" "FAULT=$1" "FAULT_FILE=$scratch/closed"
        FI_PROVIDER=none ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0")
    shift
    bench "$@"
}

# A crash counts, even in a target that was found and not named.
faulty open 3 --rounds 1 "${small[@]}"
expect_measures 1 '"target":"mpi:mpich"' '"median":null' 'while the target opened'
expect_measures 1 '"target":"shm"' "$measured"

# A clean refusal does not, unless the target was named.
faulty refuse 0 --rounds 1 "${small[@]}"
expect_measures 1 '"target":"mpi:mpich"' '"median":null' 'could not start'
faulty refuse 3 --rounds 1 "${small[@]}" mpi:mpich shm

# A crash counts that another try would not meet.
faulty second_open 3 --rounds 2 "${small[@]}" mpi:mpich
expect_output 'mpi:mpich: could not start: while the target opened'

faulty large_send 3 --rounds 1 --only latency --bytes 2000,8 --where buffers=reused mpi:mpich
expect_measures 1 '"bytes":2000' '"median":null' 'SIGABRT'
expect_measures 1 '"bytes":8' "$measured"

faulty close 3 --rounds 1 "${small[@]}" mpi:mpich
grep -q '"type":"warning".*while the target closed' "$records" || fail "no record has the crash"

# A refusal of threads is lawful, and a crash over them is not.
threads=(--rounds 1 --only rate --bytes 8 -n 2 mpi:mpich)
faulty serialized 0 "${threads[@]}"
expect_measures 1 '"threads":2' '"median":null' 'MPI_THREAD_'
expect_measures 1 '"threads":1' "$measured"
faulty open_threads 3 "${threads[@]}"

faulty slow_connection 0 --rounds 1 "${small[@]}" --timeout 3 mpi:mpich

# No two pending receives share a buffer.
faulty overlap 0 --rounds 1 --only bandwidth,bibandwidth,rate,incast,pairs --bytes 4000 -n 3 \
    --where buffers=reused,threads=1 mpi:mpich
expect_measures 0 '"median":null'
