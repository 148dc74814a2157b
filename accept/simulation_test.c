/* The real planner, judge, records and report, on a simulated cluster with planted faults. */
#include "accept/course.h"
#include "accept/hostlist.h"
#include "harness/host/cleanup.h"
#include "impl/util/random.h"
#include "support/file.h"
#include "tests/unit.h"
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define SPEED 12e9
#define LATENCY 1000
#define SEEDS 12

enum fault {
    SOUND,
    SILENT, /* it starts nothing */
    DIES,   /* after its first pair */
    CUT,
    SLOW, /* by 15% */
    SLOW_TO_SEND,
    LAGS,
    CORRUPTS,
    CORRUPTS_ONCE,
    HANGS_ONCE,
    FAILS_CASES,
    FAILS_LOADED,
    OLD_KERNEL,
    PORT_ERRORS,
};

static struct model {
    int hosts, leaf_size; /* 0 for one switch */
    bool topology_is_known;
    enum fault faults[10000];
    int pairs_run[10000];
    double speed, noise;
    double uplink; /* what one pair gets of the speed between switches */
    double taper;  /* how many such pairs an uplink carries */
    int bad_leaf;  /* its uplink, or -1 */
    double bad_leaf_share;
    int link[2];
    double link_share; /* 0 if the link is dead */
    bool groups_fail;
    size_t stop_after; /* trials, or 0 */
    struct mb_accept_terms terms;
    uint64_t random;
    size_t trials;
} model;

static char dir[64];
static struct mb_course course;
static struct mb_acceptance verdict;

static void build(int hosts, int leaf_size, uint64_t seed)
{
    model = (struct model){
        .hosts = hosts,
        .leaf_size = leaf_size,
        .topology_is_known = leaf_size > 0,
        .speed = SPEED,
        .noise = 0.03,
        .uplink = 1,
        .taper = INFINITY,
        .bad_leaf = -1,
        .link = {-1, -1},
        .terms = {.seed = seed, .tolerance = 0.08, .group_size = 256},
        .random = seed,
    };
}

static int leaf_of(int host)
{
    return model.leaf_size > 0 ? host / model.leaf_size : 0;
}

static double chance(void)
{
    return (double)mb_random_below(&model.random, 1000) / 1000;
}

static bool either_has(const struct mb_trial *trial, enum fault fault)
{
    for (int i = 0; i < trial->count; i++)
        if (model.faults[trial->hosts[i]] == fault)
            return true;
    return false;
}

static bool is_gone(int host)
{
    return model.faults[host] == SILENT ||
           (model.faults[host] == DIES && model.pairs_run[host] > 0);
}

static json_t *done(json_t *fields)
{
    json_t *result = mb_trial_result(MB_TRIAL_DONE, "%s", "");
    mb_trial_merge(result, fields);
    return result;
}

/* As many facts and counters as a host with four ports has. */
static json_t *survey(int host)
{
    json_t *facts = json_pack("{ss}", "kernel", model.faults[host] == OLD_KERNEL ? "5.4" : "6.1");
    json_t *errors = json_object();
    for (int port = 0; port < 4; port++) {
        static const char *const properties[] = {"rate", "state", "mtu", "driver", "firmware"};
        for (size_t i = 0; i < MB_COUNT(properties); i++) {
            char key[64];
            snprintf(key, sizeof key, "%s of ib%d", properties[i], port);
            json_object_set_new(facts, key, json_string(i == 0 ? "100 Gb/sec (4X EDR)" : "alike"));
            snprintf(key, sizeof key, "error%zu of ib%d", i, port);
            json_object_set_new(errors, key,
                                json_integer(model.faults[host] == PORT_ERRORS && i == 0
                                                 ? model.pairs_run[host]
                                                 : 0));
        }
    }
    const char *name = course.cluster.hosts[host].name;
    return done(json_pack("{ss ss s[o] so}", "name", name, "machine", name, "facts", facts,
                          "errors", errors));
}

static double path_share(int a, int b, const int *crossing)
{
    bool is_link =
        (a == model.link[0] && b == model.link[1]) || (a == model.link[1] && b == model.link[0]);
    double share = is_link ? model.link_share : 1;
    if (leaf_of(a) == leaf_of(b))
        return share;
    if (leaf_of(a) == model.bad_leaf || leaf_of(b) == model.bad_leaf)
        share *= model.bad_leaf_share;
    return share * model.uplink *
           fmin(1, model.taper / fmax(crossing[leaf_of(a)], crossing[leaf_of(b)]));
}

