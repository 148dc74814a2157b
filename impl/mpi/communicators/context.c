/* Finding a context for a new communicator. The members pool which contexts they use, pick a free
 * one, and confirm that each could take it: another thread may have been quicker. */
#include "impl/mpi/communicators/comm.h"
#include "impl/mpi/p2p/request.h"
#include "impl/util/random.h"
#include <string.h>

enum { CONTEXTS = 16384, WORDS = CONTEXTS / 64 };

static uint64_t in_use[WORDS] = {(1U << MB_MPI_FIRST_FREE_CONTEXT) - 1};

struct voters {
    struct mb_mpi_comm *parent;
    const struct mb_mpi_group *subgroup;
    int tag;
};

static bool is_set(const uint64_t *set, uint32_t context)
{
    return set[context / 64] >> context % 64 & 1;
}

/* A subgroup has no context for collectives yet, so its first member gathers and answers. */
static int unite_by_messages(const struct voters *voters, uint64_t *words, size_t count)
{
    const struct mb_mpi_group *group = voters->subgroup;
    size_t bytes = count * sizeof *words;
    uint64_t tag = mb_random_mix((uint64_t)voters->parent->context << 32 | (uint32_t)voters->tag) %
                   mb_ep_attr(mb_mpi.ep)->max_tag;
    struct mb_key key = mb_key_of(MB_MPI_SETUP_CONTEXT, group->members[0], tag);
    if (group->rank != 0) {
        MB_TRY(mb_mpi_exchange(key, words, bytes, true));
        return mb_mpi_exchange(key, words, bytes, false);
    }
    for (int rank = 1; rank < group->size; rank++) {
        uint64_t theirs[WORDS];
        key.rank = group->members[rank];
        MB_TRY(mb_mpi_exchange(key, theirs, bytes, false));
        for (size_t i = 0; i < count; i++)
            words[i] |= theirs[i];
    }
    for (int rank = 1; rank < group->size; rank++) {
        key.rank = group->members[rank];
        MB_TRY(mb_mpi_exchange(key, words, bytes, true));
    }
    return MPI_SUCCESS;
}

/* OR the words of all voters together. */
static int unite(const struct voters *voters, uint64_t *words, size_t count)
{
    if (voters->subgroup != NULL)
        return unite_by_messages(voters, words, count);
    struct mb_coll_desc desc = {.size = sizeof desc,
                                .kind = MB_COLL_ALLREDUCE,
                                .send = MB_IN_PLACE,
                                .recv = words,
                                .bytes = count * sizeof *words,
                                .reduction = {.op = MB_OP_BOR, .type = MB_TYPE_UINT64}};
    return mb_mpi_run_collective(voters->parent, &desc);
}

static bool take(uint32_t context)
{
    mb_mpi_lock();
    bool was_free = !is_set(in_use, context);
    in_use[context / 64] |= UINT64_C(1) << context % 64;
    mb_mpi_unlock();
    return was_free;
}

void mb_mpi_context_release(uint32_t context)
{
    mb_mpi_lock();
    in_use[context / 64] &= ~(UINT64_C(1) << context % 64);
    mb_mpi_unlock();
}

int mb_mpi_context_agree(struct mb_mpi_comm *parent, const struct mb_mpi_group *subgroup, int tag,
                         uint32_t *out)
{
    struct voters voters = {parent, subgroup, tag};
    uint32_t limit = (uint32_t)mb_min(CONTEXTS, (size_t)mb_ep_attr(mb_mpi.ep)->max_context + 1);
    /* After a clash, rivals start their searches at different places. */
    uint64_t seed = (uint64_t)parent->context << 32 | (uint32_t)tag;
    for (uint32_t start = 0;; start = (uint32_t)mb_random_below(&seed, limit)) {
        uint64_t used[WORDS];
        mb_mpi_lock();
        memcpy(used, in_use, sizeof used);
        mb_mpi_unlock();
        MB_TRY(unite(&voters, used, WORDS));
        uint32_t passed = 0;
        while (passed < limit && is_set(used, (start + passed) % limit))
            passed++;
        MB_TRY(MB_REQUIRE(passed < limit, MPI_ERR_OTHER,
                          "all %u contexts are in use: free some communicators", limit));
        *out = (start + passed) % limit;
        bool taken = take(*out);
        uint64_t clash = !taken;
        int result = unite(&voters, &clash, 1);
        if (taken && (clash || result != MPI_SUCCESS))
            mb_mpi_context_release(*out);
        if (!clash || result != MPI_SUCCESS)
            return result;
    }
}
