/* The runtime of an application that srun or mpirun started, on PMIx. */
#include "impl/runtime/pmix.h"
#include <matchbench/transport.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Launchers expect one PMIx_Init from each process, so the session lasts until the exit. */
static struct {
    pid_t pid; /* 0 until the session starts */
    pmix_proc_t self;
    int ranks;
    unsigned exchanges;
    unsigned users;
} session;

static mb_status check(const char *call, pmix_status_t result)
{
    if (result == PMIX_SUCCESS)
        return MB_OK;
    return mb_fail(MB_ERR_SYSTEM, "pmix: %s: %s", call, PMIx_Error_string(result));
}

static mb_status get(pmix_rank_t rank, const char *key, pmix_value_t **value)
{
    pmix_proc_t owner = session.self;
    owner.rank = rank;
    return check("PMIx_Get", PMIx_Get(&owner, key, NULL, 0, value));
}

static mb_status publish(const char *key, const void *mine, size_t len)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)mine, len}};
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                           .value = {.type = PMIX_BOOL, .data.flag = true}};
    mb_status status = len == 0 ? MB_OK : check("PMIx_Put", PMIx_Put(PMIX_GLOBAL, key, &value));
    if (status == MB_OK)
        status = check("PMIx_Commit", PMIx_Commit());
    if (status == MB_OK)
        status = check("PMIx_Fence", PMIx_Fence(NULL, 0, &collect, 1));
    return status;
}

static mb_status fetch(int rank, const char *key, void *into, size_t len)
{
    pmix_value_t *value;
    mb_status status = get((pmix_rank_t)rank, key, &value);
    if (status != MB_OK)
        return status;
    if (value->type == PMIX_BYTE_OBJECT && value->data.bo.size == len)
        memcpy(into, value->data.bo.bytes, len);
    else
        status = mb_fail(MB_ERR_ARG, "pmix: rank %d is opening a different target", rank);
    PMIX_VALUE_RELEASE(value);
    return status;
}

static mb_status allgather(void *context, const void *mine, size_t len, void *all)
{
    (void)context;
    pmix_key_t key;
    snprintf(key, sizeof key, "matchbench.%u", session.exchanges++);
    mb_status status = publish(key, mine, len);
    for (int rank = 0; status == MB_OK && len != 0 && rank < session.ranks; rank++)
        status = fetch(rank, key, (char *)all + (size_t)rank * len, len);
    return status;
}

/* srun lets the other ranks run on after one has failed, unless it is told. */
static void end_session(int exit_status, void *unused)
{
    (void)unused;
    if (getpid() != session.pid)
        return;
    if (exit_status != 0 && session.users != 0)
        PMIx_Abort(exit_status, "a rank failed with its endpoint open", NULL, 0);
    else
        PMIx_Finalize(NULL, 0);
}

static mb_status start_session(void)
{
    mb_status status = check("PMIx_Init", PMIx_Init(&session.self, NULL, 0));
    if (status != MB_OK)
        return status;
    pmix_value_t *size;
    status = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, &size);
    if (status != MB_OK) {
        PMIx_Finalize(NULL, 0);
        return status;
    }
    session.ranks = (int)size->data.uint32;
    PMIX_VALUE_RELEASE(size);
    session.pid = getpid();
    on_exit(end_session, NULL);
    return MB_OK;
}

static mb_status join(struct mb_runtime *runtime)
{
    mb_status status = session.pid != 0 ? MB_OK : start_session();
    if (status != MB_OK)
        return status;
    runtime->rank = (int)session.self.rank;
    runtime->ranks = session.ranks;
    runtime->allgather = allgather;
    session.users++;
    return MB_OK;
}

static void leave(void)
{
    session.users--;
}

const struct mb_pmix_ops mb_pmix_entry = {join, leave};
