/* A board in shared memory, where the ranks of a job on one host meet without the supervisor.
 * It serves only the plain case. When a rank is dead, out of step, has a large share, or has
 * said something that the supervisor must hear first, all of them then meet there instead. */
#ifndef MB_HARNESS_BOARD_H
#define MB_HARNESS_BOARD_H

#include <matchbench.h>
#include <stdbool.h>

#define MB_BOARD_MAX_RANKS 256

struct mb_board_memory;

struct mb_board {
    struct mb_board_memory *memory; /* NULL if the ranks have no board */
    int rank;
    int ranks;
    uint32_t meetings; /* that this rank has come to */
};

/* Every rank of at most MB_BOARD_MAX_RANKS calls this. Either all get a board, or none does. */
void mb_board_open(struct mb_board *board, const struct mb_runtime *runtime);
void mb_board_close(struct mb_board *board);

/* Come to the next meeting. With plain false, it is sent on to the supervisor. */
void mb_board_arrive(struct mb_board *board, bool plain, const void *mine, size_t len);

/* Whether every rank has come or left, after waiting for that at most ns. */
bool mb_board_await(struct mb_board *board, uint64_t ns);

/* Copy out every rank's share. False, on every rank, if the meeting is not a plain one. */
bool mb_board_collect(const struct mb_board *board, size_t len, void *all);

/* Come to no more meetings. */
void mb_board_leave(struct mb_board *board);

#endif
