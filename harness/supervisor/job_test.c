/* Jobs of real ranks, which are this program again. */
#include "harness/host/process.h"
#include "harness/job.h"
#include "harness/rank.h"
#include "impl/util/clock.h"
#include "support/json.h"
#include "tests/unit.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORT_TIMEOUT 0.2
#define LONG_TIMEOUT 60

static struct mb_job *job;
static struct mb_job_outcome outcome;
static int events;

static void start(const char *target, int ranks, double timeout)
{
    struct mb_site site = {.timeout = timeout};
    const char *const env[] = {"FI_JOB_TEST=one=two", "FI_JOB_TEST_AUTH_KEY=hidden", NULL};
    struct mb_job_spec spec = {.site = &site, .target = target, .ranks = ranks, .env = env};
    ck_assert_msg(mb_job_start(&spec, &job) == MB_OK, "%s", mb_last_error());
}

static void count_event(void *context, int rank, json_t *event)
{
    (void)context;
    ck_assert_int_eq(json_integer_value(event), rank);
    events++;
}

static void run(const char *task, const char *argument, enum mb_job_state state, int rank)
{
    json_t *args = json_string(argument);
    json_decref(outcome.results);
    mb_job_run(job, task, args, count_event, NULL, &outcome);
    json_decref(args);
    ck_assert_msg(outcome.state == state && outcome.rank == rank, "state %d, rank %d: %s",
                  outcome.state, outcome.rank, outcome.detail);
}

static void expect_detail(const char *text)
{
    ck_assert_msg(strstr(outcome.detail, text) != NULL, "no '%s' in: %s", text, outcome.detail);
}

static const char *result_of(int rank)
{
    return json_string_value(json_array_get(outcome.results, (size_t)rank));
}

static void stop(void)
{
    json_decref(outcome.results);
    mb_job_stop(job);
    ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
}

static json_t *gather_letters(struct mb_rank *rank)
{
    char letters[8] = "";
    char mine = (char)('a' + mb_rank_id(rank));
    mb_rank_allgather(rank, &mine, 1, letters);
    for (int i = 0; i < mb_rank_count(rank); i++)
        letters[i] = letters[i] != 0 ? letters[i] : '-';
    return json_string(letters);
}

MB_TASK(gather)
{
    (void)args;
    mb_rank_emit(rank, json_integer(mb_rank_id(rank)));
    for (int i = 0; i < 500; i++)
        mb_rank_barrier(rank);
    return gather_letters(rank);
}

MB_TASK(echo)
{
    (void)rank;
    return json_incref(args);
}

MB_TASK(getenv)
{
    (void)rank;
    return json_string(getenv(json_string_value(args)));
}

/* Rank 1 misbehaves in the way that args names, and the others go on to a barrier. */
MB_TASK(misbehave)
{
    const char *how = json_string_value(args);
    mb_rank_set_place(rank, 7, true, "a.rule", "a|check", "size=8");
    mb_rank_label(rank, "rank %d's label", mb_rank_id(rank));
    if (mb_rank_id(rank) != 1)
        return gather_letters(rank);
    mb_rank_emit(rank, json_integer(1));
    fputs("last \xff words\n", stderr);
    if (strcmp(how, "return") == 0)
        return NULL;
    if (strcmp(how, "die") == 0)
        mb_rank_die(rank);
    if (strcmp(how, "abandon") == 0)
        mb_rank_abandon(rank);
    if (strcmp(how, "exit") == 0)
        _exit(0);
    if (strcmp(how, "crash") == 0)
        raise(SIGKILL);
    if (strcmp(how, "stop") == 0)
        raise(SIGSTOP);
    if (how[0] == '/' && shm_open(how, O_CREAT | O_RDWR, 0600) < 0)
        mb_rank_abandon(rank);
    while (strcmp(how, "spin") == 0)
        mb_cpu_pause();
    for (;;)
        pause();
}

/* Rank 1 gives up and holds its monitor's answer back. Rank 0 moves on meanwhile, and gives up. */
MB_TASK(abandon_late)
{
    (void)args;
    pid_t monitor = getppid(), monitors[2];
    mb_rank_allgather(rank, &monitor, sizeof monitor, monitors);
    if (mb_rank_id(rank) == 1) {
        kill(monitor, SIGSTOP);
        mb_rank_abandon(rank);
    }
    mb_clock_sleep(200 * MB_MS);
    mb_rank_set_place(rank, 2, true, "a.rule", "", "");
    if (mb_fork_bound() != 0)
        mb_rank_abandon(rank);
    mb_clock_sleep(300 * MB_MS);
    kill(monitors[1], SIGCONT);
    for (;;)
        pause();
}

