/* The calls that complete requests, from several threads. */
#include "conformance/cases/mpi/site/thread/team.h"
#include <sched.h>
#include <unistd.h>

/* ---- Each thread completes lists of its own requests: receives at even places, sends at odd ----
 */

enum { WAIT, WAITALL, WAITANY, WAITSOME, TESTALL, TESTANY, TESTSOME, WAITING_CALLS };
static const char *const waits[] = {"MPI_Wait",    "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome",
                                    "MPI_Testall", "MPI_Testany", "MPI_Testsome"};
#define LIST 12

/* Complete some of a list of count requests, left of which are active. Returns how many. */
static int complete(struct worker *w, int call, int count, int left, MPI_Request *requests,
                    int *indices, MPI_Status *statuses)
{
    int done = 1;
    for (int i = 0; i < count; i++)
        indices[i] = call == WAIT ? left - 1 : i;
    switch (call) {
    case WAIT: ASK(MPI_Wait, &requests[left - 1], statuses); break;
    case WAITALL: ASK(MPI_Waitall, count, requests, statuses); break;
    case WAITANY: ASK(MPI_Waitany, count, requests, indices, statuses); break;
    case WAITSOME: ASK(MPI_Waitsome, count, requests, &done, indices, statuses); break;
    case TESTALL: ASK(MPI_Testall, count, requests, &done, statuses); break;
    case TESTANY: ASK(MPI_Testany, count, requests, indices, &done, statuses); break;
    default: ASK(MPI_Testsome, count, requests, &done, indices, statuses); break;
    }
    if (call != WAITSOME && call != TESTSOME && done != 0)
        done = call == WAITALL || call == TESTALL ? count : 1;
    require(w, expect(w, "outcount", "a count within the list:", done >= 0 && done <= left, 1));
    for (int i = 0; i < done; i++)
        require(w, expect(w, "index",
                          "an index within the list:", (unsigned)indices[i] < (unsigned)count, 1));
    done > 0 ? step(w) : (void)sched_yield();
    return done;
}

static void complete_lists(struct worker *w)
{
    int call = *(int *)w->shared / 2, persistent = *(int *)w->shared % 2;
    char *bufs = buffer_of(w, LIST * LONGEST);
    MPI_Request requests[LIST];
    for (int round = 0; round < rounds_of(w, call < TESTALL ? 6 : 24); round++) {
        int first = (round * THREADS + w->index) * LIST, indices[LIST];
        MPI_Status statuses[LIST];
        for (int i = 0; i < LIST; i++) {
            char *buf = bufs + i * LONGEST;
            int tag = w->index * LIST + i / 2, len = (int)message(w, first + i).len;
            if (i % 2 == 1)
                mb_buffer_fill(buf, message(w, first + i));
            if (i % 2 == 1)
                DO(MPI_Isend, buf, len, MPI_BYTE, w->peer, tag, w->comm, &requests[i]);
            else if (!persistent)
                DO(MPI_Irecv, buf, LONGEST, MPI_BYTE, w->peer, tag, w->comm, &requests[i]);
            else if (round == 0)
                DO(MPI_Recv_init, buf, LONGEST, MPI_BYTE, w->peer, tag, w->comm, &requests[i]);
            if (i % 2 == 0 && persistent)
                DO(MPI_Start, &requests[i]);
        }
        for (int left = LIST, done, seen[LIST] = {0}; left > 0; left -= done) {
            done = complete(w, call, LIST, left, requests, indices, statuses);
            for (int i = 0, at; i < done; i++) {
                require(w, expect(w, "once", "earlier completions:", seen[at = indices[i]]++, 0));
                if (at % 2 == 0)
                    expect_message(w, bufs + at * LONGEST, &statuses[i], first + at + 1);
            }
        }
    }
    for (int i = 0; i < LIST && persistent; i += 2)
        DO(MPI_Request_free, &requests[i]);
}

MB_MPI_BODY(waits)
{
    for (int n = 0; n < 2 * WAITING_CALLS; n++)
        if (mb_mpi_variant(c, waits[n / 2], "form=%s", n % 2 ? "persistent" : "nonblocking"))
            run_team(c, complete_lists, &n, false);
}

/* ---- Three threads block, and the fourth later does what lets each go on ---- */

enum release { BY_SEND, BY_CANCEL, BY_GREQUEST, RELEASES };

struct blocked {
    int call;
    enum release release;
    MPI_Request requests[THREADS];
};

static int query(void *unused, MPI_Status *status)
{
    (void)unused;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 0);
}

static int forget(void *unused)
{
    (void)unused;
    return MPI_SUCCESS;
}

static int refuse(void *unused, int complete)
{
    (void)complete;
    return forget(unused);
}

static void release_all(struct worker *w, struct blocked *b, int round)
{
    usleep(100 * (round % 8));
    for (int i = 1; i < THREADS; i++) {
        int thread = 1 + (i + round) % (THREADS - 1), value = round * THREADS + thread;
        if (b->release == BY_SEND)
            DO(MPI_Send, &value, 1, MPI_INT, w->rank, thread, w->comm);
        else if (b->release == BY_CANCEL)
            DO(MPI_Cancel, &b->requests[thread]);
        else
            DO(MPI_Grequest_complete, b->requests[thread]);
    }
}

static void block_and_release(struct worker *w)
{
    struct blocked *b = w->shared;
    for (int round = 0; round < rounds_of(w, 4); round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        int value = -1, index, cancelled = -1;
        if (w->index > 0 && b->release == BY_GREQUEST)
            DO(MPI_Grequest_start, query, forget, refuse, NULL, &request);
        else if (w->index > 0)
            DO(MPI_Irecv, &value, 1, MPI_INT, w->rank, w->index, w->comm, &request);
        b->requests[w->index] = request;
        meet(w);
        if (w->index == 0) {
            release_all(w, b, round);
        } else {
            expect(w, "outcount",
                   "completed requests:", complete(w, b->call, 1, 1, &request, &index, &status), 1);
            DO(MPI_Test_cancelled, &status, &cancelled);
            expect(w, "cancelled", "cancelled:", cancelled != 0, b->release == BY_CANCEL);
            expect(w, "data", "value", value,
                   b->release == BY_SEND ? round * THREADS + w->index : -1);
        }
        meet(w);
    }
}

MB_MPI_BODY(blocked)
{
    static const char *const releases[] = {"MPI_Send", "MPI_Cancel", "MPI_Grequest_complete"};
    for (int n = 0; n < TESTALL * RELEASES; n++) {
        struct blocked b = {.call = n / RELEASES, .release = n % RELEASES};
        /* One rank is enough, and leaves the cores to its threads. */
        if (!mb_mpi_variant(c, waits[b.call], "via=%s", releases[b.release]) ||
            !mb_mpi_needs(c, releases[b.release]))
            continue;
        if (mb_case_rank(c) == 0)
            run_team(c, block_and_release, &b, false);
        mb_case_barrier_still(c);
    }
}
