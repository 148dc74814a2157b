/* With FI_THREAD_SAFE, a thread may cancel a receive while another makes progress (fi_domain(3)).
 * No message is ever sent here, so each receive must end with FI_ECANCELED (fi_endpoint(3)).
 *
 * Build: cc -o repro libfabric-threads-cancel.c -lfabric -pthread
 * Run:   ./repro psm3
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"
#include <pthread.h>

enum { BATCH = 100, RUN_SECONDS = 20 };

static atomic_bool over;

/* It is the queue's only reader. */
static void *read_completions(void *unused)
{
    while (!over)
        progress();
    return unused;
}

static void scenario(void)
{
    static struct op ops[BATCH];
    static char buf[BATCH];
    pthread_t reader;
    start_up(pthread_create(&reader, NULL, read_completions, NULL), "pthread_create");
    for (double until = seconds() + RUN_SECONDS; seconds() < until;) {
        doing("cancelling receives");
        for (int i = 0; i < BATCH; i++) {
            ops[i].done = false;
            ssize_t posted = fi_trecv(ep, &buf[i], 1, NULL, FI_ADDR_UNSPEC, 7, 0, &ops[i]);
            expect(posted == 0, "fi_trecv: %s", fi_strerror((int)-posted));
            fi_cancel(&ep->fid, &ops[i]);
        }
        for (int i = 0; i < BATCH; i++) {
            while (!ops[i].done)
                sched_yield();
            expect(ops[i].result.err == FI_ECANCELED, "a cancelled receive ended with: %s",
                   fi_strerror(ops[i].result.err));
        }
    }
    over = true;
    pthread_join(reader, NULL);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.ranks = 1, .threads = true}, scenario);
}
