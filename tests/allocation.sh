#!/bin/bash
# Jobs in an allocation, the survey of its hosts, and what a launcher is given.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    command -v jq >/dev/null || skip "jq is not installed"
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    "$top_srcdir/scripts/with-namespaces" -n 10 bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
unset "${!SLURM_@}" "${!PBS_@}" "${!LSB_@}" "${!FLUX_@}" PE_HOSTFILE

# certify STATUS NAME=VALUE ARG...
certify() {
    rm -rf run
    expect_exit "$1" env "$2" "$MATCHBENCH" certify --quick --only progress/ping_pong --out run \
        "${@:3}"
}

printf '%s\n' host1 host1 host2 host2 >two
printf '%s\n' host1 host1 >one
printf '%s 4 all.q UNDEFINED\n' host1 host2 >grid
mkdir bin
printf '#!/bin/sh\n[ "$*" = "getattr size" ] && echo 2\n' >bin/flux
chmod +x bin/flux
PATH=$PWD/bin:$PATH

for sign in Slurm:SLURM_JOB_NUM_NODES=2 PBS:PBS_NODEFILE=two 'LSF:LSB_MCPU_HOSTS=host1 4 host2 4' \
    'LSF:LSB_HOSTS=host1 host1 host2' SGE:PE_HOSTFILE=grid Flux:FLUX_JOB_NNODES=2 \
    Flux:FLUX_URI=local:///nowhere; do
    variable=${sign#*:}
    certify 3 "$variable" shm
    expect_output "landed on head, in a ${sign%%:*} allocation of 2 hosts.*env -u ${variable%%=*} "
done
certify 0 PBS_NODEFILE=one shm
certify 0 'LSB_MCPU_HOSTS=host1 4' shm
certify 0 PBS_NODEFILE=two tcp --launcher 'ns-launch {n}'

if command -v mpicc.mpich mpiexec.hydra >/dev/null; then
    certify 3 PBS_NODEFILE=two mpi:mpich --launcher 'mpiexec.hydra -hosts localhost -n {n}'
    expect_output 'landed on head, in a PBS allocation'
    # By itself, Hydra would fill both slots of host1.
    HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=$(command -v ns-rsh) certify 0 PBS_NODEFILE=two mpi:mpich
    grep -q '"rank":1,"host":"host2"' run/results.jsonl || fail "the ranks were not dealt out"
fi

# The survey stops at the hosts that a case can use. A launcher gets no folder that only this host
# has, and nothing is put between it and the program, where a container's command would run it.
cat >bin/mpi-launch <<'END'
#!/bin/sh
echo "$1 $TMPDIR ${2##*/}" >>launches
exec ns-launch "$@"
END
chmod +x bin/mpi-launch
TMPDIR=$scratch certify 0 LD_LIBRARY_PATH="$scratch" tcp --launcher 'mpi-launch {n}'
[ "$(jq 'select(.type == "run") | .hosts | length' run/results.jsonl)" = 8 ] ||
    fail "the survey did not cover 8 hosts"
! grep -v "^[248] $scratch \(lt-\)\?matchbench$" launches || fail "those launches are wrong"

if command -v mpirun.openmpi >/dev/null; then
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "$LD_LIBRARY_PATH" >>%s\nexec "$@"\n' "$scratch/paths" >bin/note
    chmod +x bin/note
    certify 0 LD_LIBRARY_PATH="$scratch" tcp -n 2 \
        --launcher 'mpirun.openmpi --host host1,host2 --mca plm_rsh_agent ns-rsh -n {n} note'
    grep -q "$scratch" paths || fail "Open MPI's launcher did not pass the library path on"
fi

# With no target named, those of the ranks' hosts are taken: there, libfabric has one provider.
if "$MATCHBENCH" info | grep -q '^  ofi:sockets  *found'; then
    timeout 120 "$MATCHBENCH" certify --quick --only progress/ping_pong --out found -n 2 \
        --mpicc false --launcher 'ns-launch {n} env FI_PROVIDER=sockets' >found.out 2>&1 || true
    providers=$(jq -r 'select(.type == "verdict") | .target' found/results.jsonl | grep '^ofi:')
    [ "$providers" = ofi:sockets ] || fail "the providers are not those of the hosts: $providers"
fi
