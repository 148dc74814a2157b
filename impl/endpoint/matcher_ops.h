/* Taking in a matcher's table, which may be older or newer than ours. */
#ifndef MB_ENDPOINT_MATCHER_OPS_H
#define MB_ENDPOINT_MATCHER_OPS_H

#include <matchbench/transport.h>

/* Copy a matcher's table, and fill each absent operation but the blocking ones. MB_ERR_ARG if one
 * that every matcher needs is absent. */
mb_status mb_matcher_ops_adopt(const char *name, const struct mb_matcher_ops *theirs,
                               struct mb_matcher_ops *ours);

/* Make every operation answer MB_ERR_UNSUPPORTED whose capability is not in the set. */
void mb_matcher_ops_restrict(struct mb_matcher_ops *ops, uint64_t capabilities);

#endif
