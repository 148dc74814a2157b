/* A rank's GPU, which holds its test buffers. */
#ifndef MB_HARNESS_RANK_GPU_H
#define MB_HARNESS_RANK_GPU_H

#include "impl/util/gpu/gpu.h"

struct mb_rank_gpu {
    struct mb_gpu_driver_info driver; /* it has no devices unless the rank has taken one */
    struct mb_gpu_device_info device;
};

/* Take the nearest GPU of the vendor that has these kinds, and make test buffers of one kind from
 * now on. Ranks that are equally near to several take them in turn, by their place on the host. */
mb_status mb_rank_gpu_take(unsigned kinds, enum mb_memory_kind own, unsigned place);

/* NULL, and all zeros, until one is taken. */
struct mb_gpu *mb_rank_gpu(void);
const struct mb_rank_gpu *mb_rank_gpu_info(void);

/* The kind of the test buffers. */
enum mb_memory_kind mb_rank_memory(void);

/* How many test buffers have been made, if they are not of the host's kind. */
uint64_t mb_rank_gpu_buffers(void);

/* How a kind other than the host's is allocated. */
enum mb_gpu_place mb_gpu_place_of(enum mb_memory_kind kind);

#endif
