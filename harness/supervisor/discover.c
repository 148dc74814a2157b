/* Which targets and settings exist here. */
#include "harness/supervisor/discover.h"
#include "harness/control/channel.h"
#include "harness/host/process.h"
#include "harness/host/system.h"
#include "harness/mpi/find.h"
#include "harness/rank.h"
#include "harness/rank/inquiry.h"
#include "harness/settings.h"
#include "harness/supervisor/launch.h"
#include "impl/util/clock.h"
#include "impl/util/text.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEARCH_PATIENCE (120 * MB_SECOND)

static _Noreturn void become_inquiry(const char *program, const char *question,
                                     const char *argument, int fd)
{
    mb_signals_reset();
    setenv("IPATH_NO_BACKTRACE", "1", 0);
    setenv("HFI_NO_BACKTRACE", "1", 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    char number[16];
    snprintf(number, sizeof number, "%d", dup(fd));
    execl(program, "matchbench", question, number, argument, NULL);
    perror(program);
    _exit(EXIT_FAILURE);
}

static json_t *await_answer(pid_t pid, struct mb_channel *child)
{
    uint64_t deadline = mb_clock_ns() + SEARCH_PATIENCE;
    json_t *value = NULL;
    while (value == NULL && child->fd >= 0 && !mb_interrupted() && mb_clock_ns() < deadline) {
        struct pollfd wanted = mb_channel_poll(child);
        struct mb_frame frame;
        poll(&wanted, 1, 100);
        mb_channel_move(child);
        if (mb_channel_take(child, &frame))
            value = mb_frame_json(&frame);
    }
    int wait_status = 0;
    kill(pid, SIGKILL);
    waitpid(pid, &wait_status, 0);
    if (value == NULL)
        mb_fail(MB_ERR_SYSTEM, "the process that loads the transports' libraries %s",
                child->fd < 0 ? mb_exit_text(wait_status).text : "did not finish");
    return value;
}

static json_t *ask_in_child(const char *question, const char *argument)
{
    struct mb_path program;
    if (mb_path_rank_program(&program) != MB_OK)
        return NULL;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        mb_fail(MB_ERR_SYSTEM, "cannot make a socket pair: %s", strerror(errno));
        return NULL;
    }
    pid_t pid = mb_fork_bound();
    if (pid == 0)
        become_inquiry(program.text, question, argument, ends[1]);
    if (pid < 0)
        mb_fail(MB_ERR_SYSTEM, "cannot start a process: %s", strerror(errno));
    close(ends[1]);
    struct mb_channel child = mb_channel_of(ends[0]);
    json_t *value = pid > 0 ? await_answer(pid, &child) : NULL;
    mb_channel_close(&child);
    return value;
}

/* `mpi` is listed only where it is not one of the others again. */
static void add_mpi_targets(json_t *list, const struct mb_site *site)
{
    static const char *const named[] = {"mpi:openmpi", "mpi:mpich"};
    struct mb_mpi_library on_path;
    struct mb_mpi_library mpi;
    bool has_default = mb_mpi_find("mpi", site, &on_path) == MB_OK;
    bool is_listed = false;
    for (size_t i = 0; site->mpicc == NULL && i < MB_COUNT(named); i++) {
        bool found = mb_mpi_find(named[i], site, &mpi) == MB_OK;
        mb_inquiry_add_target(list, named[i], found ? NULL : mb_last_error());
        is_listed |= found && has_default && mb_mpi_is_same(&mpi, &on_path);
    }
    if (!is_listed)
        mb_inquiry_add_target(list, "mpi",
                              mb_mpi_find("mpi", site, &mpi) == MB_OK ? NULL : mb_last_error());
}

MB_TASK(list_targets)
{
    (void)args;
    if (mb_rank_id(rank) != 0)
        return NULL;
    json_t *list = ask_in_child(MB_INQUIRY_TARGETS, "");
    return list != NULL ? list : mb_json_text_or_null(mb_last_error());
}

/* A login node may lack the devices and libraries that the ranks' hosts have. */
static json_t *ask_first_rank(const struct mb_site *site)
{
    struct mb_site patient = *site;
    patient.timeout = 2.0 * SEARCH_PATIENCE / MB_SECOND;
    struct mb_job *job;
    if (mb_job_start(&(struct mb_job_spec){.site = &patient, .ranks = 2}, &job) != MB_OK)
        return NULL;
    struct mb_job_outcome outcome;
    mb_job_run(job, "list_targets", NULL, NULL, NULL, &outcome);
    mb_job_stop(job);
    json_t *answer = json_array_get(outcome.results, 0);
    json_t *list = json_is_array(answer) ? json_incref(answer) : NULL;
    if (list == NULL)
        mb_fail(MB_ERR_SYSTEM, "%s",
                json_is_string(answer) ? json_string_value(answer) : outcome.detail);
    json_decref(outcome.results);
    return list;
}

