#!/bin/bash
# A reproducer builds and runs by the lines at its top, fails on the faulty library, and passes on
# a sound one.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

cd "$scratch"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export UCX_TLS=self,sm OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
"$MATCHBENCH" info >found
example=$top_srcdir/conformance/explorer/example.trace
tried=0

found() {
    awk -v target="$1" '$1 == target && $2 == "found" { yes = 1 } END { exit !yes }' found
}

# build DIR [FLAG]: build the first reproducer in DIR, and set run to its command.
build() {
    local files=("$1"/*.c)
    cp "${files[0]}" THIS_FILE.c
    expect_exit 0 bash -c "$(sed -n 's/^ \* Build: //p' THIS_FILE.c) -Wall -DRUN_SECONDS=0.3 ${2:-}"
    run=$(sed -n 's/^ \* Run: *//p' THIS_FILE.c)
}

expect_pass() {
    expect_exit 0 bash -c "$1"
    expect_output '^PASS'
}

expect_fail() {
    expect_exit 0 bash -c "! $1"
    expect_output '^FAIL'
}

for library in mpich openmpi; do
    found "mpi:$library" || continue
    tried=1
    "mpicc.$library" -shared -fPIC -o faulty.so "$top_srcdir/conformance/explorer/faulty_mpi.c"
    expect_exit 1 env LD_PRELOAD="$PWD/faulty.so" "$MATCHBENCH" certify --verbose "mpi:$library" \
        --replay "$example" --out "$library"
    build "$library"
    expect_pass "$run"
    expect_fail "LD_PRELOAD=./faulty.so $run"
done

if found ofi:sockets && found 'ofi:tcp;ofi_rxm'; then
    tried=1
    # The fault is planted above the provider, so the provider alone is sound.
    sed 's/ssend/send/; s/length=300/length=733/' "$example" >planted.trace
    expect_exit 1 "$MATCHBENCH" certify --verbose 'ofi:tcp;ofi_rxm' --replay planted.trace --out planted \
        --plant framing/one_small_size
    build planted
    expect_pass "$run"

    # In libfabric 1.17, rxm never finishes a large send whose message is discarded.
    cat >discard.trace <<'END'
matchbench-trace 1
ranks 2
0 send rank=1 to=0 context=0 tag=2 length=100000
1 claim rank=0 from=1 context=0 tag=2 until=1
2 discard of=1
END
    "$MATCHBENCH" certify --verbose 'ofi:tcp;ofi_rxm' --replay discard.trace --timeout 1 --out real >out ||
        true
    if grep -q 'libfabric 1\.17' out; then
        expect_output 'symptom=hang'
        build real -DHANG_SECONDS=2
        expect_fail "$run"
        build real
        expect_pass "$run sockets lo"
    fi
fi
[ "$tried" = 1 ] || skip "no MPI library or libfabric provider is installed"
