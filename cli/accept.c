/* matchbench accept: test every host of a cluster, and name those to drain. */
#include "accept/hostlist.h"
#include "accept/runner/runner.h"
#include "cli/accept_print.h"
#include "cli/certify_setup.h"
#include "cli/command.h"
#include "conformance/rank/case.h"
#include "harness/mpi/find.h"
#include "harness/rank.h"
#include "harness/settings.h"
#include "harness/supervisor/scheduler.h"
#include "results/record/figure.h"
#include "support/globs.h"
#include "support/secret.h"
#include <inttypes.h>
#include <matchbench/transport.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE 30 /* seconds, unless MB_LAUNCH_TIMEOUT is set */
#define TIMEOUT 10
#define TOLERANCE 8
#define RANKS_PER_HOST 2
#define LOAD_RANKS 512
#define MESSAGE_BYTES (256 << 10)
#define LATENCY_BYTES 8

struct command {
    struct mb_certify_setup setup;
    const char *hosts, *topology, *retest;
    bool resume;
    double tolerance;
    int jobs;
    struct mb_accept_terms terms;
    struct mb_accept_runner runner;
    struct mb_course course;
    json_t *present;    /* the set of hosts that can take trials now */
    json_t *unmeasured; /* the profile's limits that are for certify */
};

static void choose_cases(struct mb_certify_setup *setup)
{
    const struct mb_words *only = &setup->shared.only;
    struct mb_words names = {0};
    for (const struct mb_case_def *def = mb_cases(); def != NULL && only->count > 0;
         def = def->next)
        mb_words_add(&names, def->name, strlen(def->name));
    mb_shared_check_only(&setup->shared, &names, "case");
    for (size_t i = 0, len = 0; i < only->count; i++) {
        len += snprintf(setup->only_text + len, MB_MAX_LIST - len, "%s%s", i > 0 ? "," : "",
                        only->items[i]);
        if (len >= MB_MAX_LIST)
            mb_usage_error("--only may have at most %d characters", MB_MAX_LIST - 1);
    }
    setup->options.only = only->count > 0 ? setup->only_text : NULL;
    setup->options.seed = setup->shared.seed;
}

static void parse(struct command *c, int argc, char **argv)
{
    const struct mb_option options[] = {
        {"--hosts", "LIST|FILE", "as in node[001-128] (default: the allocation's)",
         .text = &c->hosts},
        {"--topology", "FILE|none", "the hosts' switches (default: Slurm's topology.conf)",
         .text = &c->topology},
        MB_PROFILE_OPTION(&c->setup, "what the site requires of its hosts and its fabric"),
        {"--with", "VAR=VALUE|FILE", "run the target under this setting, or a file of them",
         .words = &c->setup.with, .whole = true},
        {"--tolerance", "PERCENT", "how far below the usual bandwidth a pair may be (8)",
         .real = &c->tolerance, .min = 1, .max = 90},
        {"--all-pairs", NULL, "test every host with every other", .flag = &c->terms.all_pairs},
        {"--ranks-per-host", "N", "under load (2); -n is the most in one job (512)",
         .count = &c->runner.ranks_per_host, .min = 1, .max = MB_JOB_MAX_RANKS / 2.0},
        {"--soak", "SECONDS", "add checked traffic under load for this long",
         .real = &c->runner.soak, .min = 0.01, .max = 1e7},
        {"--jobs", "N", "the most jobs at a time (256)", .count = &c->jobs, .min = 1,
         .max = MB_MAX_HOSTS},
        {"--resume", NULL, "go on with the run in --out, if it holds one", .flag = &c->resume},
        {"--retest", "LIST|FILE", "resume, and test these repaired hosts anew", .text = &c->retest},
        {0},
    };
    const struct mb_usage usage = {
        .operands = "TARGET",
        .description =
            "Test every host of a cluster in many small jobs, retest each suspect against\n"
            "hosts that passed, and write drain.txt. The launcher gets {hosts} as well as {n};\n"
            "with only {n} it starts an agent on each host. Each name in --device is tested by\n"
            "itself. --only chooses the cases, and --quick leaves out the load. The exit status\n"
            "is 1 if a host, link or switch is bad, and 3 if some host could not be judged.",
        .examples =
            "# in a Slurm allocation\n"
            "matchbench accept mpi:openmpi --device mlx5_0,mlx5_1 --out week1\n"
            "matchbench accept tcp --hosts 'n[01-64]' --launcher 'mpirun -H {hosts} -n {n}'\n"
            "# after a repair\n"
            "matchbench accept mpi:openmpi --device mlx5_0,mlx5_1 --out week1 --retest n17",
        .options = options,
        .min_operands = 1,
    };
    c->tolerance = TOLERANCE;
    c->runner.ranks_per_host = RANKS_PER_HOST;
    mb_shared_parse(argc, argv, &usage, &c->setup.shared);
    choose_cases(&c->setup);
    const struct mb_shared *shared = &c->setup.shared;
    c->resume |= c->retest != NULL;
    if (shared->targets.count != 1)
        mb_usage_error("accept takes one target");
    if (c->resume && shared->out == NULL)
        mb_usage_error("--resume and --retest need --out, with the directory of the run");
    if (shared->quick && c->runner.soak > 0)
        mb_usage_error("--quick and --soak exclude each other");
    if (shared->ranks != 0 && shared->ranks < 2 * c->runner.ranks_per_host)
        mb_usage_error("-n must allow two hosts of %d ranks each", c->runner.ranks_per_host);
}

