#!/bin/bash
# Our declarations of CUDA's and HIP's interfaces agree with the vendors' headers.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
checked=0
read -ra cc <<<"$CC"

# compare HEADER OUR-HEADER CONSTANTS LAYOUT FLAG...: declaring a function again our way is an error
# if its type differs. The values and the layout are printed with the vendor's header and without.
compare() {
    local header=$1 ours=$2 constants=$3 layout=$4 include
    shift 4
    if ! "${cc[@]}" "$@" -E -x c - <<<"#include <$header>" >/dev/null 2>&1; then
        echo "not compared: there is no <$header>"
        return
    fi
    for include in "$header" stddef.h; do
        "${cc[@]}" "$@" -I"$top_srcdir" -Werror -Wno-deprecated-declarations -o "$scratch/print" -x c - <<END
#include <$include>
#include "impl/util/gpu/$ours"
#include <stdio.h>
#define SHOW(x, ...) printf("%lld\n", (long long)(x));
#define FIELD(type, name) SHOW(offsetof(type, name)) SHOW(sizeof((type){0}.name))
int main(void) { $constants(SHOW) $layout }
END
        "$scratch/print" >"$scratch/${include##*/}.txt"
    done
    diff "$scratch/${header##*/}.txt" "$scratch/stddef.h.txt" || fail "$ours differs from <$header>"
    checked=$((checked + 1))
}

compare cuda.h cuda_api.h MB_CUDA_CONSTANTS "SHOW(sizeof(CUDA_MEMCPY2D)) SHOW(sizeof(CUipcMemHandle))
    SHOW(sizeof(CUdeviceptr)) SHOW(sizeof(CUresult)) SHOW(sizeof(CUpointer_attribute))
    $(printf 'FIELD(CUDA_MEMCPY2D, %s) ' {src,dst}{XInBytes,Y,MemoryType,Host,Device,Pitch} \
        WidthInBytes Height)" -isystem "${CUDA_HOME:-/usr/local/cuda}/include"

compare hip/hip_runtime_api.h hip_api.h MB_HIP_CONSTANTS "SHOW(sizeof(hipPointerAttribute_t))
    SHOW(sizeof(hipIpcMemHandle_t)) FIELD(hipPointerAttribute_t, device)
    FIELD(hipPointerAttribute_t, isManaged)
#ifdef HIP_VERSION
    _Static_assert(hipMemoryTypeDevice == MB_HIP_DEVICE_TYPE(HIP_VERSION), \"\");
    _Static_assert(hipIpcMemLazyEnablePeerAccess == MB_HIP_LAZY_PEER_ACCESS(HIP_VERSION), \"\");
#endif
" -D__HIP_PLATFORM_AMD__ -isystem "${ROCM_PATH:-/opt/rocm}/include"

[ $checked -gt 0 ] || skip "neither the CUDA toolkit's headers nor HIP's are installed"
