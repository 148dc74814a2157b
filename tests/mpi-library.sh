#!/bin/bash
# Our MPI library passes the MPI test programs on each kind of target, and MPICH passes them too.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
programs=(p2p types collectives comms)
sources=$top_srcdir/impl/mpi/tests
found=$("$MATCHBENCH" info | awk '$2 == "found" { print $1 }')

run() {
    expect_exit 0 "$@"
    expect_output '^ok: [1-9]'
}

for name in "${programs[@]}" ours sessions topologies; do
    program=$top_builddir/impl/mpi/tests/$name
    run "$top_builddir/mpi/bin/mpiexec" -n 2 "$program"
    run "$MATCHBENCH" run -n 5 "$program"
    run "$MATCHBENCH" run -n 3 --target tcp "$program"
    # This provider has no synchronous send, so the library frames its messages.
    if grep -Fxq ofi:sockets <<<"$found"; then
        run "$MATCHBENCH" run -n 2 --target ofi:sockets "$program"
    fi
done

# Windows need a link, and each of these carries them in its own way.
for target in shm tcp template fabric:net; do
    if grep -Fxq "$target" <<<"$found"; then
        run "$MATCHBENCH" run -n 3 --target "$target" "$top_builddir/impl/mpi/tests/windows"
    fi
done
run env ONE_THREAD=1 "$MATCHBENCH" run -n 2 "$top_builddir/impl/mpi/tests/windows"
run env ONE_THREAD=1 "$MATCHBENCH" run -n 3 --target tcp "$top_builddir/impl/mpi/tests/windows"
run env MB_SHM_SINGLE_COPY=off "$MATCHBENCH" run -n 2 "$top_builddir/impl/mpi/tests/windows"

run "$MATCHBENCH" run -n 3 "$top_builddir/impl/mpi/tests/sessions" world-first

# Every call that <mpi.h> declares links, under both of its names.
cat >"$scratch/calls.c" <<'END'
#include <mpi.h>
#include <stdio.h>
#define MB_MPI_NAMES(result, name, parameters) (void (*)(void))MPI_##name, (void (*)(void))PMPI_##name,
void (*calls[])(void) = {
#include <mpi_declare.h>
};
int main(void) { return printf("%zu calls\n", sizeof calls / sizeof *calls / 2) < 0; }
END
expect_exit 0 "$top_builddir/mpi/bin/mpicc" -o "$scratch/calls" "$scratch/calls.c"
expect_exit 0 "$scratch/calls"
expect_output '^662 calls$'

if command -v mpicc.mpich >/dev/null; then
    for name in "${programs[@]}" windows; do
        mpicc.mpich -w -pthread -o "$scratch/$name" "$sources/$name.c"
        run env UCX_TLS=sm,self mpiexec.mpich -n 2 "$scratch/$name"
    done
else
    echo "not run on MPICH: it is not installed"
fi

# The whole of certify's adapter and launch, through our own mpicc and mpiexec.
expect_exit 0 "$MATCHBENCH" certify "mpi:$top_builddir/mpi" --quick --seed 1 --out "$scratch/run"
