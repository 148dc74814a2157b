#!/bin/bash
# certify and an application through a real srun.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    PATH=$PATH:/usr/sbin command -v slurmd munged >/dev/null || skip "Slurm is not installed"
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    "$top_srcdir/scripts/with-slurm" -n 2 bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
certify=("$MATCHBENCH" certify --quick --only 'order/equal*')

expect_exit 0 "${certify[@]}" auto --launcher 'srun -N2 -n {n}' --out launcher
grep -q '"type":"traffic".*"crossed":true' launcher/results.jsonl || fail "no counted traffic"

# In an allocation no launcher is needed, and a rank that dies does not end the step.
expect_exit 0 salloc -N1 --exclusive "$MATCHBENCH" certify shm --quick --only 'death/ends*' --out one
grep -q '"rank":1,"host":"host1"' one/results.jsonl || fail "the ranks did not run on the node"

# After a hang the ranks are started again, and the run goes on.
expect_exit 1 salloc -N2 "${certify[@]}" --only 'probe/alone*,self/stream*' tcp --out hang \
    --plant progress/not_in_probe --timeout 0.3
grep -q '"cause":"timeout"' hang/results.jsonl || fail "no hang was reported"
expect_output 'pass self/stream'

if [ -e "$top_builddir/mb_pmix.la" ] && srun --mpi=list 2>&1 | grep -q pmix; then
    expect_exit 0 srun --mpi=pmix -N2 -n 2 "$top_builddir/tests/application" reopen
    expect_output '^rank 1 of 2 on host 1'
fi