/* One figure in fifty is far off. */
static double bandwidth(int from, int to, double share)
{
    bool is_slow = model.faults[from] == SLOW || model.faults[to] == SLOW ||
                   model.faults[from] == SLOW_TO_SEND;
    return model.speed * fmin(share, is_slow ? 0.85 : 1) * (1 - model.noise * chance()) *
           (chance() < 0.02 ? 0.5 : 1);
}

static json_t *fail_in(const char *stage)
{
    json_t *result = mb_trial_result(MB_TRIAL_FAILED, "it hung");
    json_object_set_new(result, "stage", json_string(stage));
    return result;
}

static bool happens_once(const struct mb_trial *trial, enum fault fault)
{
    for (int i = 0; i < 2; i++)
        if (model.faults[trial->hosts[i]] == fault && model.pairs_run[trial->hosts[i]] == 1)
            return true;
    return false;
}

static json_t *pair(const struct mb_trial *trial, const int *crossing)
{
    int a = trial->hosts[0], b = trial->hosts[1];
    double share = path_share(a, b, crossing);
    model.pairs_run[a]++;
    model.pairs_run[b]++;
    if (share == 0 || either_has(trial, CUT) || happens_once(trial, HANGS_ONCE))
        return fail_in("");
    if (either_has(trial, CORRUPTS) || happens_once(trial, CORRUPTS_ONCE))
        return mb_trial_result(MB_TRIAL_CORRUPT, "a byte is wrong");
    if (either_has(trial, FAILS_CASES) && (trial->extras & MB_EXTRA_CASES) != 0)
        return fail_in("cases");
    if (either_has(trial, FAILS_LOADED) && (trial->extras & MB_EXTRA_LOAD) != 0)
        return fail_in("load");
    double latency = LATENCY * (leaf_of(a) != leaf_of(b) ? 1.7 : 1) * (1 + chance() / 10) *
                     (either_has(trial, LAGS) ? 3 : 1);
    return done(json_pack("{sf s[ff] s[ss]}", "latency", latency, "bandwidth",
                          bandwidth(a, b, share), bandwidth(b, a, share), "ports", "ib0", "ib0"));
}

static json_t *simulate(const struct mb_trial *trial, const int *crossing)
{
    for (int i = 0; i < trial->count; i++)
        if (is_gone(trial->hosts[i]))
            return mb_trial_result(MB_TRIAL_NO_START, "the launcher took too long");
    if (trial->kind != MB_TRIAL_LOAD)
        return trial->kind == MB_TRIAL_PAIR ? pair(trial, crossing) : survey(trial->hosts[0]);
    if (model.groups_fail || either_has(trial, FAILS_LOADED))
        return fail_in("");
    return done(json_pack("{s{si sf}}", "load", "ranks", 2 * trial->count, "bisection",
                          model.speed * trial->count));
}

static mb_status run_round(void *context, struct mb_course *in, const struct mb_round *round)
{
    (void)context;
    static int crossing[10000];
    static size_t used_in[10000], rounds;
    rounds++;
    memset(crossing, 0, sizeof *crossing * (size_t)model.hosts);
    for (const struct mb_trial *t = round->trials; t < round->trials + round->count; t++) {
        for (int i = 0; i < t->count; i++) {
            if (used_in[t->hosts[i]] == rounds || in->cluster.hosts[t->hosts[i]].absent)
                ck_abort_msg("host %d is absent, or in two trials of a round", t->hosts[i]);
            used_in[t->hosts[i]] = rounds;
            crossing[leaf_of(t->hosts[i])] +=
                t->kind == MB_TRIAL_PAIR && leaf_of(t->hosts[0]) != leaf_of(t->hosts[1]);
        }
    }
    for (size_t i = 0; i < round->count; i++) {
        if (++model.trials == model.stop_after)
            return MB_ERR_CANCELLED;
        if (mb_course_record(in, &round->trials[i], simulate(&round->trials[i], crossing)) != MB_OK)
            ck_abort_msg("%s", mb_last_error());
    }
    return MB_OK;
}

static void print_topology(FILE *out, const void *unused)
{
    (void)unused;
    for (int i = 0; i < model.hosts; i++)
        fprintf(out, "n%d leaf%d\n", i, leaf_of(i));
}

static void forget(void)
{
    if (verdict.cluster != NULL)
        mb_acceptance_free(&verdict);
    mb_course_free(&course);
    verdict = (struct mb_acceptance){0};
    course = (struct mb_course){0};
}

static void clean_up(void)
{
    forget();
    if (dir[0] != '\0')
        mb_cleanup_folder(dir);
}