static void must(const char *option, mb_status status)
{
    if (status != MB_OK)
        mb_usage_error("%s%s", option, mb_last_error());
}

/* The first name of one set that another lacks, or NULL. */
static const char *find_stranger(json_t *set, const json_t *within)
{
    const char *name;
    json_t *value;
    json_object_foreach (set, name, value)
        if (json_object_get(within, name) == NULL)
            return name;
    return NULL;
}

/* A host that srun would refuse must not be drained for that. */
static void find_hosts(struct command *c)
{
    json_t *allocated = json_object();
    must("the allocation's hosts: ", mb_hostlist_allocated(allocated));
    c->present = c->hosts != NULL ? json_object() : json_incref(allocated);
    if (c->hosts != NULL)
        must("--hosts: ", mb_hostlist_load(c->hosts, c->present));
    if (json_object_size(c->present) < 2)
        mb_usage_error("accept needs two hosts or more: give --hosts, or run it in an allocation");
    const char *stranger = find_stranger(c->present, allocated);
    if (stranger != NULL && mb_allocation()->has_srun && json_object_size(allocated) > 0)
        mb_usage_error("--hosts: %s is not in the allocation", stranger);
    json_decref(allocated);
}

static void check_launcher(const struct mb_shared *shared)
{
    const char *launcher = shared->site.launcher;
    if (launcher == NULL && !mb_allocation()->has_srun)
        mb_usage_error("outside a Slurm allocation, accept needs --launcher, as in "
                       "'mpirun --host {hosts} -n {n}'");
    if (launcher != NULL && strstr(launcher, "{hosts}") == NULL &&
        mb_mpi_is_target(shared->targets.items[0]))
        mb_usage_error("an mpi target needs {hosts} in --launcher, as in "
                       "'mpirun --host {hosts} -n {n}'");
}

/* The first limit on bandwidth chooses the size of the messages. */
static void take_limit(struct command *c, const json_t *limit)
{
    json_t *params = json_object_get(limit, "params");
    json_int_t bytes = mb_field_integer(params, "bytes");
    double least = mb_field_number(limit, "at_least"), most = mb_field_number(limit, "at_most");
    const char *bench = mb_field_text(limit, "bench");
    if (mb_globs_fit("bandwidth, pairs", bench) && mb_field_is(limit, "unit", "B/s") && least > 0 &&
        (bytes < 0 || (bytes >= MESSAGE_BYTES / 4 && bytes <= 16 * MESSAGE_BYTES &&
                       (c->runner.bytes == 0 || c->runner.bytes == (size_t)bytes)))) {
        c->terms.min_bandwidth = fmax(c->terms.min_bandwidth, least);
        c->runner.bytes = bytes > 0 ? (size_t)bytes : c->runner.bytes;
    } else if (mb_globs_fit("latency, pairs", bench) && mb_field_is(limit, "unit", "ns") &&
               most > 0 && (bytes < 0 || bytes == LATENCY_BYTES)) {
        c->terms.max_latency = fmin(c->terms.max_latency ?: most, most);
    } else {
        json_array_append_new(c->unmeasured,
                              mb_json_textf("the profile's limit on %s is not measured by accept",
                                            mb_figure_name(limit).text));
    }
}

