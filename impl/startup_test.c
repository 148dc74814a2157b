/* Fail each allocation and system call of start-up in turn, on each rank of a job of two. A failure
 * is survived or gives an error that names it, the other rank hears of it, and nothing leaks. */
#include "impl/inject_fixture.h"
#include "impl/runtime/local.h"
#include "tests/unit.h"
#include <dirent.h>
#include <matchbench/coll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct outcome {
    mb_status status;
    char cause[1024];
};

/* The victim is a rank of `matchbench run`. Its peer is a thread, which also plays the launcher. */
struct job {
    const char *target;
    int victim;
    int sockets[2]; /* the victim's end, and the peer's */
    struct mb_inject inject;
    struct outcome opened;  /* the victim's endpoint */
    struct outcome grouped; /* its group */
    struct outcome peer;
    int exchanges;
    bool stranded; /* the peer waited in an exchange that the victim did not finish */
};

static void record(mb_status status, struct outcome *outcome)
{
    outcome->status = status;
    snprintf(outcome->cause, sizeof outcome->cause, "%s", status != MB_OK ? mb_last_error() : "");
}

static mb_status serve_allgather(void *context, const void *mine, size_t len, void *all)
{
    struct job *job = context;
    int fd = job->sockets[1];
    uint64_t length = 0;
    memcpy((char *)all + (1 - job->victim) * len, mine, len);
    if (mb_local_read(fd, &length, sizeof length) && length == len &&
        mb_local_read(fd, (char *)all + job->victim * len, len) &&
        mb_local_write(fd, &length, sizeof length) && mb_local_write(fd, all, 2 * len)) {
        job->exchanges++;
        return MB_OK;
    }
    job->stranded = true;
    shutdown(fd, SHUT_RDWR);
    return MB_ERR_PEER;
}

static void *run_peer(void *context)
{
    struct job *job = context;
    struct mb_runtime runtime = {sizeof runtime, 1 - job->victim, 2, job, serve_allgather};
    struct mb_config config = {sizeof config, job->target, NULL, &runtime, MB_OPEN_THREADS};
    mb_ep *ep = NULL;
    record(mb_open(&config, &ep), &job->peer);
    shutdown(job->sockets[1], SHUT_RDWR);
    return ep;
}

static void run_victim(struct job *job)
{
    struct mb_config config = {sizeof config, job->target, NULL, NULL, MB_OPEN_THREADS};
    struct mb_group_config threaded = {sizeof threaded, .engine = MB_ENGINE_THREAD};
    mb_ep *ep = NULL;
    mb_group *group = NULL;
    mb_inject = &job->inject;
    record(mb_open(&config, &ep), &job->opened);
    if (ep != NULL)
        record(mb_group_open(ep, &threaded, &group), &job->grouped);
    job->inject.doomed = 0;
    mb_close(ep);
    mb_inject = NULL;
    shutdown(job->sockets[0], SHUT_RDWR);
}

static void run_job(struct job *job)
{
    char place[64];
    pthread_t peer;
    void *peers_ep = NULL;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, job->sockets), 0);
    snprintf(place, sizeof place, "%d,%d,2", job->sockets[0], job->victim);
    setenv(MB_LOCAL_VARIABLE, place, 1);
    ck_assert_int_eq(pthread_create(&peer, NULL, run_peer, job), 0);
    run_victim(job);
    pthread_join(peer, &peers_ep);
    mb_close(peers_ep);
    close(job->sockets[0]);
    close(job->sockets[1]);
}

static int open_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder != NULL && readdir(folder) != NULL)
        count++;
    if (folder != NULL)
        closedir(folder);
    return count;
}

static bool is_clear(const struct outcome *outcome)
{
    return outcome->status == MB_OK || strstr(outcome->cause, "memory") != NULL;
}

/* A victim cannot tell its peer before it has joined the job, or once their socket has failed. */
static const char *what_is_wrong(const struct job *job)
{
    const char *failed = job->inject.failed;
    if (mb_inject_leaked(&job->inject))
        return "memory leaked";
    if (!is_clear(&job->opened) || !is_clear(&job->grouped))
        return "the error does not name its cause";
    if (strcmp(failed, "send") == 0 || strcmp(failed, "recv") == 0)
        return job->opened.status == MB_OK ? "a broken exchange went unnoticed" : NULL;
    if (job->exchanges == 0)
        return NULL;
    if (job->stranded)
        return "the peer was left waiting";
    if (job->peer.status != job->opened.status || !is_clear(&job->peer))
        return "the peer did not get the same error";
    return NULL;
}

static void fail_each_call(const char *target, int victim, bool elsewhere)
{
    int files = open_files();
    int errors = 0;
    for (int doomed = 1;; doomed++) {
        struct job job = {target, victim, .inject = {doomed, .elsewhere = elsewhere}};
        run_job(&job);
        if (job.inject.failed == NULL) {
            ck_assert_msg(job.opened.status == MB_OK && job.grouped.status == MB_OK, "%s%s",
                          job.opened.cause, job.grouped.cause);
            ck_assert(!mb_inject_leaked(&job.inject));
            ck_assert_int_gt(errors, doomed / 2);
            printf("%s, rank %d: %d calls failed in turn, %d gave an error\n", target, victim,
                   doomed - 1, errors);
            fflush(stdout);
            return;
        }
        const char *wrong = open_files() != files ? "a file stayed open" : what_is_wrong(&job);
        ck_assert_msg(wrong == NULL, "call %d (%s) failed on rank %d, and %s: '%s%s', peer '%s'",
                      doomed, job.inject.failed, victim, wrong, job.opened.cause, job.grouped.cause,
                      job.peer.cause);
        errors += job.opened.status != MB_OK || job.grouped.status != MB_OK;
    }
}

static void fail_on_each_rank(const char *target, bool two_hosts)
{
    /* Looking for a spare core would add two calls for each processor of the machine. */
    setenv("MB_COLL_HELPER", "beside", 1);
    fail_each_call(target, 0, two_hosts);
    fail_each_call(target, 1, two_hosts);
}

START_TEST(shm)
{
    fail_on_each_rank("shm", false);
}
END_TEST

START_TEST(tcp)
{
    fail_on_each_rank("tcp", false);
}
END_TEST

START_TEST(auto_on_two_hosts)
{
    fail_on_each_rank("auto", true);
}
END_TEST

/* Every rank says the same as this one. */
static mb_status echo(void *context, const void *mine, size_t len, void *all)
{
    const struct mb_runtime *runtime = context;
    for (int rank = 0; rank < runtime->ranks; rank++)
        memcpy((char *)all + rank * len, mine, len);
    return MB_OK;
}

static void expect_refusal(int ranks, const char *cause)
{
    struct mb_runtime runtime = {sizeof runtime, 0, ranks, &runtime, echo};
    struct mb_config config = {sizeof config, "shm", NULL, &runtime};
    mb_ep *ep = NULL;
    ck_assert_int_eq(mb_open(&config, &ep), MB_ERR_ARG);
    ck_assert_str_eq(mb_last_error(), cause);
}

START_TEST(too_many_ranks_are_refused)
{
    expect_refusal(MB_MAX_RANKS + 1, "rank 0 of 65537 is no valid job; the most is 65536 ranks");
    expect_refusal(MB_MAX_RANKS, "shm: 65536 ranks on one host is above the limit of 4096");
    expect_refusal(4097, "shm: 4097 ranks on one host is above the limit of 4096");
}
END_TEST

MB_UNIT_MAIN("start-up", NULL, NULL, shm, tcp, auto_on_two_hosts, too_many_ranks_are_refused)
