/* The features that a program may use, beyond plain small sends and receives. */
#ifndef MB_CONFORMANCE_EXPLORER_FEATURE_H
#define MB_CONFORMANCE_EXPLORER_FEATURE_H

#include "conformance/explorer/program.h"

/* In the order in which the explorer gives them up, to get past a defect that it has found. */
enum mb_feature {
    MB_FEATURE_TRUNCATE = 1 << 0,
    MB_FEATURE_SELF = 1 << 1,
    MB_FEATURE_IOVEC = 1 << 2,
    MB_FEATURE_DISCARD = 1 << 3,
    MB_FEATURE_CANCEL = 1 << 4,
    MB_FEATURE_CLAIM = 1 << 5,
    MB_FEATURE_EMPTY = 1 << 6, /* a message of no bytes */
    MB_FEATURE_UNALIGNED = 1 << 7,
    MB_FEATURE_SSEND = 1 << 8,
    MB_FEATURE_WIDE_TAG = 1 << 9, /* above 255 */
    MB_FEATURE_PROBE = 1 << 10,
    MB_FEATURE_ANY_TAG = 1 << 11,
    MB_FEATURE_ANY_SOURCE = 1 << 12,
    MB_FEATURE_CONTEXT = 1 << 13, /* other than 0 */
    MB_FEATURE_LARGE = 1 << 14,   /* above MB_SMALL_MESSAGE */
    MB_FEATURE_LAST_LOOK = 1 << 15,
    MB_FEATURE_ALL = (1 << 16) - 1,
};

enum { MB_SMALL_MESSAGE = 32 };

/* The features that a target has, and whose results its own specification fixes. */
unsigned mb_features_offered(const struct mb_attr *attr);

unsigned mb_features_used(const struct mb_program *program);

/* Rewrite a body so that it does without these features. Settle it afterwards. */
void mb_features_strip(struct mb_program *program, unsigned features);

/* Their names with "+" between, or "none". */
struct mb_features_text {
    char text[192];
};
struct mb_features_text mb_features_text(unsigned features);

/* The length of a program's longest message. */
size_t mb_program_longest(const struct mb_program *program);

#endif
