/* Pass a count round a ring of ranks.
 *
 *   cc ring.c -o ring $(pkg-config --cflags --libs matchbench)
 *   matchbench run -n 4 ./ring
 */
#include <matchbench.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONTEXT = 0, TAG = 7 };

static void check(mb_status status)
{
    if (status < 0) {
        fprintf(stderr, "ring: %s\n", mb_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    mb_ep *ep = NULL;
    check(mb_open(NULL, &ep));
    int rank = mb_ep_rank(ep);
    struct mb_key next = mb_key_of(CONTEXT, (rank + 1) % mb_ep_ranks(ep), TAG);

    int count = 0;
    mb_request *receive = NULL;
    struct mb_envelope envelope;
    check(mb_recv(ep, mb_key_of(CONTEXT, MB_ANY_SOURCE, TAG), &count, sizeof count, &receive));
    if (rank == 0)
        check(mb_send_wait(ep, next, &(int){1}, sizeof count));
    check(mb_wait(ep, receive, &envelope));
    printf("rank %d got %d from rank %d\n", rank, count, envelope.source);
    if (rank != 0)
        check(mb_send_wait(ep, next, &(int){count + 1}, sizeof count));

    mb_close(ep);
    return EXIT_SUCCESS;
}
