#include "harness/host/gpus.h"
#include "impl/util/gpu/gpu.h"
#include "support/json.h"

static json_t *describe_vendor(enum mb_memory_kind kind)
{
    struct mb_gpu *gpu = NULL;
    struct mb_gpu_driver_info driver;
    const char *memory = mb_memory_kind_words[kind];
    if (mb_gpu_open(MB_KIND(kind), &gpu) != MB_OK || mb_gpu_start(gpu, &driver) != MB_OK) {
        mb_gpu_close(gpu);
        return json_pack("{ss so}", "memory", memory, "why_not", mb_json_text(mb_last_error()));
    }
    json_t *devices = json_array();
    struct mb_gpu_device_info device;
    for (int i = 0; i < driver.devices; i++)
        if (mb_gpu_describe(gpu, i, &device) == MB_OK)
            json_array_append_new(
                devices, json_pack("{so so sI}", "name", mb_json_text(device.name), "bus",
                                   mb_json_text(device.bus), "bytes", (json_int_t)device.bytes));
    mb_gpu_close(gpu);
    return json_pack("{ss ss sb so}", "memory", memory, "driver", driver.name, "stand_in",
                     driver.is_stand_in, "devices", devices);
}

json_t *mb_gpus_describe(void)
{
    return json_pack("[oo]", describe_vendor(MB_MEMORY_CUDA), describe_vendor(MB_MEMORY_ROCM));
}
