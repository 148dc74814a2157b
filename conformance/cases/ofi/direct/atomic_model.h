/* What each of libfabric's atomic operations does to each type, by fi_atomic(3). */
#ifndef MB_CONFORMANCE_CASES_OFI_DIRECT_ATOMIC_MODEL_H
#define MB_CONFORMANCE_CASES_OFI_DIRECT_ATOMIC_MODEL_H

#include <rdma/fi_domain.h>
#include <stdbool.h>

#define MB_FI_LARGEST_ELEMENT 32

enum mb_fi_kind { MB_FI_SIGNED, MB_FI_UNSIGNED, MB_FI_REAL, MB_FI_COMPLEX };

struct mb_fi_type {
    const char *name;
    enum fi_datatype type;
    enum mb_fi_kind kind;
    size_t size;
};

/* NULL if libfabric's headers here have no such type. */
const struct mb_fi_type *mb_fi_type_named(const char *name);
enum fi_op mb_fi_op_named(const char *name);

/* Whether the manual's expression for the operation means anything for the type. */
bool mb_fi_model_defines(const struct mb_fi_type *type, enum fi_op op);

/* An element on which the operation is exact and does not overflow. Zeros, extremes and equal
 * values are all likely. */
void mb_fi_model_draw(const struct mb_fi_type *type, enum fi_op op, uint64_t random, void *element);

void mb_fi_model_apply(const struct mb_fi_type *type, enum fi_op op, void *target,
                       const void *operand, const void *compare);

/* By value, since a long double has padding and a zero has a sign. */
bool mb_fi_model_equal(const struct mb_fi_type *type, const void *one, const void *other);

#endif
