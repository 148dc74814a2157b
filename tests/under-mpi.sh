#!/bin/bash
# The settings in docs/under-mpi.md put each MPI library on libfabric or UCX: the record names that
# path, the bytes cross the device, and messages keep their rules there.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    command -v jq >/dev/null || skip "jq is not installed"
    # The counters of a loopback interface that nothing else uses can be trusted.
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    "$top_srcdir/scripts/with-namespaces" bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
tried=0

# takes TARGET PATH SETTING...
takes() {
    rm -rf run
    expect_exit 0 env "${@:3}" "$MATCHBENCH" certify "$1" --device lo --quick --seed 1 --out run \
        --only progress/ping_pong,order/small_and_large_do_not_overtake
    local path
    path=$(jq -r 'select(.type == "target").path' run/results.jsonl)
    [ "$path" = "$2" ] || fail "$1 took '$path', not '$2'"
    jq -se 'any(.type == "traffic" and .crossed) and
        (map(select(.type == "case" and .outcome == "pass")) | length == 2)' \
        run/results.jsonl >/dev/null || fail "no cases passed over lo with $2"
    tried=$((tried + 1))
}

# can WHAT PATTERN COMMAND...: whether the command prints the pattern. If not, say so.
can() {
    "${@:3}" >listed 2>&1 || true
    grep -Eq "$2" listed || { echo "SKIP: $1, which is not built here" && false; }
}

provider='tcp;ofi_rxm'
if can 'Open MPI on libfabric' 'mtl: ofi' env OMPI_MCA_mtl=ofi ompi_info; then
    takes mpi:openmpi "pml=cm mtl=ofi provider=$provider" OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi \
        "OMPI_MCA_mtl_ofi_provider_include=$provider"
fi
if can 'Open MPI on UCX' 'pml: ucx' env OMPI_MCA_pml=ucx ompi_info; then
    takes mpi:openmpi pml=ucx OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any
fi
# MPICH_PREFIX names another MPICH than the system's, such as one that has both modules.
mpich=mpi:${MPICH_PREFIX:-mpich}
version=${MPICH_PREFIX:+$MPICH_PREFIX/bin/}mpichversion
if can 'MPICH on libfabric' 'Device:.*ch4:.*ofi' "$version"; then
    takes "$mpich" "device=ch4 netmod=ofi provider=$provider" MPIR_CVAR_CH4_NETMOD=ofi \
        "FI_PROVIDER=$provider"
fi
if can 'MPICH on UCX' 'Device:.*ch4:ucx' "$version"; then
    takes "$mpich" 'device=ch4 netmod=ucx'
fi
[ "$tried" != 0 ] || skip "no MPI library here has libfabric or UCX under it"
