/* Operands that any rank can work out, and their reduction one rank after another. It shares no
 * code with the stack's kernels. */
#ifndef MB_CONFORMANCE_CASES_COLL_SERIAL_H
#define MB_CONFORMANCE_CASES_COLL_SERIAL_H

#include <matchbench/coll.h>

enum mb_flavour {
    MB_FLAVOUR_EXACT,    /* on up to 8 ranks, nothing overflows or is rounded in any order */
    MB_FLAVOUR_WRAPPING, /* integer sums and products overflow */
    MB_FLAVOUR_ROUNDED,  /* floating-point results depend on the order */
};

struct mb_operands {
    struct mb_reduction reduction;
    enum mb_flavour flavour;
    int ranks;
    uint64_t seed;
};

/* A user's operator on 12-byte elements. Unless it is commutative, it multiplies matrices. */
struct mb_reduction mb_serial_user_operator(bool commutative);

size_t mb_serial_element_size(const struct mb_reduction *reduction);

/* Write count elements, from number first on: the reduction of the operands of ranks from to
 * to - 1. With one rank, they are its operands. */
void mb_serial_reduce(const struct mb_operands *operands, int from, int to, size_t first,
                      size_t count, void *out);

/* An element, for a message. */
struct mb_element_text {
    char text[48];
};
struct mb_element_text mb_serial_text(const struct mb_reduction *reduction, const void *element);

#endif
