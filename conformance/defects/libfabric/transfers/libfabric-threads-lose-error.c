/* With FI_THREAD_SAFE, several threads may read one completion queue, and each error completion
 * must reach one of them (fi_domain(3)). A peek that misses ends with FI_ENOMSG.
 *
 * Build: cc -o repro libfabric-threads-lose-error.c -lfabric -pthread
 * Run:   ./repro psm3
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"
#include <pthread.h>

enum { THREADS = 4, RUN_SECONDS = 20 };

static void *peek_in_vain(void *argument)
{
    struct op *op = argument;
    struct fi_msg_tagged message = {.addr = FI_ADDR_UNSPEC, .tag = 7, .context = op};
    for (double until = seconds() + RUN_SECONDS; seconds() < until;) {
        op->done = false;
        POST(fi_trecvmsg(ep, &message, FI_PEEK | FI_COMPLETION));
        double since = seconds();
        while (!op->done) {
            expect(seconds() - since < HANG_SECONDS, "a peek got no completion");
            progress();
        }
        expect(op->result.err == FI_ENOMSG, "a peek ended with: %s", fi_strerror(op->result.err));
    }
    return NULL;
}

static void scenario(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        start_up(pthread_create(&threads[i], NULL, peek_in_vain, new_op()), "pthread_create");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.ranks = 1, .threads = true}, scenario);
}