static void set_terms(struct command *c)
{
    const struct mb_shared *shared = &c->setup.shared;
    struct mb_accept_runner *runner = &c->runner;
    json_t *limits = mb_profile_wanted(c->setup.profile, shared->targets.items[0]), *limit;
    size_t index;
    c->unmeasured = json_array();
    json_array_foreach (limits, index, limit)
        take_limit(c, limit);
    json_decref(limits);
    c->terms.seed = shared->seed;
    c->terms.tolerance = c->tolerance / 100;
    c->terms.group_size =
        shared->quick
            ? 0
            : (int)mb_max((size_t)((shared->ranks ?: LOAD_RANKS) / runner->ranks_per_host), 2);
    c->terms.min_hosts = mb_profile_hosts(c->setup.profile);
    c->terms.required = mb_profile_of_hosts(c->setup.profile);
    runner->bytes = runner->bytes ?: MESSAGE_BYTES;
    runner->most_at_once = (size_t)c->jobs;
    runner->on_trial = mb_accept_print_progress;
    runner->cases = c->setup.options;
    runner->cases.target = shared->targets.items[0];
    runner->site = shared->site;
    if (shared->site.timeout == 0 && getenv("MB_TIMEOUT") == NULL)
        runner->site.timeout = TIMEOUT;
    struct mb_harness_values settings;
    must("", mb_harness_settings_read(&settings));
    runner->site.patience =
        getenv("MB_LAUNCH_TIMEOUT") != NULL ? settings.launch_timeout : PATIENCE;
}

static json_t *list_of_set(json_t *set)
{
    const char **names = mb_cluster_alloc(json_object_size(set), sizeof *names), *name;
    size_t count = 0;
    json_t *value;
    json_object_foreach (set, name, value)
        names[count++] = name;
    json_t *list = mb_hostlist_compress(names, count);
    free(names);
    return list;
}

/* What a run's trials are about, as its "run" record has it. */
static json_t *describe_run(const struct command *c)
{
    const char *devices = c->runner.site.device ?: "";
    json_t *adapters = json_array();
    for (struct mb_name name; mb_names_next(&devices, MB_BY_COMMAS, &name);)
        if (!mb_json_lists(adapters, name.text))
            json_array_append_new(adapters, mb_json_text(name.text));
    if (json_array_size(adapters) == 0)
        json_array_append_new(adapters, json_string(""));
    for (size_t i = 0, count = json_array_size(adapters); i < count; i++)
        for (enum mb_memory_kind kind = MB_MEMORY_CUDA; kind <= MB_MEMORY_ROCM; kind++)
            if ((c->runner.site.memory & MB_KIND(kind)) != 0)
                json_array_append_new(
                    adapters,
                    mb_adapter_name(json_string_value(json_array_get(adapters, i)), kind));
    json_t *accepts = json_pack(
        "{sf so so sI so so so}", "soak", c->runner.soak, "target",
        mb_json_text(c->runner.cases.target), "adapters", adapters, "bytes",
        (json_int_t)c->runner.bytes, "cases", mb_json_text(c->runner.cases.only ?: MB_ACCEPT_CASES),
        "settings", json_deep_copy(c->runner.site.settings), "hosts", list_of_set(c->present));
    mb_secret_filter_record(accepts);
    return accepts;
}

/* A resumed run keeps its hosts, of which only some need be at hand. */
static void take_stored_run(struct command *c, json_t *accepts, const json_t *head)
{
    const json_t *stored = json_object_get(head, "accepts");
    const char *key;
    json_t *value;
    json_object_set(accepts, "hosts", json_object_get(stored, "hosts"));
    json_object_foreach (accepts, key, value)
        if (!json_equal(value, json_object_get(stored, key)))
            mb_usage_error("the run in %s differs in its %s; it was started as: %s",
                           c->setup.shared.out, key, mb_field_text(head, "command"));
}

/* Slurm's own file is passed over where it does not have these hosts. */
static void read_topology(struct command *c)
{
    if (c->topology != NULL) {
        if (strcmp(c->topology, "none") != 0)
            must("--topology: ", mb_cluster_read_topology(&c->course.cluster, c->topology));
        return;
    }
    const char *conf = getenv("SLURM_CONF") ?: "/etc/slurm/slurm.conf";
    struct mb_path path;
    if (getenv("SLURM_JOB_ID") == NULL ||
        mb_path_format(&path, "%.*stopology.conf", (int)(basename(conf) - conf), conf) != MB_OK ||
        access(path.text, R_OK) != 0)
        return;
    mb_status status = mb_cluster_read_topology(&c->course.cluster, path.text);
    must("give --topology, since Slurm's cannot be read: ",
         status == MB_ERR_UNAVAILABLE ? MB_OK : status);
}

