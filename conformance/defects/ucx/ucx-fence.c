/* A get before a fence is complete before a put after it starts, so it cannot see what the put
 * writes (ucp.h, ucp_worker_fence).
 *
 *   cc ucx-fence.c -o repro -pthread -lucp -lucs
 *   UCX_NET_DEVICES=lo ./repro
 */
#include "ucx-scaffold.h"
#include <pthread.h>
#include <unistd.h>

static _Atomic int issued;

static void *serve(void *unused)
{
    usleep(100000);
    while (!issued)
        ucp_worker_progress(receiver);
    return unused;
}

int main(void)
{
    static char seen[1 << 20];
    ucp_rkey_h rkey;
    start(UCP_FEATURE_RMA);
    char *target = map(sizeof seen, 0, &rkey);
    void *get = ucp_get_nbx(to_receiver, seen, sizeof seen, (uintptr_t)target, rkey, &plain);
    pthread_t thread; /* since a fence may wait for the target */
    pthread_create(&thread, NULL, serve, NULL);
    must(ucp_worker_fence(sender));
    void *put = ucp_put_nbx(to_receiver, "x", 1, (uintptr_t)&target[sizeof seen - 1], rkey, &plain);
    issued = 1;
    pthread_join(thread, NULL);
    finish(get);
    finish(put);
    expect(seen[sizeof seen - 1] == 0, "the get saw the later put");
    return 0;
}
