/* A barrier in shared memory, where the ranks of a job on one host meet without the supervisor.
 * It serves only the plain case. When a rank is dead, out of step, has a large share, or has
 * said something that the supervisor must hear first, all of them then meet there instead. */
#ifndef MB_HARNESS_RANK_SHM_BARRIER_H
#define MB_HARNESS_RANK_SHM_BARRIER_H

#include <matchbench.h>
#include <stdbool.h>

#define MB_SHM_BARRIER_MAX_RANKS 256

struct mb_shm_barrier_memory;

struct mb_shm_barrier {
    struct mb_shm_barrier_memory *memory; /* NULL if the ranks have no shared barrier */
    int rank;
    int ranks;
    uint32_t barriers; /* that this rank has come to */
};

/* Every rank of at most MB_SHM_BARRIER_MAX_RANKS calls this. Either all get a shared barrier, or
 * none does. */
void mb_shm_barrier_open(struct mb_shm_barrier *shm_barrier, const struct mb_runtime *runtime);
void mb_shm_barrier_close(struct mb_shm_barrier *shm_barrier);

/* Come to the next barrier. With plain false, it is sent on to the supervisor. */
void mb_shm_barrier_arrive(struct mb_shm_barrier *shm_barrier, bool plain, const void *mine,
                           size_t len);

/* Whether every rank has come or left, after waiting for that at most ns. */
bool mb_shm_barrier_await(struct mb_shm_barrier *shm_barrier, uint64_t ns);

/* Copy out every rank's share. False, on every rank, if the barrier is not a plain one. */
bool mb_shm_barrier_collect(const struct mb_shm_barrier *shm_barrier, size_t len, void *all);

/* Come to no more barriers. */
void mb_shm_barrier_leave(struct mb_shm_barrier *shm_barrier);

#endif
