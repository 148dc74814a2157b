/* Where a rank is in its task, for the report of a hang or a crash. */
#ifndef MB_HARNESS_PLACE_H
#define MB_HARNESS_PLACE_H

#include <stdint.h>

/* All of it is zero when a task begins. */
struct mb_rank_place {
    uint64_t number;       /* of the variant, from 1; 0 before the first */
    uint8_t required_done; /* 1 once the variant's required checks are done */
    char rule[96];         /* the id of the rule in force */
    char check[96];        /* the id of what the rank waits for, or "" */
    char variant[256];
    char activity[256]; /* for people: the latest mb_rank_label() */
};

#endif
