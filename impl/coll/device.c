/* The copies and calculations of a schedule whose buffers are in device memory. The processor
 * calculates, on copies of the operands. */
#include "impl/coll/group.h"
#include "impl/util/compiler.h"
#include <stdio.h>
#include <stdlib.h>

bool mb_coll_touches_device(const mb_coll *coll, const struct mb_schedule_step *step)
{
    struct mb_gpu *gpu = coll->group->ep->gpu;
    return mb_gpu_holds(gpu, mb_coll_at(coll, step->out)) ||
           mb_gpu_holds(gpu, mb_coll_at(coll, step->in)) ||
           (step->kind == MB_STEP_CALC && mb_gpu_holds(gpu, mb_coll_at(coll, step->right)));
}

static mb_status copy(const mb_coll *coll, const struct mb_schedule_step *step)
{
    struct mb_gpu *gpu = coll->group->ep->gpu;
    struct mb_vector runs = {mb_coll_at(coll, step->out), step->run, step->stride,
                             (step->len + step->run - 1) / step->run};
    struct mb_cursor cursor = mb_cursor_of_vector(&runs);
    mb_status begun = mb_gpu_begin_pack(gpu, &cursor, mb_coll_at(coll, step->in), step->len, false);
    mb_status finished = mb_gpu_finish(gpu);
    return begun != MB_OK ? begun : finished;
}

static mb_status calculate(const mb_coll *coll, const struct mb_schedule_step *step)
{
    struct mb_gpu *gpu = coll->group->ep->gpu;
    size_t len = step->len, half = mb_round_up(len, MB_CACHE_LINE);
    char *in = aligned_alloc(MB_CACHE_LINE, 2 * half);
    if (in == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory to reduce %zu bytes of device memory", len);
    char *right = in + half;
    mb_status status = mb_gpu_copy(gpu, in, mb_coll_at(coll, step->in), len);
    if (status == MB_OK)
        status = mb_gpu_copy(gpu, right, mb_coll_at(coll, step->right), len);
    if (status == MB_OK) {
        mb_coll_calc(coll, right, in, right, len);
        status = mb_gpu_copy(gpu, mb_coll_at(coll, step->out), right, len);
    }
    free(in);
    return status;
}

void mb_coll_perform_with_gpu(mb_coll *coll, const struct mb_schedule_step *step)
{
    coll->result = step->kind == MB_STEP_CALC ? calculate(coll, step) : copy(coll, step);
    if (coll->result != MB_OK)
        snprintf(coll->cause, sizeof coll->cause, "%s: %s", mb_coll_kind_name(coll->desc.kind),
                 mb_last_error());
}
