#!/bin/bash
# What --memory does to each command, with a GPU, without one, and on a library that takes none.
# shellcheck source=tests/gpu-common.sh
. "${top_srcdir:?}/tests/gpu-common.sh"
one=(--quick --only message/arrives_whole)

expect_exit 2 "$MATCHBENCH" certify shm --memory cdua
expect_output "did you mean 'cuda'"
expect_exit 2 "$MATCHBENCH" certify shm --only gpu
expect_output "such as --memory cuda"
expect_exit 2 "$MATCHBENCH" bench shm --memory cuda,rocm
expect_output "not both"

STAND_IN_GPUS=0 run 3 certify shm "${one[@]}" --memory cuda
expect_output "cuda memory is absent: .*no device"
STAND_IN_GPUS=0 run 3 bench shm --quick --only latency --bytes 8 --rounds 1 --memory host,cuda
expect_output "cuda memory is absent"
expect_record '"type":"measure"' '"params":\{"bytes":8,"buffers":"reused"\}' '"samples":\[[0-9]'

printf '[require]\nmemory = cuda\n' >"$scratch/gpu.ini"
run 0 certify shm "${one[@]}" --profile "$scratch/gpu.ini"
expect_pass message/arrives_whole cuda cuda
expect_record '"type":"coverage"' '"bus":"ffff:00:00.0"' '"bus":"ffff:01:00.0"'

# A library that was handed the stand-in's memory would crash on it.
for target in ucx mpi:mpich 'ofi:tcp;ofi_rxm'; do
    STAND_IN_GPUS=0 "$MATCHBENCH" info | grep -q "^  $target  *found" || continue
    run 0 certify "$target" --quick --only empty/needs_no_buffer --memory rocm
    expect_output "rocm memory was not tested: the target does not claim"
    expect_record '"outcome":"skip"' '"send_memory":"rocm"'
    printf '[require]\nmemory = rocm\n' >"$scratch/gpu.ini"
    run 1 certify "$target" --quick --only empty/needs_no_buffer --profile "$scratch/gpu.ini"
    expect_output "requires rocm memory, which it does not claim"
done

if "$MATCHBENCH" certify 'ofi:tcp;ofi_rxm' "${one[@]}" --out "$scratch/inner" >/dev/null; then
    export FI_PROVIDER_PATH=$top_builddir/tests/strict-provider/.libs
    # With this seed, the stream fills the provider's queue of sends.
    run 0 certify ofi:strict --quick --memory cuda-managed --seed 5 \
        --only 'gpu/mixed_stream,gpu/inside*,claim/gives*,rma/get_reads_from*'
    expect_pass gpu/mixed_stream cuda-managed cuda-managed
    expect_pass claim/gives_the_message cuda-managed cuda-managed
    run 0 certify ofi:strict --quick --only empty/needs_no_buffer --memory rocm
    expect_output "offers FI_HMEM, but .*fi_mr_regattr"
    unset FI_PROVIDER_PATH
fi

run 0 bench shm "mpi:$top_builddir/mpi" --quick --rounds 1 --bytes 64K --memory host,cuda \
    --only latency,bandwidth,iovec,put,coll,mpi_coll,mpi_persistent --op allreduce
for pairing in '"host","recv_memory":"cuda"' '"cuda","recv_memory":"host"'; do
    expect_record '"bench":"latency"' "$pairing,\"floor\":\"copy\"" '"samples":\[[0-9]'
done
expect_record '"bench":"bandwidth"' '"cuda","recv_memory":"cuda"\}' '"samples":\[[0-9]' 'by IPC'
expect_record '"bench":"mpi_coll"' '"recv_memory":"cuda"\}' '"samples":\[[0-9]'
expect_output "the GPU is a stand-in"

expect_exit 0 "$MATCHBENCH" info
expect_output "cuda +Stand-in GPU at ffff:01:00.0, 16.0 GiB, CUDA 12.4"
expect_output "rocm +Stand-in GPU .* HIP 6.2"
expect_output "the target takes cuda memory: it stages"
