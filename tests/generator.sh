#!/bin/bash
# The generator passes a sound MPI library. A planted fault gets a reproducer of a page or less that
# fails only with that fault, and a known defect does not end the search.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
ulimit -c 0
mpi=$top_builddir/mpi
explore=("$MATCHBENCH" certify "mpi:$mpi" --only mpi_explore --quick --seed 1 --timeout 10
    --verbose)

expect_steps() {
    grep -Eq '"steps": *([4-9][0-9]{2}|[0-9]{4,})' "$1/results.jsonl" || fail "$1 ran few steps"
}

expect_exit 0 "${explore[@]}" --out sound
expect_steps sound

# reproduces FAULT RULE PATTERN: among steps that fit PATTERN.
reproduces() {
    expect_exit 1 "${explore[@]}" --plant "mpi_explore/$1" --variant "$3" --out "$1"
    expect_output "rule +mpi_explore.$2"
    expect_output 'in a program of [12] steps? on 2 ranks'
    local files=("$1"/*random_programs*.c)
    [ "$(wc -l <"${files[0]}")" -le 66 ] || fail "${files[0]} is over a page: $(cat "${files[0]}")"
    expect_exit 0 "$mpi/bin/mpicc" -Wall -Werror "${files[0]}" -o right
    expect_exit 0 "$mpi/bin/mpiexec" -n 2 ./right
    cat >planted.c <<END
#include <string.h>
_Bool mb_mpi_explore_planted(const char *name) { return strcmp(name, "mpi_explore/$1") == 0; }
END
    expect_exit 0 "$mpi/bin/mpicc" -I"$top_srcdir" "${files[0]}" planted.c -o wrong \
        "$top_srcdir/conformance/cases/mpi/site/explore/faults/wrappers.c"
    expect_exit 1 "$mpi/bin/mpiexec" -n 2 ./wrong
    expect_output '^FAIL on rank'
}
reproduces reduction_over_receive collectives 'call=MPI_Allreduce|MPI_Isend'
reproduces swap_refused windows 'call=MPI_Compare_and_swap|MPI_Put'

mkdir defects
printf '%s\n' '[planted]' 'summary = Any.' 'library = *' 'versions = *' 'target = mpi:*' \
    'case = mpi_explore/*' 'variants = op=user' 'cause = mismatch' 'reproducer = none.c' \
    >defects/planted.ini
export MB_DEFECTS=defects
expect_exit 1 "${explore[@]}" --plant mpi_explore/operator_commutes --out known
expect_output 'known defect Any'
expect_steps known
expect_exit 0 "${explore[@]}" --plant mpi_explore/operator_commutes --expect-known --out avoided
expect_steps avoided