MB_TASK(dawdle)
{
    (void)args;
    for (int i = 0; i < 150 && mb_rank_id(rank) == 0; i++) {
        mb_clock_sleep(10 * MB_MS);
        mb_rank_step(rank);
    }
    return NULL;
}

/* Work for a quarter of a second of processor time, with no step, on a core shared with hogs. */
MB_TASK(starve)
{
    (void)rank, (void)args;
    for (int i = 0; i < 5; i++)
        if (mb_fork_bound() == 0)
            for (;;)
                mb_cpu_pause();
    uint64_t end = mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) + 250 * MB_MS;
    while (mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) < end)
        mb_cpu_pause();
    return NULL;
}

/* Each rank must see what all gave at the same barrier, however far ahead some of them run. */
MB_TASK(race)
{
    (void)args;
    static int mine[1024];
    static int all[3 * MB_COUNT(mine)];
    for (int round = 0; round < 2000; round++) {
        size_t count = round % 100 == 0 ? MB_COUNT(mine) : 1;
        mine[0] = round + mb_rank_id(rank);
        mb_rank_allgather(rank, mine, count * sizeof *mine, all);
        for (int i = 0; i < 3; i++)
            if (all[i * count] != round + i)
                mb_rank_abandon(rank);
    }
    return NULL;
}

/* Rank 1 receives only through the progress that its barrier drives. */
MB_TASK(send_across_barrier)
{
    (void)args;
    static char data[1 << 20];
    mb_ep *ep = mb_rank_ep(rank);
    struct mb_key peer = mb_key_of(0, 1 - mb_rank_id(rank), 7);
    mb_request *request = NULL;
    mb_status status = mb_rank_id(rank) == 0 ? mb_send_wait(ep, peer, data, sizeof data)
                                             : mb_recv(ep, peer, data, sizeof data, &request);
    mb_rank_barrier(rank);
    return json_string(mb_status_name(request != NULL ? mb_wait(ep, request, NULL) : status));
}

START_TEST(ranks_meet_and_answer_task_after_task)
{
    start(NULL, 4, LONG_TIMEOUT);
    for (int i = 1; i <= 2; i++) {
        run("gather", "", MB_JOB_DONE, -1);
        ck_assert_str_eq(result_of(3), "abcd");
        ck_assert_int_eq(events, 4 * i);
    }
    static char large[4 << 20];
    run("echo", memset(large, 'x', sizeof large - 1), MB_JOB_DONE, -1);
    ck_assert_uint_eq(strlen(result_of(2)), sizeof large - 1);
}
END_TEST

START_TEST(a_barrier_drives_progress_and_the_close_is_clean)
{
    start("shm", 2, LONG_TIMEOUT);
    run("send_across_barrier", "", MB_JOB_DONE, -1);
    ck_assert_str_eq(result_of(0), mb_status_name(MB_OK));
    ck_assert_str_eq(result_of(1), mb_status_name(MB_OK));
    struct mb_job_outcome closing;
    mb_job_finish(job, &closing);
    ck_assert_msg(closing.state == MB_JOB_DONE, "%s", closing.detail);
}
END_TEST

START_TEST(settings_reach_the_ranks_and_secrets_stay_out_of_the_record)
{
    start("shm", 2, LONG_TIMEOUT);
    run("getenv", "FI_JOB_TEST", MB_JOB_DONE, -1);
    ck_assert_str_eq(result_of(1), "one=two");
    run("getenv", "OMPI_MATCHBENCH_TICKET", MB_JOB_DONE, -1);
    ck_assert_ptr_null(result_of(1));
    json_t *record = mb_target_record(job);
    json_t *settings = json_object_get(record, "settings");
    ck_assert_str_eq(mb_field_text(settings, "FI_JOB_TEST"), "one=two");
    ck_assert_str_eq(mb_field_text(settings, "FI_JOB_TEST_AUTH_KEY"), "(withheld)");
    ck_assert_uint_eq(json_array_size(json_object_get(record, "ranks")), 2);
    json_decref(record);
}
END_TEST

static void expect_failure(const char *how, enum mb_job_state state, const char *text)
{
    start(NULL, 3,
          state == MB_JOB_HUNG || state == MB_JOB_SUSPENDED ? SHORT_TIMEOUT : LONG_TIMEOUT);
    events = 0;
    run("misbehave", how, state, 1);
    expect_detail(text);
    expect_detail("last \uFFFD words");
    ck_assert_uint_eq(outcome.place.number, 7);
    ck_assert(outcome.place.required_done);
    ck_assert_str_eq(outcome.place.rule, "a.rule");
    ck_assert_str_eq(outcome.place.check, "a|check");
    ck_assert_str_eq(outcome.place.variant, "size=8");
    ck_assert_str_eq(outcome.place.activity, "rank 1's label");
    ck_assert_int_eq(events, 1);
    ck_assert(!mb_job_usable(job));
    mb_job_stop(job);
    job = NULL;
}