static void make_cluster(void)
{
    char text[PATH_MAX];
    json_t *hosts = json_object(), *adapters = json_pack("[s]", "");
    snprintf(text, sizeof text, "n[0-%d]", model.hosts - 1);
    mb_hostlist_expand(text, hosts);
    mb_cluster_init(&course.cluster, hosts, adapters, model.terms);
    json_decref(hosts);
    json_decref(adapters);
    if (!model.topology_is_known)
        return;
    ck_assert_int_eq(mb_file_write(dir, "topology", print_topology, NULL), MB_OK);
    mb_file_path(dir, "topology", text);
    ck_assert_int_eq(mb_cluster_read_topology(&course.cluster, text), MB_OK);
}

static void finish(void)
{
    bool finished = mb_course_run(&course, run_round, NULL) == MB_OK;
    mb_acceptance_judge(&verdict, &course.cluster, finished);
    ck_assert_int_eq(mb_course_end(&course, &verdict, finished), MB_OK);
}

static void run(void)
{
    clean_up();
    strcpy(dir, "/tmp/matchbench-accept-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(dir));
    make_cluster();
    json_t *accepts = json_object();
    ck_assert_int_eq(mb_course_begin(&course, dir, 0, NULL, accepts), MB_OK);
    json_decref(accepts);
    finish();
}

static void resume(void)
{
    forget();
    make_cluster();
    model.stop_after = model.trials = 0;
    ck_assert_int_eq(mb_course_resume(&course, dir), MB_OK);
}

/* faults is as in "link n1,n2; switch leaf0". */
static void expect(const char *drain, const char *unjudged, const char *faults)
{
    json_t *lists[] = {mb_acceptance_list(&verdict, MB_HOST_DRAIN),
                       mb_acceptance_list(&verdict, MB_HOST_UNJUDGED)},
           *fault;
    char found[2048], wanted[2048];
    int len = snprintf(found, sizeof found, "drain %.500s unjudged %.500s faults ",
                       json_string_value(lists[0]), json_string_value(lists[1]));
    size_t index;
    json_array_foreach (verdict.faults, index, fault)
        if (index < 10)
            len +=
                snprintf(found + len, sizeof found - (size_t)len, "%s%s %s", index > 0 ? "; " : "",
                         mb_field_text(fault, "kind"), mb_field_text(fault, "name"));
    snprintf(wanted, sizeof wanted, "drain %s unjudged %s faults %s", drain, unjudged, faults);
    ck_assert_msg(strcmp(found, wanted) == 0, "%d hosts, seed %d: %s, not %s", model.hosts,
                  (int)model.terms.seed, found, wanted);
    ck_assert_int_eq(mb_acceptance_exit(&verdict), *drain || *faults ? 1 : *unjudged ? 3 : 0);
    json_decref(lists[0]);
    json_decref(lists[1]);
}

static void expect_reason(int host, const char *start)
{
    const char *reason = json_string_value(json_array_get(verdict.hosts[host].reasons, 0));
    ck_assert_msg(strncmp(reason, start, strlen(start)) == 0, "n%d: %s", host, reason);
}

static uint64_t seeds(void)
{
    const char *more = getenv("ACCEPT_SEEDS");
    return more != NULL ? strtoull(more, NULL, 10) : SEEDS;
}

START_TEST(a_sound_cluster_of_any_size_is_cleared)
{
    for (uint64_t seed = 0; seed < 3 * seeds(); seed++) {
        build(2 + (int)(seed % 36), (int)(seed % 7), seed);
        run();
        expect("", "", "");
    }
}
END_TEST

START_TEST(each_fault_is_laid_to_its_host)
{
    static const struct {
        enum fault fault;
        const char *reason;
    } kinds[] = {
        {SILENT, "never starts"},
        {DIES, "stopped answering"},
        {CUT, "cannot exchange"},
        {SLOW, "slow"},
        {SLOW_TO_SEND, "slow"},
        {LAGS, "slow"},
        {CORRUPTS, "corrupts data"},
        {FAILS_CASES, "fails a case"},
        {FAILS_LOADED, "fails under load"},
    };
    for (uint64_t seed = 0; seed < seeds(); seed++) {
        for (size_t i = 0; i < MB_COUNT(kinds); i++) {
            build(3 + (int)(seed % 12), seed % 2 ? 4 : 0, seed);
            model.faults[1] = kinds[i].fault;
            run();
            expect("n1", "", "");
            expect_reason(1, kinds[i].reason);
        }
    }
}
END_TEST

START_TEST(four_hosts_and_a_link_among_24)
{
    for (uint64_t seed = 0; seed < seeds(); seed++) {
        build(24, seed % 2 ? 8 : 0, seed);
        model.terms.all_pairs = true;
        model.faults[2] = CUT;
        model.faults[3] = SILENT;
        model.faults[4] = SLOW;
        model.faults[20] = CORRUPTS;
        model.link[0] = 7;
        model.link[1] = 15;
        model.link_share = seed % 4 < 2 ? 0 : 0.8;
        run();
        expect("n[2-4,20]", "", "link n7,n15");
    }
}
END_TEST

START_TEST(a_tapered_tree_is_no_fault_and_a_bad_uplink_is)
{
    for (uint64_t seed = 0; seed < seeds(); seed++) {
        build(21, 6, seed);
        model.terms.all_pairs = seed % 4 == 0;
        model.uplink = 0.7;
        model.taper = 1.5;
        run();
        expect("", "", "");
        model.bad_leaf = 1;
        model.bad_leaf_share = seed % 2 ? 0 : 0.8;
        model.faults[7] = SLOW;
        run();
        expect("n7", "", "switch leaf1");
    }
}
END_TEST

START_TEST(a_tapered_tree_that_is_not_known_drains_nobody)
{
    for (uint64_t seed = 0; seed < 5 * seeds(); seed++) {
        build(24, 8, seed);
        model.topology_is_known = false;
        model.uplink = 0.7;
        run();
        ck_assert_msg(verdict.counts[MB_HOST_DRAIN] == 0, "seed %d", (int)seed);
    }
}
END_TEST

START_TEST(a_dead_switch_and_a_split_fabric_are_named)
{
    build(12, 4, 1);
    for (int i = 4; i < 8; i++)
        model.faults[i] = CUT;
    run();
    expect("n[4-7]", "", "switch leaf1");
    build(8, 4, 1);
    model.bad_leaf = 0;
    run();
    expect("", "", "fabric switches");
}
END_TEST

START_TEST(no_evidence_neither_clears_nor_blames)
{
    static const enum fault everywhere[] = {SILENT, CUT, CORRUPTS, FAILS_CASES};
    for (size_t i = 0; i < MB_COUNT(everywhere); i++) {
        build(8, 0, i);
        for (int host = 0; host < 8; host++)
            model.faults[host] = everywhere[i];
        run();
        expect("", "n[0-7]", "");
    }
    build(2, 0, 0);
    model.faults[1] = CUT;
    run();
    expect("", "n[0-1]", "");
    model.faults[1] = SILENT;
    run();
    expect("n1", "n0", "");
}
END_TEST

START_TEST(one_hang_is_a_note_and_one_wrong_byte_a_doubt)
{
    build(8, 0, 1);
    model.faults[3] = HANGS_ONCE;
    run();
    expect("", "", "");
    ck_assert_uint_eq(json_array_size(verdict.hosts[3].notes), 1);
    build(8, 0, 1);
    model.faults[3] = CORRUPTS_ONCE;
    run();
    ck_assert_uint_eq(verdict.counts[MB_HOST_UNJUDGED], 2);
    ck_assert_int_eq(verdict.hosts[3].verdict, MB_HOST_UNJUDGED);
}
END_TEST

START_TEST(what_is_wrong_everywhere_is_the_fabrics)
{
    build(8, 0, 1);
    model.terms.min_bandwidth = 2 * SPEED;
    model.terms.max_latency = LATENCY / 2.0;
    model.groups_fail = true;
    run();
    expect("", "", "fabric bandwidth; fabric latency; fabric load");
    build(8, 0, 1);
    model.terms.required = json_pack("{sf ss}", "line_rate", 99.0, "kernel", "7.*");
    run();
    expect("", "", "fabric bandwidth; fabric kernel");
    json_decref(model.terms.required);
}
END_TEST

START_TEST(a_difference_is_a_note_unless_the_profile_forbids_it)
{
    static const char *const profiles[] = {
        "{}", "{\"alike\": [\"kernel\"], \"port_errors\": 0}",
        "{\"kernel\": \"6.*\", \"rate\": \"100 Gb*\", \"line_rate\": 85.0, \"port_errors\": 1}"};
    for (size_t i = 0; i < MB_COUNT(profiles); i++) {
        build(8, 0, i);
        model.faults[2] = OLD_KERNEL;
        model.faults[5] = PORT_ERRORS;
        model.terms.required = json_loads(profiles[i], 0, NULL);
        run();
        expect(i == 0 ? "" : "n[2,5]", "", "");
        ck_assert_uint_eq(json_array_size(verdict.hosts[2].notes), i != 1);
        ck_assert_uint_eq(json_array_size(verdict.hosts[0].notes), 0);
        json_decref(model.terms.required);
    }
}
END_TEST

START_TEST(a_run_that_is_stopped_anywhere_clears_nobody_wrongly_and_resumes)
{
    for (size_t stop = 1; stop < 60; stop += 3) {
        build(12, 4, stop);
        model.faults[2] = CUT;
        model.faults[9] = SLOW;
        model.stop_after = stop;
        run();
        ck_assert_int_ne(mb_acceptance_exit(&verdict), MB_EXIT_OK);
        for (int i = 0; i < model.hosts; i++)
            ck_assert_int_ne(verdict.hosts[i].verdict,
                             model.faults[i] ? MB_HOST_CLEARED : MB_HOST_DRAIN);
        resume();
        finish();
        expect("n[2,9]", "", "");
    }
    resume();
    finish();
    ck_assert_uint_eq(model.trials, 0);
}
END_TEST

START_TEST(a_repaired_host_is_retested_beside_a_few_others)
{
    build(64, 8, 1);
    model.faults[2] = CUT;
    model.faults[3] = CORRUPTS;
    model.faults[40] = SLOW;
    model.faults[41] = DIES;
    run();
    model.faults[2] = SOUND;
    resume();
    for (int i = 8; i < model.hosts; i++)
        course.cluster.hosts[i].absent = true;
    json_t *repaired = json_pack("{sb sb}", "n2", 1, "n3", 1);
    ck_assert_int_eq(mb_course_retest(&course, repaired), MB_OK);
    json_decref(repaired);
    finish();
    expect("n[3,40-41]", "", "");
    ck_assert_uint_lt(model.trials, 30);
}
END_TEST

static size_t run_large(int hosts)
{
    static const enum fault faults[] = {SILENT, CUT, SLOW, CORRUPTS, DIES};
    build(hosts, 40, 1);
    model.taper = 10;
    model.bad_leaf = 2;
    model.bad_leaf_share = 0.5;
    for (int i = 7; i < hosts; i += 97)
        model.faults[i] = faults[i % MB_COUNT(faults)];
    run();
    for (int i = 0; i < hosts; i++)
        if (verdict.hosts[i].verdict != (model.faults[i] ? MB_HOST_DRAIN : MB_HOST_CLEARED))
            ck_abort_msg("n%d is %s", i, mb_host_verdict_words[verdict.hosts[i].verdict]);
    ck_assert_str_eq(mb_field_text(json_array_get(verdict.faults, 0), "name"), "leaf2");
    ck_assert_uint_eq(json_array_size(verdict.faults), 1);
    char path[PATH_MAX];
    struct stat file;
    struct rusage usage;
    ck_assert(mb_file_path(dir, MB_RECORD_FILE, path) == MB_OK && stat(path, &file) == 0);
    getrusage(RUSAGE_SELF, &usage);
    printf(
        "%d hosts: %zu to drain, %zu rounds, %zu trials, %ld KiB of records, %ld MiB of memory\n",
        hosts, verdict.counts[MB_HOST_DRAIN], course.rounds, model.trials, file.st_size >> 10,
        usage.ru_maxrss >> 10);
    ck_assert_int_lt(usage.ru_maxrss >> 10, 1024);
    ck_assert_int_lt(file.st_size, hosts * 8192L);
    return course.rounds;
}

START_TEST(ten_thousand_hosts_take_few_more_rounds_than_two_hundred)
{
    size_t few = run_large(200);
    ck_assert_uint_le(run_large(10000), 3 * few);
    fflush(stdout);
}
END_TEST

MB_UNIT_MAIN("accept", NULL, clean_up, a_sound_cluster_of_any_size_is_cleared,
             each_fault_is_laid_to_its_host, four_hosts_and_a_link_among_24,
             a_tapered_tree_is_no_fault_and_a_bad_uplink_is,
             a_tapered_tree_that_is_not_known_drains_nobody,
             a_dead_switch_and_a_split_fabric_are_named, no_evidence_neither_clears_nor_blames,
             one_hang_is_a_note_and_one_wrong_byte_a_doubt, what_is_wrong_everywhere_is_the_fabrics,
             a_difference_is_a_note_unless_the_profile_forbids_it,
             a_run_that_is_stopped_anywhere_clears_nobody_wrongly_and_resumes,
             a_repaired_host_is_retested_beside_a_few_others,
             ten_thousand_hosts_take_few_more_rounds_than_two_hundred)
