#!/bin/bash
# The reference stack and its MPI library take device buffers, and each planted fault is caught.
# shellcheck source=tests/gpu-common.sh
. "${top_srcdir:?}/tests/gpu-common.sh"

export STAND_IN_LOG=$scratch/mappings
run 0 certify shm --quick --memory cuda
expect_no_failure
for name in message/arrives_whole rma/put_lands_at_its_offset coll/host_reduces gpu/reductions \
    explorer/random_programs; do
    expect_pass $name cuda cuda
done
expect_output "incomplete under profile"
expect_output "driver was a stand-in"
grep -q "Stand-in GPU" "$out/certificate.html" || fail "the certificate does not name the GPU"
[ -s "$STAND_IN_LOG" ] || fail "no long message went by IPC"
rm "$STAND_IN_LOG"

STAND_IN_NO_IPC=1 run 0 certify shm --only gpu --memory host,rocm
expect_no_failure
expect_pass gpu/freed_and_allocated_again rocm rocm
expect_pass gpu/unexpected_under_load host rocm
expect_pass gpu/received_data_is_visible rocm host

run 0 certify tcp --quick --only gpu,truncate/keeps_the_start,rma/get_reads_from_its_offset \
    --memory cuda-managed,cuda-pinned
expect_no_failure
expect_pass gpu/strided_pieces cuda-managed cuda-pinned
[ ! -e "$STAND_IN_LOG" ] || fail "memory was mapped where it may not be"

run 0 certify "mpi:$top_builddir/mpi" --quick --memory cuda --only gpu,mpi_explore \
    --only 'mpi_datatype/[elp]*,mpi_coll/[il]*,mpi_request/[bp]*,mpi_window/[clo]*,mpi_thread/sha*'
expect_no_failure
for name in mpi_datatype/pack mpi_coll/local mpi_window/operators mpi_explore/random_programs; do
    expect_pass $name cuda cuda
done
expect_record '"type":"coverage"' 'MPIX_Query_cuda_support\(\) gives 1'

expect_exit 0 "$MATCHBENCH" selftest --only gpu --memory cuda
for name in $("$MATCHBENCH" certify --list --only gpu | cut -d' ' -f1); do
    expect_output "^caught .* $name "
done
expect_output ' 0 escaped, 0 skipped'
