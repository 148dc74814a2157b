#!/bin/bash
# The records name the MPI library, the path and the settings that ran.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
for tool in jq mpicc.openmpi mpicc.mpich; do
    command -v "$tool" >/dev/null || skip "$tool is not installed"
done
cd "$scratch"
export MB_CACHE=$scratch/cache
certify=("$MATCHBENCH" certify --verbose --only order/equal_sends_keep_order --quick --seed 1)

# expect_field FOLDER FILTER PATTERN
expect_field() {
    local got
    got=$(jq -r "select(.type == \"target\") | $2" "$1/results.jsonl")
    [[ $got =~ $3 ]] || fail "$2 in $1 is '$got'"
}

# A site's wrappers stay the same while the library behind them changes.
for program in mpicc mpiexec; do
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nexec "%s.$(cat "%s/current")" "$@"\n' "$program" "$scratch" >"$program"
    chmod +x "$program"
done
site=(env HYDRA_IFACE=lo OMPI_MCA_oob_tcp_if_include=lo "${certify[@]}" mpi
    --mpicc "$scratch/mpicc" --launcher "$scratch/mpiexec -n {n}")
echo mpich >current
expect_exit 0 "${site[@]}" --out mpich
expect_field mpich .path '^device=ch[34] [a-z]+=[a-z]+'
echo openmpi >current
expect_exit 0 "${site[@]}" --out openmpi
expect_field openmpi .library.name 'Open MPI'

# The ranks' hosts need not see the cache.
if unshare -m true 2>/dev/null; then
    # shellcheck disable=SC2016
    echo 'mount -t tmpfs none "$MB_CACHE" && exec "$@"' >hide
    HYDRA_IFACE=lo expect_exit 0 "${certify[@]}" mpi:mpich --out hidden \
        --launcher 'mpiexec.mpich -n {n} unshare -m sh hide'
else
    echo "not run with a hidden cache: no mount namespace can be made here"
fi

# Other files are put in the adapters' places, in a folder that anyone may then write in.
echo 'static __attribute__((constructor)) void f(void) { __builtin_trap(); }' >foreign.c
$CC -shared -fPIC -o foreign.so foreign.c
for file in cache/mpi-*.so; do cp foreign.so "$file"; done
expect_exit 0 "${site[@]}" --out replaced
chmod 777 cache

mkdir -p home/.openmpi
printf '# A comment\nbtl = self\nbtl_tcp_eager_limit = 8192 \nmy_token = dummy-secret\n' \
    >home/.openmpi/mca-params.conf
fault=order/unexpected_reversed
HOME=$scratch/home OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp \
    expect_exit 1 "${certify[@]}" mpi:openmpi --plant "$fault" --out tuned
[ "$(stat -c %a "cache/matchbench-cache-$(id -u)")" = 700 ] || fail "the adapter's folder is shared"
expect_field tuned .path '^pml=ob1 btl=(self,tcp|tcp,self)$'
expect_field tuned .settings.OMPI_MCA_btl '^self,tcp$'
expect_field tuned .settings.OMPI_MCA_btl_tcp_eager_limit '^8192$'
expect_field tuned .settings_from.OMPI_MCA_btl_tcp_eager_limit '/home/.openmpi/mca-params.conf$'
expect_output 'rerun .*OMPI_MCA_btl=self,tcp .*OMPI_MCA_btl_tcp_eager_limit=8192 .*matchbench certify'
if grep -E 'rerun .*(MB_CACHE|=lo |orte|rmaps|ROOT)' out; then fail "rerun has our own variables"; fi
if grep -r dummy-secret tuned; then fail "a secret from a file was written"; fi

if ompi_info --parsable 2>/dev/null | grep '^mca:mtl:ofi:' >/dev/null; then
    OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_btl=self FI_TCP_IFACE=lo \
        OMPI_MCA_mtl_ofi_provider_include='tcp;ofi_rxm' \
        expect_exit 0 "${certify[@]}" mpi:openmpi --out ofi
    expect_field ofi .path '^pml=cm mtl=ofi provider=tcp;ofi_rxm$'
else
    echo "not run over libfabric: this Open MPI has no such MTL"
fi

# A library may give a lower thread level than it is asked for.
cat >funneled.c <<'END'
#include <mpi.h>
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)required;
    return PMPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, provided);
}
END
timeout 300 "$MATCHBENCH" certify --verbose mpi:mpich --mpicc "mpicc.mpich $scratch/funneled.c" --quick \
    --only threads/share_receives --out funneled >out 2>&1 || [ $? = 3 ] || fail "$(cat out)"
grep '"skip"' funneled/results.jsonl >out || fail "the case was not skipped"
expect_output 'provides MPI_THREAD_FUNNELED'
