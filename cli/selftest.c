/* matchbench selftest */
#include "conformance/runner/selftest.h"
#include "cli/command.h"
#include "cli/environment.h"
#include "cli/shared.h"
#include "cli/terminal.h"
#include "conformance/runner/workers.h"
#include "harness/mpi/find.h"
#include "support/memory.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct selftest {
    struct mb_shared shared; /* only its only and site are used */
    struct mb_selftest selftest;
    struct mb_words names; /* the names of the groups, faults or cases in hand */
    size_t finished;       /* of those */
    bool *failed;          /* for each case, by mb_case_index(): whether a fault has failed it */
    size_t caught, escaped, skipped, unfailed;
};

static void print_line(enum mb_style style, const char *word, const char *name)
{
    mb_terminal_clear();
    printf("%s%-8s%s %-40s ", mb_terminal_style(style), word, mb_terminal_style(MB_STYLE_PLAIN),
           name);
}

static void advance(struct selftest *test, const char *what)
{
    fflush(stdout);
    mb_terminal_progress("%s: %zu of %zu", what, ++test->finished, test->names.count);
}

static mb_status run_control(void *context, size_t item, void *result)
{
    struct selftest *test = context;
    return mb_selftest_control(&test->selftest, test->names.items[item], result);
}

static void control_done(void *context, size_t item, const void *result)
{
    (void)item;
    struct selftest *test = context;
    const enum mb_control *control = result;
    for (size_t i = 0, count = mb_case_index(NULL); i < count; i++)
        test->selftest.control[i] = mb_max(test->selftest.control[i], control[i]);
    advance(test, "groups of cases with no fault");
}

static mb_status run_fault(void *context, size_t item, void *result)
{
    struct selftest *test = context;
    const struct mb_fault *fault = NULL;
    mb_fault_find(test->names.items[item], &fault);
    return mb_selftest_fault(&test->selftest, fault, result);
}

static void fault_done(void *context, size_t item, const void *result)
{
    struct selftest *test = context;
    const struct mb_catch *found = result;
    const char *name = test->names.items[item];
    if (found->kind == MB_FAULT_CAUGHT) {
        test->caught++;
        test->failed[mb_case_index(found->def)] = true;
        print_line(MB_STYLE_GOOD, "caught", name);
        printf("%-22s %s (%s)\n", found->rule, found->def->name, mb_cause_words[found->cause]);
    } else if (found->kind == MB_FAULT_SKIPPED) {
        test->skipped++;
        print_line(MB_STYLE_WARN, "SKIP", name);
        puts(found->why_skipped);
    } else {
        test->escaped++;
        print_line(MB_STYLE_BAD, "ESCAPED", name);
        puts("no case failed a required rule");
    }
    advance(test, "faults");
}

static mb_status run_case(void *context, size_t item, void *result)
{
    struct selftest *test = context;
    return mb_selftest_case(&test->selftest, mb_case_find(test->names.items[item]), result);
}

static void case_done(void *context, size_t item, const void *result)
{
    struct selftest *test = context;
    const struct mb_catch *found = result;
    const char *name = test->names.items[item];
    if (found->kind != MB_FAULT_CAUGHT) {
        test->unfailed++;
        print_line(MB_STYLE_BAD, "NEVER", name);
        puts("no fault makes this case fail");
    } else if (test->selftest.thorough) {
        print_line(MB_STYLE_PLAIN, "fails", name);
        printf("%-22s %s (%s)\n", found->rule, found->fault->name, mb_cause_words[found->cause]);
    }
    advance(test, "cases that have not failed yet");
}

static void add_name(struct selftest *test, const char *name)
{
    mb_words_add(&test->names, name, strlen(name));
}

static mb_status run_names(struct selftest *test, size_t result_size,
                           mb_status (*run)(void *, size_t, void *),
                           void (*done)(void *, size_t, const void *))
{
    test->finished = 0;
    mb_status status =
        mb_workers_run(&(struct mb_work){test->names.count, result_size, test, run, done});
    test->names = (struct mb_words){0};
    mb_terminal_clear();
    return status;
}

static mb_status run_every_control(struct selftest *test)
{
    const struct mb_certify defaults = {0};
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next) {
        char group[64];
        snprintf(group, sizeof group, "%.*s", (int)strcspn(def->name, "/"), def->name);
        if (mb_certify_chooses(&defaults, def, MB_OF_ALL) && !mb_words_have(&test->names, group))
            add_name(test, group);
    }
    return run_names(test, mb_case_index(NULL) * sizeof(enum mb_control), run_control,
                     control_done);
}

static mb_status selftest_faults(struct selftest *test)
{
    for (const struct mb_fault *fault = mb_fault_first(); fault != NULL; fault = fault->next)
        if (mb_shared_selects(&test->shared, fault->name))
            add_name(test, fault->name);
    return run_names(test, sizeof(struct mb_catch), run_fault, fault_done);
}

static mb_status selftest_cases(struct selftest *test)
{
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next)
        if (test->selftest.control[mb_case_index(def)] == MB_CONTROL_PASS &&
            !test->failed[mb_case_index(def)])
            add_name(test, def->name);
    return run_names(test, sizeof(struct mb_catch), run_case, case_done);
}

