/* The bare paths between ranks 0 and 1 that a floor is measured on. Every rank calls these. A
 * path stays open until the rank exits, and has no name that could outlive it. */
#ifndef MB_BENCH_RANK_FLOOR_PATH_H
#define MB_BENCH_RANK_FLOOR_PATH_H

#include "harness/rank.h"

/* Zeroed memory that the two share. NULL on other ranks, and on both if either fails. */
void *mb_floor_share_memory(struct mb_rank *rank, size_t bytes);

/* A TCP connection, to rank 0's address on interface. -1 on other ranks, and if either fails. */
int mb_floor_connect(struct mb_rank *rank, const char *interface);

#endif
