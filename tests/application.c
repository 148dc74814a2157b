/* An application for the tests of launchers. Its argument says what it does:
 *   reopen  open two endpoints in a row, and pass a message round a ring on each
 *   fail    rank 1 exits with status 7, while the others sleep
 *   stream  ranks 0 and 1 swap large messages until one fails; each first prints its process id */
#include <matchbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check(mb_status status)
{
    if (status < 0) {
        fprintf(stderr, "application: %s\n", mb_last_error());
        exit(EXIT_FAILURE);
    }
}

static void pass_round(mb_ep *ep, size_t len)
{
    static char in[4 << 20];
    static char out[sizeof in];
    int rank = mb_ep_rank(ep);
    int ranks = mb_ep_ranks(ep);
    mb_request *receive = NULL;
    check(mb_recv(ep, mb_key_of(0, (rank + ranks - 1) % ranks, 0), in, len, &receive));
    check(mb_send_wait(ep, mb_key_of(0, (rank + 1) % ranks, 0), out, len));
    check(mb_wait(ep, receive, NULL));
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    mb_ep *ep = NULL;
    check(mb_open(NULL, &ep));
    pass_round(ep, 8);
    if (strcmp(what, "fail") == 0) {
        if (mb_ep_rank(ep) != 1)
            pause();
        exit(7);
    }
    if (strcmp(what, "stream") == 0) {
        printf("rank %d streams as %d\n", mb_ep_rank(ep), (int)getpid());
        fflush(stdout);
        for (;;)
            pass_round(ep, 4 << 20);
    }
    mb_close(ep);
    check(mb_open(NULL, &ep));
    pass_round(ep, 8);
    printf("rank %d of %d on host %d\n", mb_ep_rank(ep), mb_ep_ranks(ep),
           mb_ep_host(ep, mb_ep_rank(ep)));
    mb_close(ep);
    return EXIT_SUCCESS;
}
