/* What the ranks learn about each other before a transport opens. */
#ifndef MB_RUNTIME_SETUP_H
#define MB_RUNTIME_SETUP_H

#include <matchbench/transport.h>

/* Given setup->runtime, rank and ranks, fill in the hosts, the secret and crowded. *host is the
 * caller's to free. Every rank calls this. */
mb_status mb_setup_meet(struct mb_setup *setup, int **host);

#endif