json_t *mb_discover_targets(const struct mb_site *site)
{
    static const struct mb_site here;
    bool is_remote = site != NULL && mb_launch_is_remote(site);
    json_t *list = is_remote ? ask_first_rank(site) : ask_in_child(MB_INQUIRY_TARGETS, "");
    if (list != NULL)
        add_mpi_targets(list, site != NULL ? site : &here);
    return list;
}

/* Only an open target can tell. */
static json_t *ask_for_support(const char *target, enum mb_memory_kind kind)
{
    struct mb_job_spec spec = {&(struct mb_site){0}, target, 2, .memory = {kind, kind}};
    struct mb_job *job = NULL;
    json_t *words = mb_job_start(&spec, &job) == MB_OK
                        ? mb_json_textf("the target takes %s memory: %s",
                                        mb_memory_kind_words[kind], mb_job_attr(job)->gpu_support)
                        : mb_json_text(mb_last_error());
    mb_job_stop(job);
    return words;
}

json_t *mb_discover_gpus(json_t *targets)
{
    json_t *vendors = ask_in_child(MB_INQUIRY_GPUS, ""), *vendor, *target;
    size_t i, k;
    json_array_foreach (vendors, i, vendor) {
        enum mb_memory_kind kind =
            mb_field_is(vendor, "memory", "rocm") ? MB_MEMORY_ROCM : MB_MEMORY_CUDA;
        json_array_foreach (json_object_get(vendor, "devices") != NULL ? targets : NULL, k, target)
            if (json_is_null(json_object_get(target, "why_not")))
                json_array_append_new(mb_json_group(target, "gpu_support"),
                                      ask_for_support(mb_field_text(target, "target"), kind));
    }
    return vendors
               ?: json_pack("[{ss so}]", "memory", "device", "why_not",
                            mb_json_text(mb_last_error()));
}

/* The library, which suggests the nearest of its own targets, does not know the MPI ones. */
static const char *mistyped_mpi(const char *target)
{
    static const char *const spellings[][2] = {
        {"mpi", "mpi"},
        {"openmpi", "mpi:openmpi"},
        {"mpich", "mpi:mpich"},
        {"mpi:openmpi", "mpi:openmpi"},
        {"mpi:mpich", "mpi:mpich"},
    };
    for (size_t i = 0; i < MB_COUNT(spellings); i++) {
        struct mb_nearest nearest = {.typed = target};
        mb_nearest_offer(&nearest, spellings[i][0]);
        if (nearest.distance <= 1 + strlen(spellings[i][0]) / 6)
            return spellings[i][1];
    }
    return NULL;
}

mb_status mb_discover_check_target(const char *target)
{
    struct mb_mpi_library mpi;
    if (mb_mpi_is_target(target))
        return mb_mpi_find(target, &(struct mb_site){0}, &mpi) == MB_ERR_ARG ? MB_ERR_ARG : MB_OK;
    if (mistyped_mpi(target) != NULL)
        return mb_fail(MB_ERR_ARG, "no such target '%s'; did you mean '%s'?", target,
                       mistyped_mpi(target));
    json_t *complaint = ask_in_child(MB_INQUIRY_CHECK, target);
    mb_status status = MB_OK;
    if (json_is_string(complaint))
        status = mb_fail(MB_ERR_ARG, "%s", json_string_value(complaint));
    json_decref(complaint);
    return status;
}

json_t *mb_discover_settings(const struct mb_setting *more)
{
    json_t *of_library = ask_in_child(MB_INQUIRY_SETTINGS, "");
    if (of_library == NULL)
        return NULL;
    json_t *by_name = json_object();
    for (const struct mb_setting *own = mb_harness_settings; own->name != NULL; own++)
        mb_inquiry_add_setting(by_name, own);
    for (; more->name != NULL; more++)
        mb_inquiry_add_setting(by_name, more);
    json_object_update_missing(by_name, of_library);
    json_t *list = json_array();
    const char *name;
    json_t *setting;
    json_object_foreach (by_name, name, setting)
        json_array_append(list, setting);
    json_decref(by_name);
    json_decref(of_library);
    return list;
}