/* Print and count the cases with this outcome in the control, with a remark if there is one. */
static size_t list_control(const struct selftest *test, enum mb_control outcome, const char *word,
                           const char *remark)
{
    size_t count = 0;
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next) {
        if (test->selftest.control[mb_case_index(def)] != outcome)
            continue;
        count++;
        if (remark == NULL)
            continue;
        print_line(MB_STYLE_WARN, word, def->name);
        puts(remark);
    }
    return count;
}

static int summarise(const struct selftest *test, bool whole)
{
    size_t unsound =
        list_control(test, MB_CONTROL_FAIL, "UNSOUND", "fails with no fault, so it was not used");
    size_t idle = list_control(test, MB_CONTROL_SKIP, "SKIP", "does not run on this target");
    size_t passing = list_control(test, MB_CONTROL_PASS, NULL, NULL);
    printf("\nFaults: %zu caught, %zu escaped, %zu skipped.\n", test->caught, test->escaped,
           test->skipped);
    if (whole)
        printf("Cases: %zu made to fail, %zu never failed, %zu skipped, %zu fail with no fault.\n",
               passing - test->unfailed, test->unfailed, idle, unsound);
    if (test->escaped != 0 || test->unfailed != 0)
        return MB_EXIT_REJECTED;
    return unsound != 0 || test->caught == 0 ? MB_EXIT_INCOMPLETE : MB_EXIT_OK;
}

static int run(struct selftest *test)
{
    bool whole = test->shared.only.count == 0;
    printf("Planting faults on %s, with --seed %" PRIu64 "\n", test->selftest.target,
           test->selftest.seed);
    mb_interrupt_catch();
    mb_status status = MB_OK;
    for (const struct mb_fault *fault = mb_fault_first(); fault != NULL; fault = fault->next)
        if (status == MB_OK && mb_shared_selects(&test->shared, fault->name))
            status = mb_selftest_prepare(&test->selftest, fault);
    if (status == MB_OK && whole)
        status = run_every_control(test);
    if (status == MB_OK)
        status = selftest_faults(test);
    if (status == MB_OK && whole)
        status = selftest_cases(test);
    if (status != MB_OK)
        return mb_complain(MB_EXIT_INCOMPLETE, "selftest: %s", mb_last_error());
    return summarise(test, whole);
}

static void list_faults(const struct mb_shared *shared)
{
    for (const struct mb_fault *fault = mb_fault_first(); fault != NULL; fault = fault->next)
        if (mb_shared_selects(shared, fault->name))
            printf("%-40s %s\n", fault->name, fault->what);
}

MB_COMMAND(selftest, "plant faults in a target, and show that certify catches each")
{
    static struct selftest test;
    uint64_t seed = mb_shared_draw_seed();
    bool thorough = false;
    struct mb_words memory = {0};
    const struct mb_option options[] = {
        {"--only", "NAME,...", "plant only these faults, or kinds of fault (globs)",
         .words = &test.shared.only},
        {"--list", NULL, "list the faults, and run nothing", .flag = &test.shared.list},
        {"--seed", "N", "the seed for every run (default: a random one)", .number = &seed,
         .max = MB_LARGEST_SEED},
        {"--timeout", "SECONDS", "time with no step forward that counts as a hang",
         .real = &test.shared.site.timeout, .min = 0.1, .max = 86400},
        MB_MEMORY_OPTION(&memory),
        {"--thorough", NULL,
         "show a fault that fails each case, of its own kind where there is one",
         .flag = &thorough},
        {NULL},
    };
    const struct mb_usage usage = {
        .operands = "[TARGET]",
        .description =
            "Plant each known fault in TARGET (default: shm), and show which rule of\n"
            "the default certify catches it. Then list the cases that no fault makes\n"
            "fail. The exit status is 1 if a fault escapes or a case never fails. Faults in\n"
            "MPI calls go in our own MPI library, unless TARGET is another.",
        .examples = "matchbench selftest\n"
                    "# Only the faults in cancelling, over tcp\n"
                    "matchbench selftest tcp --only cancel\n"
                    "# See the whole report of one fault\n"
                    "matchbench certify shm --plant order/rare_swap",
        .options = options,
        .max_operands = 1,
    };
    test.shared.targets = mb_options_parse(argc, argv, &usage, NULL);
    test.shared.site.memory = mb_shared_memory_kinds(&memory);
    struct mb_words names = {0};
    for (const struct mb_fault *fault = mb_fault_first(); fault != NULL; fault = fault->next)
        mb_words_add(&names, fault->name, strlen(fault->name));
    mb_shared_check_only(&test.shared, &names, "fault");
    if (test.shared.list) {
        list_faults(&test.shared);
        return MB_EXIT_OK;
    }
    const char *target = test.shared.targets.count != 0 ? test.shared.targets.items[0] : "shm";
    mb_environment_check();
    mb_shared_check_target(target);
    size_t cases = mb_case_index(NULL);
    struct mb_path prefix, own_mpi;
    if (mb_path_mpi_prefix(&prefix) != MB_OK ||
        mb_path_format(&own_mpi, "mpi:%s", prefix.text) != MB_OK)
        return mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
    const char *mpi_target = mb_mpi_is_target(target) ? target : own_mpi.text;
    test.selftest = (struct mb_selftest){
        &test.shared.site, target,
        mpi_target,        seed,
        thorough,          mb_memory_or_exit(calloc(cases, sizeof(enum mb_control)))};
    test.failed = mb_memory_or_exit(calloc(cases, sizeof *test.failed));
    int status = run(&test);
    free(test.selftest.control);
    free(test.failed);
    return status;
}
