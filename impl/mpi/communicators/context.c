/* Finding contexts for a new communicator.
 *
 * A rising ticket names them, so a message that a freed communicator left behind reaches none of
 * its successors until the target's contexts have all come round. Each member reserves the lowest
 * ticket that it may use, and the members compare them. If they differ, because the members have
 * different pasts or are making several communicators at once, all try again from the highest. */
#include "impl/mpi/p2p/request.h"
#include "impl/util/random.h"

enum { MOST_SLOTS = 32768, FIXED_SLOTS = MB_MPI_FIRST_FREE_CONTEXT / MB_MPI_CONTEXTS_EACH };
#define NONE_LEFT INT64_MAX

static bool taken[MOST_SLOTS]; /* by a communicator or a vote */
static int64_t next_ticket;

static int64_t tickets_offered(void)
{
    return ((int64_t)mb_ep_attr(mb_mpi.ep)->max_context + 1) / MB_MPI_CONTEXTS_EACH;
}

static int64_t slots(void)
{
    return tickets_offered() < MOST_SLOTS ? tickets_offered() : MOST_SLOTS;
}

static uint32_t context_of(int64_t ticket)
{
    return (uint32_t)(ticket % (tickets_offered() / slots() * slots()) * MB_MPI_CONTEXTS_EACH);
}

void mb_mpi_context_release(uint32_t context)
{
    mb_mpi_lock();
    taken[context / MB_MPI_CONTEXTS_EACH % slots()] = false;
    mb_mpi_unlock();
}

void mb_mpi_vote_cast(struct mb_mpi_vote *vote)
{
    int64_t count = slots();
    /* Rival votes could shut each other out for ever, unless they move on by different steps. */
    int64_t from = vote->bounds[0];
    if (vote->rounds++ > 1)
        from += (int64_t)mb_random_below(&vote->seed, vote->rounds);
    mb_mpi_lock();
    from = from > next_ticket ? from : next_ticket;
    vote->ticket = NONE_LEFT;
    for (int64_t ticket = from; ticket < from + count && vote->ticket == NONE_LEFT; ticket++) {
        if (ticket % count >= FIXED_SLOTS && !taken[ticket % count]) {
            taken[ticket % count] = true;
            vote->ticket = ticket;
        }
    }
    mb_mpi_unlock();
    vote->bounds[0] = vote->ticket;
    vote->bounds[1] = -vote->ticket;
}

struct mb_coll_desc mb_mpi_vote_desc(struct mb_mpi_vote *vote)
{
    return (struct mb_coll_desc){.size = sizeof(struct mb_coll_desc),
                                 .kind = MB_COLL_ALLREDUCE,
                                 .send = MB_IN_PLACE,
                                 .recv = vote->bounds,
                                 .bytes = sizeof vote->bounds,
                                 .reduction = {.op = MB_OP_MAX, .type = MB_TYPE_INT64}};
}

int mb_mpi_vote_count(struct mb_mpi_vote *vote, int result)
{
    if (result == MPI_SUCCESS)
        result = MB_REQUIRE(vote->bounds[0] != NONE_LEFT && vote->rounds < 2 * MOST_SLOTS,
                            MPI_ERR_OTHER, "all contexts are in use: free some communicators");
    if (result == MPI_SUCCESS && vote->bounds[0] == -vote->bounds[1]) {
        vote->context = context_of(vote->ticket);
        mb_mpi_lock();
        next_ticket = next_ticket > vote->ticket ? next_ticket : vote->ticket + 1;
        mb_mpi_unlock();
    } else if (vote->ticket != NONE_LEFT) {
        mb_mpi_context_release(context_of(vote->ticket));
    }
    return result;
}

int mb_mpi_context_agree(struct mb_mpi_comm *parent, uint32_t *context)
{
    struct mb_mpi_vote vote = {.seed = parent->context};
    struct mb_coll_desc desc = mb_mpi_vote_desc(&vote);
    while ((*context = vote.context) == 0) {
        mb_mpi_vote_cast(&vote);
        MB_TRY(mb_mpi_vote_count(&vote, mb_mpi_run_collective(parent, &desc)));
    }
    return MPI_SUCCESS;
}

/* ---- Among processes that have no communicator yet, over a binomial tree ---- */

int mb_mpi_setup_exchange(int world_rank, uint64_t label, void *buf, size_t bytes, bool send)
{
    uint64_t tag = mb_random_mix(label) % mb_ep_attr(mb_mpi.ep)->max_tag;
    return mb_mpi_exchange(mb_key_of(MB_MPI_SETUP_CONTEXT, world_rank, tag), buf, bytes, send);
}

int mb_mpi_setup_bcast(const struct mb_mpi_group *group, int root, uint64_t label, void *buf,
                       size_t bytes)
{
    int me = (group->rank - root + group->size) % group->size;
    for (int bit = 1; bit < group->size; bit *= 2) {
        int other = me ^ bit;
        if (me < 2 * bit && other < group->size)
            MB_TRY(mb_mpi_setup_exchange(group->members[(other + root) % group->size], label, buf,
                                         bytes, me < bit));
    }
    return MPI_SUCCESS;
}

static int compare_tickets(const struct mb_mpi_group *group, uint64_t label, int64_t bounds[2])
{
    for (int bit = 1; bit < group->size && group->rank % bit == 0; bit *= 2) {
        int other = group->rank ^ bit;
        int64_t theirs[2] = {bounds[0], bounds[1]};
        if (other < group->size)
            MB_TRY(mb_mpi_setup_exchange(group->members[other], label, theirs, sizeof theirs,
                                         other < group->rank));
        for (size_t i = 0; i < MB_COUNT(theirs); i++)
            bounds[i] = bounds[i] > theirs[i] ? bounds[i] : theirs[i];
    }
    return mb_mpi_setup_bcast(group, 0, label, bounds, 2 * sizeof *bounds);
}

int mb_mpi_setup_agree(const struct mb_mpi_group *group, uint64_t label, uint32_t *context)
{
    struct mb_mpi_vote vote = {.seed = label};
    while ((*context = vote.context) == 0) {
        mb_mpi_vote_cast(&vote);
        MB_TRY(mb_mpi_vote_count(&vote, compare_tickets(group, label, vote.bounds)));
    }
    return MPI_SUCCESS;
}

uint64_t mb_mpi_setup_label(const char *text)
{
    uint64_t label = 0;
    while (*text != '\0')
        label = mb_random_mix(label + (unsigned char)*text++);
    return label;
}
