/* The extension for cases that call UCP themselves. */
#include "impl/transport/ucx/raw.h"
#include "impl/transport/ucx/ucx.h"
#include <string.h>

static ucs_status_t read_config(void *self, ucp_config_t **config)
{
    return mb_ucx_read_config(self, config);
}

static bool is_on_loopback(void *self)
{
    return strcmp(((struct mb_ucx *)self)->devices, "lo") == 0;
}

static void drive(void *self, ucp_worker_h worker)
{
    ((struct mb_ucx *)self)->other_worker = worker;
}

#define CALL(name) .name = ucp_##name,

static const struct mb_ucx_raw_ops ops = {
    .calls = {.status_string = ucs_status_string, MB_UCP_CALLS(CALL)},
    .read_config = read_config,
    .is_on_loopback = is_on_loopback,
    .drive = drive,
};

const void *mb_ucx_extension(void *self, const char *name)
{
    (void)self;
    return strcmp(name, MB_UCX_RAW) == 0 ? &ops : NULL;
}
