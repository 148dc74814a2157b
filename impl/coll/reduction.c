/* Checking a reduction, and applying one to local buffers. */
#include "impl/coll/kernel.h"
#include "impl/util/compiler.h"
#include <matchbench/transport.h>

static const size_t sizes[MB_TYPE_COUNT] = {1, 1, 2, 2, 4, 4, 8, 8, sizeof(float), sizeof(double)};

size_t mb_type_size(enum mb_type type)
{
    return (size_t)type < MB_COUNT(sizes) ? sizes[type] : 0;
}

static MB_INLINE mb_status resolve(const struct mb_reduction *reduction, size_t *element,
                                   mb_kernel_fn **kernel)
{
    if (reduction->op == MB_OP_USER) {
        if (reduction->function == NULL || reduction->element_size == 0)
            return mb_fail(MB_ERR_ARG, "a user's operator needs a function and an element size");
        *element = reduction->element_size;
        *kernel = NULL;
        return MB_OK;
    }
    if ((unsigned)reduction->op > MB_OP_USER)
        return mb_fail(MB_ERR_ARG, "there is no operator %d", (int)reduction->op);
    if ((unsigned)reduction->type >= MB_TYPE_COUNT)
        return mb_fail(MB_ERR_ARG, "there is no type %d", (int)reduction->type);
    mb_kernel_fn *found = mb_kernel_set(0)->kernels[reduction->type][reduction->op];
    if (found == NULL)
        return mb_fail(MB_ERR_ARG, "the operator %s takes integers, not %s",
                       mb_op_name(reduction->op), mb_type_name(reduction->type));
    *element = sizes[reduction->type];
    *kernel = found;
    return MB_OK;
}

mb_status mb_reduction_resolve(const struct mb_reduction *reduction, size_t *element,
                               mb_kernel_fn **kernel)
{
    return resolve(reduction, element, kernel);
}

mb_status mb_reduce_local(const struct mb_reduction *reduction, const void *in, void *inout,
                          size_t bytes)
{
    if (reduction == NULL || (bytes != 0 && (in == NULL || inout == NULL)))
        return mb_fail(MB_ERR_ARG, "a local reduction needs an operator and two buffers");
    size_t element = 1;
    mb_kernel_fn *kernel = NULL;
    mb_status status = resolve(reduction, &element, &kernel);
    if (status != MB_OK)
        return status;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every type has a size
    if (bytes != element && bytes % element != 0)
        return mb_fail(MB_ERR_ARG, "%zu bytes are not a whole number of %zu-byte elements", bytes,
                       element);
    if (kernel != NULL)
        kernel(inout, in, inout, bytes);
    else if (bytes != 0)
        reduction->function(reduction->context, in, inout, bytes / element);
    return MB_OK;
}