START_TEST(a_crash_names_its_rank)
{
    expect_failure("crash", MB_JOB_CRASHED, "rank 1 was killed by SIGKILL");
    expect_failure("exit", MB_JOB_CRASHED, "rank 1 exited with status 0");
    expect_failure("abandon", MB_JOB_ABANDONED, "rank 1 gave up");
}
END_TEST

START_TEST(a_rank_is_blamed_at_the_place_where_it_gave_up)
{
    start(NULL, 2, LONG_TIMEOUT);
    run("abandon_late", "", MB_JOB_ABANDONED, 0);
    ck_assert_uint_eq(outcome.place.number, 2);
}
END_TEST

START_TEST(a_hang_names_its_rank)
{
    expect_failure("sleep", MB_JOB_HUNG, "rank 1 made no step");
    expect_failure("spin", MB_JOB_HUNG, "rank 1 made no step");
    expect_failure("return", MB_JOB_HUNG, "rank 1 had finished, out of step");
}
END_TEST

START_TEST(a_rank_that_stays_stopped_is_no_hang)
{
    setenv("MB_LAUNCH_TIMEOUT", "3", 1);
    expect_failure("stop", MB_JOB_SUSPENDED, "rank 1 has been stopped");
}
END_TEST

START_TEST(a_killed_rank_leaves_no_segment)
{
    char name[64];
    snprintf(name, sizeof name, "/matchbench-job-test-%d", (int)getpid());
    expect_failure(name, MB_JOB_HUNG, "rank 1 made no step");
    ck_assert_int_eq(shm_unlink(name), -1);
}
END_TEST

START_TEST(slow_steps_are_no_hang)
{
    start(NULL, 2, 1);
    run("dawdle", "", MB_JOB_DONE, -1);
}
END_TEST

START_TEST(waiting_for_a_processor_is_no_hang)
{
    start("shm", 1, 1);
    run("starve", "", MB_JOB_DONE, -1);
}
END_TEST

START_TEST(allgathers_of_both_kinds_stay_in_step)
{
    start(NULL, 3, LONG_TIMEOUT);
    run("race", "", MB_JOB_DONE, -1);
}
END_TEST

START_TEST(an_announced_death_lets_the_others_go_on)
{
    start(NULL, 3, LONG_TIMEOUT);
    run("misbehave", "die", MB_JOB_DONE, -1);
    ck_assert_str_eq(result_of(2), "a-c");
    ck_assert_ptr_null(result_of(1));
    ck_assert(!mb_job_usable(job));
}
END_TEST

START_TEST(a_failed_start_gives_the_cause)
{
    struct mb_site site = {.launcher = "echo no free nodes; exit 9; {n}"};
    struct mb_job_spec spec = {.site = &site, .target = "shm", .ranks = 2};
    ck_assert_int_eq(mb_job_start(&spec, &job), MB_ERR_SYSTEM);
    ck_assert_ptr_nonnull(strstr(mb_last_error(), "status 9, with 0 of 2 ranks started: no free"));
    spec = (struct mb_job_spec){.target = "plugin:/no/such/file.so", .ranks = 2};
    ck_assert_int_lt(mb_job_start(&spec, &job), 0);
    ck_assert_ptr_nonnull(strstr(mb_last_error(), "/no/such/file.so"));
}
END_TEST

int main(int argc, char **argv)
{
    if (argc > 2)
        return mb_rank_main(argc, (const char *const *)argv, NULL);
    if (argc > 1)
        return mb_monitor_main(argc, mb_path_program);
    const TTest *const tests[] = {ranks_meet_and_answer_task_after_task,
                                  a_barrier_drives_progress_and_the_close_is_clean,
                                  settings_reach_the_ranks_and_secrets_stay_out_of_the_record,
                                  a_crash_names_its_rank,
                                  a_rank_is_blamed_at_the_place_where_it_gave_up,
                                  a_hang_names_its_rank,
                                  a_rank_that_stays_stopped_is_no_hang,
                                  a_killed_rank_leaves_no_segment,
                                  slow_steps_are_no_hang,
                                  waiting_for_a_processor_is_no_hang,
                                  allgathers_of_both_kinds_stay_in_step,
                                  an_announced_death_lets_the_others_go_on,
                                  a_failed_start_gives_the_cause,
                                  NULL};
    return mb_unit_run("job", NULL, stop, tests);
}
