/* The reference stack: a matcher that is built on links. */
#ifndef MB_PROTO_PROTO_H
#define MB_PROTO_PROTO_H

#include <matchbench/transport.h>

struct mb_stack;

/* Which peers a link serves. A rank always reaches itself. */
enum mb_reach { MB_REACH_ALL, MB_REACH_THIS_HOST, MB_REACH_OTHER_HOSTS };

/* The table for a stack that was made with this setup, which is its self. */
struct mb_matcher_ops mb_proto_ops_for(const struct mb_setup *setup);

extern const struct mb_setting mb_proto_settings[];

/* Make a stack, and add links until every peer has one. setup must outlive it. */
mb_status mb_proto_create(const struct mb_setup *setup, struct mb_stack **stack);

/* Every rank calls this at once, and it fails on all if it fails on one. */
mb_status mb_proto_add_link(struct mb_stack *stack, const struct mb_transport *transport,
                            enum mb_reach reach);

void mb_proto_describe(const struct mb_stack *stack, struct mb_attr *attr);

/* stack may be NULL. */
void mb_proto_destroy(struct mb_stack *stack);

#endif
