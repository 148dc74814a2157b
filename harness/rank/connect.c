/* The task behind mb_job_connect(). */
#include "harness/rank.h"
#include <stdio.h>

MB_TASK(connect)
{
    (void)args;
    mb_ep *ep = mb_rank_ep(rank);
    int me = mb_rank_id(rank), ranks = mb_rank_count(rank);
    mb_rank_label(rank, "exchanging first messages");
    /* In turn t, the ranks whose numbers add up to t meet, and the lower one sends first. */
    for (int turn = 0; turn < ranks; turn++) {
        int peer = (turn + ranks - me) % ranks;
        struct mb_key key = mb_key_of(0, peer, 0);
        uint64_t word = 0;
        for (int leg = 0; leg < 2 && peer != me; leg++) {
            mb_status status = (leg == 0) == (me < peer)
                                   ? mb_send_wait(ep, key, &word, sizeof word)
                                   : mb_recv_wait(ep, key, &word, sizeof word, NULL);
            if (status != MB_OK) {
                fprintf(stderr, "%s\n", mb_last_error());
                mb_rank_abandon(rank);
            }
            mb_rank_step(rank);
        }
    }
    return NULL;
}
