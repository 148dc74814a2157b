#!/bin/bash
# Our <mpi.h> and library against another with the standard ABI, whose prefix is in $MPI_ABI_PEER:
# every constant, layout and prototype agrees, and each side's programs run on the other.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
peer=${MPI_ABI_PEER:-}
[ -x "$peer/bin/mpicc_abi" ] || skip "MPI_ABI_PEER does not name the prefix of an MPICH 5"
ours=$top_builddir/mpi
export MPICH_CC=cc

{
    printf '#include <%s.h>\n' mpi stddef stdio
    printf '#define SHOW(x) printf("%%s %%lld %%zu\\n", #x, (long long)(intptr_t)(x), sizeof(x));\n'
    echo 'int main(void) {'
    sed -En 's/^(#define| +) ?(MPI_[A-Z0-9_]+) .*/SHOW(\2)/p' "$ours/include/mpi_constants.h"
    printf 'SHOW(MPI_%s)\n' VERSION SUBVERSION ABI_VERSION ABI_SUBVERSION
    printf 'SHOW(sizeof(MPI_%s))\n' Status Aint Count Offset
    printf 'SHOW(offsetof(MPI_Status, MPI_%s))\n' SOURCE TAG ERROR
    echo '}'
} >"$scratch/constants.c"
"$ours/bin/mpicc" -o "$scratch/our-constants" "$scratch/constants.c"
"$peer/bin/mpicc_abi" -o "$scratch/their-constants" "$scratch/constants.c"
"$scratch/our-constants" >"$scratch/ours"
"$scratch/their-constants" | diff "$scratch/ours" - || fail "the constants differ"
[ "$(wc -l <"$scratch/ours")" -gt 250 ] || fail "the constants were not found in the header"

# Declaring each call again, our way, is an error if its type differs from theirs.
printf '%s\n' '#include <mpi.h>' '#define MB_MPI_NAMES(r, n, p) r MPI_##n p;' \
    "#include \"$ours/include/mpi_declare.h\"" >"$scratch/prototypes.c"
"$peer/bin/mpicc_abi" -w -c -o "$scratch/prototypes.o" "$scratch/prototypes.c"

calls_in() {
    "$1" -E -x c - <<<'#include <mpi.h>' | grep -Eo '\<PMPI_\w+' | sort -u
}
diff <(calls_in "$ours/bin/mpicc") <(calls_in "$peer/bin/mpicc_abi") || fail "the calls differ"

cat >"$scratch/version.c" <<'END'
#include <mpi.h>
#include <stdio.h>
__attribute__((constructor)) static void say_which_library(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &(int){0});
    printf("%.10s\n", text);
}
END
for name in p2p types collectives comms topologies; do
    sources=("$top_srcdir/impl/mpi/tests/$name.c" "$scratch/version.c")
    "$peer/bin/mpicc_abi" -w -pthread -o "$scratch/theirs" "${sources[@]}"
    expect_exit 0 "$MATCHBENCH" run -n 2 "$scratch/theirs"
    expect_output '^matchbench'
    "$ours/bin/mpicc" -w -pthread -o "$scratch/mine" "${sources[@]}"
    expect_exit 0 env LD_LIBRARY_PATH="$peer/lib" "$peer/bin/mpiexec" -n 2 "$scratch/mine"
    expect_output '^MPICH'
done
