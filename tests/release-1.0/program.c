/* A program of release 1.0: it names its library, passes a message round the ranks, and sums. */
#include <matchbench.h>
#include <matchbench/coll.h>
#include <stdio.h>
#include <stdlib.h>

static void check(mb_status status)
{
    if (status < MB_OK) {
        fprintf(stderr, "%s\n", mb_last_error());
        exit(1);
    }
}

static int32_t pass_round(mb_ep *ep)
{
    int32_t rank = mb_ep_rank(ep), ranks = mb_ep_ranks(ep), got = -1;
    mb_request *request;
    struct mb_envelope envelope;
    struct mb_key from = {.tag = 7, .rank = MB_ANY_SOURCE};
    struct mb_key to = {.tag = 7, .rank = (rank + 1) % ranks};
    check(mb_recv(ep, from, &got, sizeof got, &request));
    check(mb_send_wait(ep, to, &rank, sizeof rank));
    check(mb_wait(ep, request, &envelope));
    if (envelope.length != sizeof got || got != (rank + ranks - 1) % ranks)
        exit(1);
    return got;
}

static int32_t sum_over_ranks(mb_ep *ep, int32_t mine)
{
    int32_t sum = -1;
    mb_group *group;
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    struct mb_coll_desc desc = {.size = sizeof desc,
                                .kind = MB_COLL_ALLREDUCE,
                                .send = &mine,
                                .recv = &sum,
                                .bytes = sizeof sum,
                                .reduction = {.op = MB_OP_SUM, .type = MB_TYPE_INT32}};
    check(mb_group_open(ep, &config, &group));
    check(mb_coll_run(group, &desc));
    mb_group_close(group);
    return sum;
}

int main(void)
{
    mb_ep *ep;
    struct mb_config config = MB_CONFIG_INIT;
    check(mb_open(&config, &ep));
    printf("%s\n", mb_ep_attr(ep)->library);
    if (mb_ep_ranks(ep) > 1)
        printf("the sum is %d\n", (int)sum_over_ranks(ep, pass_round(ep)));
    mb_close(ep);
    return 0;
}
