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
    --verbose --plant progress/not_in_probe --timeout 0.3
grep -q '"cause":"timeout"' hang/results.jsonl || fail "no hang was reported"
expect_output 'pass self/stream'

# A job on one node of two is refused, and each of the two remedies that it names works.
expect_exit 3 salloc -N2 "${certify[@]}" tcp --launcher 'srun -O -N1 -n {n}' --out packed
expect_output 'landed on host1, in a Slurm allocation of 2 hosts'
advice=$(sed -n "s/.*give --launcher '\([^']*\)'.*/\1/p" "$scratch/out" | head -n 1)
expect_exit 0 salloc -N2 "${certify[@]}" tcp --launcher "$advice" --out dealt
grep -q '"type":"traffic".*"crossed":true' dealt/results.jsonl || fail "no traffic by: $advice"
expect_exit 0 salloc -N2 env -u SLURM_JOB_NUM_NODES "${certify[@]}" shm --out chosen

# What `sbatch --export=NONE` and `srun --pty bash` leave in the environment is not for our steps.
expect_exit 0 salloc -N2 env SLURM_EXPORT_ENV=NONE SLURM_STEP_ID=0 \
    SLURM_CPU_BIND=map_cpu:nonsense SLURM_DISTRIBUTION=nonsense \
    "${certify[@]}" tcp --launcher 'srun -O -n {n}' --out inherited

# Slurm's PMIx server may end the whole step when a rank dies. The run goes on, and nothing stays.
if command -v mpicc.openmpi >/dev/null && srun --mpi=list 2>&1 | grep -q pmix; then
    # Open MPI leaks from modules that it unloads, and a sanitized rank would close badly for that.
    expect_exit 0 salloc -N2 "$MATCHBENCH" certify --verbose mpi:openmpi --quick --timeout 0.5 \
        --out pmix --only 'death/ends*,senders/first_message_ever*' \
        --launcher 'srun --mpi=pmix -O -n {n} env LSAN_OPTIONS=detect_leaks=0'
    expect_output 'pass senders/first_message_ever'
    [ -z "$(ls /dev/shm)" ] || fail "left behind: $(ls /dev/shm)"
fi

if [ -e "$top_builddir/mb_pmix.la" ] && srun --mpi=list 2>&1 | grep -q pmix; then
    expect_exit 0 srun --mpi=pmix -N2 -n 2 "$top_builddir/tests/application" reopen
    expect_output '^rank 1 of 2 on host 1'
fi
