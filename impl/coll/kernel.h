/* The loops that apply the built-in operators, one set for each width of vector. */
#ifndef MB_COLL_KERNEL_H
#define MB_COLL_KERNEL_H

#include <matchbench/coll.h>

#define MB_TYPE_COUNT (MB_TYPE_DOUBLE + 1)

/* out = left OP right, at any alignment. out is one of the inputs or overlaps neither. */
typedef void mb_kernel_fn(void *out, const void *left, const void *right, size_t bytes);

struct mb_kernel_set {
    const char *name;
    mb_kernel_fn *kernels[MB_TYPE_COUNT][MB_OP_USER]; /* NULL where the pair is not valid */
};

/* The sets that this processor can run, fastest first; NULL past the last, which is portable. */
const struct mb_kernel_set *mb_kernel_set(unsigned index);

/* Check a reduction. *kernel is NULL for a user's operator. */
mb_status mb_reduction_resolve(const struct mb_reduction *reduction, size_t *element,
                               mb_kernel_fn **kernel);

#endif
