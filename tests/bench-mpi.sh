#!/bin/bash
# The benchmarks that call MPI themselves: every point gives a figure, and wrong data gives none.
# No check here depends on how fast the machine is.
# shellcheck source=tests/bench-common.sh
. "${top_srcdir:?}/tests/bench-common.sh"
ours=mpi:$top_builddir/mpi
once=(--rounds 1 --bytes 512)

bench 0 "${once[@]}" --only 'mpi_*,put,get,startup' "$ours"
for name in mpi_coll:66 mpi_rma:78 mpi_persistent:4 mpi_partitioned:3 mpi_datatype:12 mpi_halo:9 \
    put:2 get:2 startup:1; do
    expect_measures "${name#*:}" "\"bench\":\"${name%:*}\"" "$measured"
done
expect_measures 0 '"median":null'
expect_measures 1 '"timed":"MPI_Init"'

# With three ranks, a rank has two neighbours, and a root more than one peer.
bench 0 "${once[@]}" --only mpi_coll,mpi_halo --where form=blocking,edge=16 -n 3 "$ours"
expect_measures 25 '"ranks":3' "$measured"

# Other targets say why they have no figure, and still have a start-up time.
bench 0 "${once[@]}" --only mpi_partitioned,startup shm
expect_measures 3 '"median":null' 'no MPI library'
expect_measures 1 '"timed":"mb_open"' "$measured"

# Collectives are the target's own. Messages pass the adapter by, unless a fault is planted in it.
bench 0 "${once[@]}" --only coll,latency --op allreduce --where buffers=reused shm "$ours"
expect_measures 2 '"bench":"coll"'
expect_measures 1 '"target":"shm"' '"engine":"host"' "$measured"
expect_measures 1 '"target":"mpi:' '"engine":"native"' "$measured"
[ "$(nproc)" -lt 2 ] || expect_measures 1 '"bench":"latency"' 'no adapter' "$measured"
bench 1 "${once[@]}" --only latency --where buffers=reused --plant framing/every_message "$ours"

# Wrong data in one of these calls costs its point alone. The object is not linked with MPI, so that
# the launcher and the supervisor load no library for it.
MB_CC=cc "$top_builddir/mpi/bin/mpicc" -fPIC -c -o "$scratch/wrong.o" \
    "$top_srcdir/tests/bench-mpi-wrong.c"
cc -shared -Wl,-z,lazy -o "$scratch/wrong.so" "$scratch/wrong.o"
under=(env "LD_PRELOAD=$scratch/wrong.so" ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0")
bench 1 "${once[@]}" --quick --only 'mpi_*' --op gather,scan,bcast "$ours"
wrong=('"median":null' '"detail":"rank [01] (got|has)')
for point in '"op":"gather"':1 '"op":"scan"':1 '"call":"get"':2 '"call":"fetch_and_op"':1 \
    '"form":"persistent"':2 '"partitions":8':1 '"layout":"indexed"':2 '"exchange":"neighbor"':1; do
    expect_measures "${point##*:}" "${point%:*}" "${wrong[@]}"
done
expect_measures 11 '"median":null'
expect_measures 1 '"op":"bcast"' "$measured"
under=()

# Open MPI 4 lacks the calls of MPI 4, and the same source must build and load with it.
"$MATCHBENCH" info | grep -E '^  mpi:openmpi +found' >/dev/null || exit 0
bench 0 "${once[@]}" --only mpi_coll,mpi_partitioned,put --op allreduce mpi:openmpi
expect_measures 4 '"form":"(non)?blocking"|"bench":"put"' "$measured"
expect_measures 4 '"form":"persistent"|"partitions"' "$measured|the library has no"
