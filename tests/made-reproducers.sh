#!/bin/bash
# Each defect gets a reproducer, and is said to fail only if it was run and did.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
command -v jq >/dev/null || skip "jq is not installed"
unset MB_REPRODUCERS

# expect_reproducer 'GLOB ANSWER' STATUS COMMAND...: of the first defect. Its path is left in $file.
expect_reproducer() {
    local seen
    rm -rf run
    expect_exit "${@:2}" --seed 5 --out run
    seen=$(jq -rs 'map(select(.type == "defect"))[0] | "\(.reproducer) \(.reproduced)"' \
        run/results.jsonl)
    file=run/${seen% *}
    # shellcheck disable=SC2053
    [[ $seen == $1 && -f $file ]] || fail "'$seen', not '$1': $(cat run/*.log)"
    ! compgen -G 'run/.reproducer-*' || fail "it is left"
}

# A script is the last resort. It passes once the fault is gone.
silent=("$MATCHBENCH" certify shm --only truncate/is_an_error --variant size=8
    --plant truncate/silent)
expect_reproducer '*.sh null' 1 "${silent[@]}" --quick
expect_reproducer '*.sh true' 1 "${silent[@]}"
expect_exit 1 "$file"
sed 's| --plant [^ ]*||' "$file" >cured.sh
expect_exit 0 sh cured.sh
expect_exit 2 env MATCHBENCH=absent "$file"

# A known defect's own file is used only if it builds, runs and fails.
mkdir defects
printf '%s\n' '[planted]' 'summary = Any.' 'library = *' 'versions = *' 'target = shm' 'case = *' \
    'cause = mismatch' 'reproducer = own.c' >defects/planted.ini
with_own() {
    printf '%s\n' '/* Any.' ' * Build: cc -o own own.c' " * Run:   WORD=a ./own 'b c'" ' */' \
        '#include <stdlib.h>' "int main(int n, char **v) { return $2; }" >defects/own.c
    expect_reproducer "$1" 1 env MB_DEFECTS=defects "${silent[@]}"
}
with_own 'own.c true' 'getenv("WORD") && getenv("MORE") == 0 && n == 2 && v[1][2] == 99'
with_own '*.sh true' 0
with_own '*.sh true' 2
with_own '*.sh true' unbuildable

command -v mpicc.mpich >/dev/null || skip "MPICH is not installed"

# One variant of an MPI case, whose sizes come from the seed, needs only mpicc.
expect_reproducer '*.c true' 1 "$MATCHBENCH" certify mpi:mpich --only mpi_datatype/sizes \
    --plant mpi_datatype/resumes_late
sed 's/planted = ".*"/planted = ""/' "$file" >cured.c
expect_exit 0 mpicc.mpich cured.c -o cured -std=gnu11 -w -pthread -ldl -lm
expect_exit 0 env UCX_NET_DEVICES=lo HYDRA_IFACE=lo \
    mpiexec.mpich -n "$(sed -n 's/.* mpiexec -n \([0-9]*\) .*/\1/p' "$file")" ./cured
expect_output '^PASS'

# A portable case gives a plain MPI program.
mpicc.mpich -fPIC -c -o faults.o "$top_srcdir/tests/mpi_faults.c"
cc -shared -Wl,-z,lazy -o faults.so faults.o
overrun=(env FAULTS=large-overrun LD_PRELOAD="$scratch/faults.so"
    ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" "$MATCHBENCH" certify mpi:mpich
    --only truncate/is_an_error --variant 'size=1M arrival=expected room=all_but_one')
expect_reproducer '*.c true' '[01]' "${overrun[@]}"
grep -q '^FAIL: .* outside the buffer' run/*.log || fail "it failed otherwise: $(cat run/*.log)"

# Under a launcher that starts nothing but matchbench, a program's failure would prove nothing.
printf '%s\n' '#!/bin/sh' 'case $* in *" rank") exec mpiexec.mpich -n "$@" ;; esac' 'exit 1' >picky
chmod +x picky
expect_reproducer '*.sh true' '[01]' "${overrun[@]}" --launcher "$scratch/picky {n}"
