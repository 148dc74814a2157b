/* Every rank exchanges messages with every other. Between a short round and a long one, rank 0
 * prints its memory and the processor time of an empty poll, while all its peers are quiet. */
#include "impl/util/clock.h"
#include <matchbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT = 8, LONG = 100000, POLLS = 100000 };

static void require(int condition)
{
    if (!condition) {
        fprintf(stderr, "all_to_all: wrong data, or an error: %s\n", mb_last_error());
        exit(EXIT_FAILURE);
    }
}

static void exchange(mb_ep *ep, size_t len)
{
    static unsigned char out[LONG], in[LONG];
    int rank = mb_ep_rank(ep);
    int ranks = mb_ep_ranks(ep);
    for (int step = 1; step < ranks; step++) {
        int from = (rank + ranks - step) % ranks;
        mb_request *req = NULL;
        memset(out, rank + step, len);
        require(mb_recv(ep, mb_key_of(0, from, len), in, len, &req) == MB_PENDING);
        require(mb_send_wait(ep, mb_key_of(0, (rank + step) % ranks, len), out, len) == MB_OK);
        require(mb_wait(ep, req, NULL) == MB_OK);
        require(in[0] == (unsigned char)(from + step) && memcmp(in, in + 1, len - 1) == 0);
    }
}

/* Private and shared pages, and page tables; not the pages of program files. */
static long memory_kib(void)
{
    static const char *const fields[] = {"RssAnon:", "RssShmem:", "VmPTE:"};
    char line[256];
    long total = 0;
    FILE *status = fopen("/proc/self/status", "r");
    require(status != NULL);
    while (fgets(line, sizeof line, status) != NULL) {
        for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++) {
            if (strncmp(line, fields[i], strlen(fields[i])) == 0)
                total += strtol(line + strlen(fields[i]), NULL, 10);
        }
    }
    fclose(status);
    return total;
}

static double poll_ns(mb_ep *ep)
{
    uint64_t start = mb_clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < POLLS; i++)
        mb_progress(ep);
    return (double)(mb_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / POLLS;
}

int main(void)
{
    mb_ep *ep = NULL;
    require(mb_open(NULL, &ep) == MB_OK);
    exchange(ep, SHORT);
    if (mb_ep_rank(ep) == 0) {
        long memory = memory_kib();
        poll_ns(ep);
        printf("%ld KiB, %.1f ns a poll\n", memory, poll_ns(ep));
    }
    exchange(ep, LONG);
    mb_close(ep);
    return EXIT_SUCCESS;
}
