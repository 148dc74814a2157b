/* The tcp link, for its module and for links that use it as a side channel. */
#ifndef MB_TCP_LINK_H
#define MB_TCP_LINK_H

#include <matchbench/transport.h>

extern const struct mb_link_ops mb_tcp_ops;
extern const struct mb_setting mb_tcp_settings[];

/* A descriptor that is readable whenever something has come. Ask before the first progress. */
int mb_tcp_wait_fd(void *self);

#endif