static void make_cluster(struct command *c, const json_t *accepts)
{
    struct mb_cluster *cluster = &c->course.cluster;
    json_t *hosts = json_object();
    must("", mb_hostlist_expand(mb_field_text(accepts, "hosts"), hosts));
    if (find_stranger(c->present, hosts) != NULL)
        mb_usage_error("%s is not a host of the run in %s; choose others with --hosts",
                       find_stranger(c->present, hosts), c->setup.shared.out);
    if (c->terms.all_pairs && json_object_size(hosts) > MB_MOST_FOR_ALL_PAIRS)
        mb_usage_error("--all-pairs takes at most %d hosts", MB_MOST_FOR_ALL_PAIRS);
    mb_cluster_init(cluster, hosts, json_object_get(accepts, "adapters"), c->terms);
    for (int i = 0; i < cluster->host_count; i++)
        cluster->hosts[i].absent = json_object_get(c->present, cluster->hosts[i].name) == NULL;
    json_decref(hosts);
    read_topology(c);
}

static mb_status resume(struct command *c)
{
    json_t *repaired = json_object();
    if (c->retest != NULL)
        must("--retest: ", mb_hostlist_load(c->retest, repaired));
    if (find_stranger(repaired, c->present) != NULL)
        mb_usage_error("--retest: %s is not among the hosts", find_stranger(repaired, c->present));
    mb_status status = mb_course_resume(&c->course, c->setup.shared.out);
    if (status == MB_OK && c->retest != NULL)
        status = mb_course_retest(&c->course, repaired);
    json_decref(repaired);
    return status;
}

static int run(struct command *c)
{
    struct mb_course *course = &c->course;
    printf("seed %" PRIu64 "\n", c->terms.seed);
    mb_status status = mb_accept_runner_start(&c->runner, &course->cluster);
    if (status == MB_OK)
        status = mb_course_run(course, mb_accept_run_round, &c->runner);
    if (status != MB_OK)
        mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
    mb_accept_runner_stop(&c->runner);
    struct mb_acceptance acceptance;
    mb_acceptance_judge(&acceptance, &course->cluster, status == MB_OK);
    json_array_extend(acceptance.notes, c->unmeasured);
    int result = mb_acceptance_exit(&acceptance);
    mb_accept_print_summary(&acceptance, mb_writer_dir(course->log));
    if (mb_course_end(course, &acceptance, status == MB_OK) != MB_OK)
        result = mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
    mb_acceptance_free(&acceptance);
    return result;
}

static int accept_cluster(struct command *c, int argc, char **argv)
{
    const struct mb_shared *shared = &c->setup.shared;
    find_hosts(c);
    set_terms(c);
    json_t *accepts = describe_run(c), *head = NULL;
    mb_status status = c->resume ? mb_course_peek(shared->out, &head) : MB_OK;
    must("", status == MB_ERR_UNAVAILABLE && c->retest == NULL ? MB_OK : status);
    if (head != NULL)
        take_stored_run(c, accepts, head);
    make_cluster(c, accepts);
    status = MB_OK;
    if (shared->list) {
        mb_accept_print_hosts(&c->course.cluster);
    } else {
        check_launcher(shared);
        mb_interrupt_catch();
        status = head != NULL ? resume(c)
                              : mb_course_begin(&c->course, shared->out, argc, argv, accepts);
    }
    json_decref(head);
    json_decref(accepts);
    if (status != MB_OK)
        return mb_complain(status == MB_ERR_ARG ? MB_EXIT_USAGE : MB_EXIT_INCOMPLETE, "%s",
                           mb_last_error());
    return shared->list ? MB_EXIT_OK : run(c);
}

MB_COMMAND(accept, "test every host of a cluster, and name those to drain")
{
    static struct command c;
    parse(&c, argc, argv);
    int status = mb_certify_setup_load(&c.setup);
    if (status == MB_EXIT_OK)
        status = accept_cluster(&c, argc, argv);
    mb_course_free(&c.course);
    json_decref(c.present);
    json_decref(c.unmeasured);
    mb_certify_setup_free(&c.setup);
    return status;
}

MB_COMMAND(agent, NULL)
{
    (void)argv;
    return mb_agent_main(argc);
}
