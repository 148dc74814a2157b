
/* ---- The calls into MPI ---- */

#include <mpi.h>

static MPI_Comm contexts[CONTEXTS];
static MPI_Request requests[ACTIONS];
static MPI_Message messages[ACTIONS];

static void quit(int status)
{
    poll(NULL, 0, 300); /* an abort can make the launcher drop what was just printed */
    MPI_Abort(MPI_COMM_WORLD, status);
    _exit(status);
}

static void lib_open(int argc, char **argv, void *memory, size_t size)
{
    (void)memory, (void)size;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != RANKS) {
        fprintf(stderr, "run this with %d ranks\n", RANKS);
        quit(2);
    }
    for (int i = 0; i < CONTEXTS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &contexts[i]);
}

static void lib_close(void)
{
    MPI_Finalize();
}

static void lib_progress(void)
{
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* Wait for all ranks, and give each the greatest of their values for each action. */
static void lib_share(double *values)
{
    MPI_Allreduce(MPI_IN_PLACE, values, ACTIONS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static int peer_of(const struct action *a)
{
    return a->peer == ANY_SOURCE ? MPI_ANY_SOURCE : a->peer;
}

static int tag_of(const struct action *a)
{
    return a->tag == ANY_TAG ? MPI_ANY_TAG : (int)a->tag;
}

static void lib_start(int i)
{
    const struct action *a = &program[i];
    void *buf = buffers[i].iov[0].iov_base;
    int count = (int)a->len;
    MPI_Datatype type = MPI_BYTE;
    if (a->pieces != 0 && a->len != 0) {
        int lengths[8];
        MPI_Aint places[8];
        for (int p = 0; p < a->pieces; p++) {
            lengths[p] = (int)a->piece[p];
            MPI_Get_address(buffers[i].iov[p].iov_base, &places[p]);
        }
        MPI_Type_create_hindexed(a->pieces, lengths, places, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        buf = MPI_BOTTOM;
        count = 1;
    }
    if (a->verb == SEND)
        MPI_Isend(buf, count, type, a->peer, tag_of(a), contexts[a->context], &requests[i]);
    else if (a->verb == SSEND)
        MPI_Issend(buf, count, type, a->peer, tag_of(a), contexts[a->context], &requests[i]);
    else if (a->verb == TAKE)
        MPI_Imrecv(buf, count, type, &messages[a->of], &requests[i]);
    else
        MPI_Irecv(buf, count, type, peer_of(a), tag_of(a), contexts[a->context], &requests[i]);
    if (type != MPI_BYTE)
        MPI_Type_free(&type);
}

static void read_status(MPI_Status *status, struct envelope *got)
{
    int count = 0;
    MPI_Get_count(status, MPI_BYTE, &count);
    *got = (struct envelope){false, status->MPI_SOURCE, (uint64_t)status->MPI_TAG, (size_t)count};
}

/* got is NULL for a send. */
static bool lib_test(int i, bool cancelling, struct envelope *got)
{
    MPI_Status status;
    int done = 0;
    int cancelled = 0;
    memset(&status, 0x5a, sizeof status);
    MPI_Test(&requests[i], &done, &status);
    if (done && cancelling)
        MPI_Test_cancelled(&status, &cancelled);
    if (cancelled)
        got->cancelled = true;
    else if (done && got != NULL)
        read_status(&status, got);
    return done;
}

static bool lib_look(int i, struct envelope *got)
{
    const struct action *a = &program[i];
    MPI_Status status;
    int found = 0;
    memset(&status, 0x5a, sizeof status);
    if (a->verb == CLAIM)
        MPI_Improbe(peer_of(a), tag_of(a), contexts[a->context], &found, &messages[i], &status);
    else
        MPI_Iprobe(peer_of(a), tag_of(a), contexts[a->context], &found, &status);
    if (found)
        read_status(&status, got);
    return found;
}

static void lib_cancel(int i)
{
    MPI_Cancel(&requests[i]);
}

static void lib_discard(int claim)
{
    fprintf(stderr, "MPI cannot discard what action %d claimed\n", claim);
    quit(2);
}
