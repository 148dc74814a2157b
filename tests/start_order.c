/* Persistent collectives of every kind, started in an order that differs from rank to rank, among
 * blocking and non-blocking ones. Usage: start_order ENGINE */
#include "conformance/cases/coll/buffers.h"
#include "impl/coll/group.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KINDS = MB_COLL_REDUCE_SCATTERV + 1, COLLS = 2 * KINDS, ROUNDS = 3 };

static int rank, ranks;

static void check(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "rank %d: %s (last error: %s)\n", rank, what, mb_last_error());
        exit(EXIT_FAILURE);
    }
}

static void open_part(struct mb_coll_buffers *part, enum mb_coll_kind kind, uint64_t seed)
{
    struct mb_coll_trial trial = {.kind = kind,
                                  .ranks = ranks,
                                  .root = (int)kind % ranks,
                                  .bytes = 64,
                                  .reduction = {.op = MB_OP_SUM, .type = MB_TYPE_INT64},
                                  .seed = seed};
    mb_coll_buffers_open(part, &trial, rank);
    mb_coll_buffers_fill(part, 0);
}

static void judge(const struct mb_coll_buffers *part, mb_status result)
{
    char seen[200] = "";
    check(result == MB_OK, mb_coll_kind_name(part->trial.kind));
    check(mb_coll_buffers_check(part, seen, sizeof seen) == NULL, seen);
}

static void run_round(mb_group *group, struct mb_coll_buffers *parts, mb_coll **colls, int count,
                      int round)
{
    struct mb_coll_buffers posted;
    struct mb_coll_buffers blocking;
    mb_coll *between = NULL;
    open_part(&posted, MB_COLL_ALLREDUCE, COLLS);
    open_part(&blocking, MB_COLL_ALLREDUCE, COLLS + 1);
    for (int turn = 0; turn < count; turn++) {
        int i = (rank + round) % 2 == 0 ? (turn + rank) % count : count - 1 - turn;
        if (turn == rank * count / ranks) {
            check(mb_coll_post(group, &posted.desc, &between) == MB_PENDING, "posting");
            judge(&blocking, mb_coll_run(group, &blocking.desc));
        }
        mb_coll_buffers_fill(&parts[i], (uint64_t)round);
        check(mb_coll_start(colls[i]) == MB_PENDING, "starting");
    }
    for (int i = 0; i < count; i++)
        judge(&parts[i], mb_coll_wait(colls[i]));
    judge(&posted, mb_coll_wait(between));
    mb_coll_buffers_close(&posted);
    mb_coll_buffers_close(&blocking);
}

/* Two of each kind have one shape, so a mix-up gives wrong data and no error. */
static int start_in_any_order(mb_group *group)
{
    static struct mb_coll_buffers parts[COLLS];
    mb_coll *colls[COLLS];
    int count = 0;
    for (int i = 0; i < COLLS; i++) {
        open_part(&parts[count], i / 2, (uint64_t)i);
        mb_status status = mb_coll_init(group, &parts[count].desc, &colls[count]);
        check(status == MB_OK || status == MB_ERR_UNSUPPORTED, "preparing");
        if (status == MB_OK)
            count++;
        else
            mb_coll_buffers_close(&parts[count]);
    }
    for (int round = 0; round < ROUNDS; round++)
        run_round(group, parts, colls, count, round);
    for (int i = 0; i < count; i++) {
        mb_coll_free(colls[i]);
        mb_coll_buffers_close(&parts[i]);
    }
    return count;
}

static void reuse_a_tag_once_all_have_freed_it(mb_group *group)
{
    const struct mb_coll_desc barrier = {.size = sizeof barrier, .kind = MB_COLL_BARRIER};
    mb_coll *colls[3];
    group->max_tag = group->tag_mask + 2;
    for (int i = 0; i < 2; i++)
        check(mb_coll_init(group, &barrier, &colls[i]) == MB_OK, "taking a free tag");
    if (rank != 0)
        mb_coll_free(colls[1]);
    check(mb_coll_init(group, &barrier, &colls[2]) == MB_ERR_NOMEM, "a held tag was given again");
    if (rank == 0)
        mb_coll_free(colls[1]);
    check(mb_coll_init(group, &barrier, &colls[2]) == MB_OK && colls[2]->tag != colls[0]->tag,
          "taking a freed tag");
}

int main(int argc, char **argv)
{
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    check(argc == 2, "name an engine");
    while (strcmp(mb_engine_name(config.engine), argv[1]) != 0)
        check(config.engine++ != MB_ENGINE_NATIVE, "there is no such engine");
    struct mb_config opening = MB_CONFIG_INIT;
    opening.flags = config.engine == MB_ENGINE_THREAD ? MB_OPEN_THREADS : 0;
    mb_ep *ep = NULL;
    mb_group *group = NULL;
    check(mb_open(&opening, &ep) == MB_OK, "opening the endpoint");
    rank = mb_ep_rank(ep);
    ranks = mb_ep_ranks(ep);
    check(mb_group_open(ep, &config, &group) == MB_OK, "opening the group");
    int count = start_in_any_order(group);
    if (config.engine != MB_ENGINE_NATIVE)
        reuse_a_tag_once_all_have_freed_it(group);
    if (rank == 0)
        printf("ok: %d collectives\n", count);
    mb_close(ep);
    return EXIT_SUCCESS;
}
