/* Traces, reproducers and the shrinker, with no target under them. */
#include "conformance/explorer/feature.h"
#include "conformance/explorer/generate.h"
#include "conformance/explorer/runner/reproducer.h"
#include "conformance/explorer/runner/shrink.h"
#include "conformance/explorer/trace.h"
#include "tests/unit.h"
#include <string.h>

#define HEAD "matchbench-trace 1\nranks 2\n"
#define SEND "0 send rank=0 to=1 context=0 tag=5 length=8\n"

static struct mb_program *generate(uint64_t seed, enum mb_explorer_shape shape, int messages)
{
    struct mb_recipe recipe = {.seed = seed,
                               .shape = shape,
                               .ranks = 4,
                               .messages = messages,
                               .features = MB_FEATURE_ALL,
                               .longest = 100000,
                               .max_tag = UINT64_MAX - 1,
                               .max_context = UINT32_MAX,
                               .max_iov = 16};
    return mb_program_generate(&recipe);
}

static char *text_of(const struct mb_program *program)
{
    char *text = NULL;
    size_t len = 0;
    FILE *to = open_memstream(&text, &len);
    mb_trace_write(to, program);
    fclose(to);
    return text;
}

START_TEST(a_trace_reads_back_as_it_was_written)
{
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct mb_program *program = generate(seed, MB_SHAPE_TIGHT, 40);
        struct mb_program *again = NULL;
        char *text = text_of(program);
        ck_assert_msg(mb_trace_parse(text, strlen(text), &again) == MB_OK, "%s", mb_last_error());
        char *text_again = text_of(again);
        ck_assert(strcmp(text, text_again) == 0);
        free(text);
        free(text_again);
        mb_program_free(program);
        mb_program_free(again);
    }
}
END_TEST

START_TEST(a_trace_may_be_edited_by_hand)
{
    const char text[] = "\xef\xbb\xbf# a note\r\nmatchbench-trace 1\r\n\r\nranks 2\r\n"
                        "10\tsend  length=4K tag=1 context=0 to=1 rank=0 # why\r\n"
                        "20 recv rank=1 from=any context=0 tag=any length=0\r30 wait of=20";
    struct mb_program *program = NULL;
    ck_assert_int_eq(mb_trace_parse(text, strlen(text), &program), MB_OK);
    ck_assert_int_eq(program->body, 3);
    ck_assert_uint_eq(program->actions[1].len, 4096);
    ck_assert_int_eq(program->actions[2].of, 1);
    mb_program_free(program);
}
END_TEST

START_TEST(a_bad_trace_is_refused_with_the_reason)
{
    static const char *const traces[][2] = {
        {"", "no action"},
        {"{}", "line 1: a trace starts with"},
        {"matchbench-trace 2\n", "format 2"},
        {"matchbench-trace 1\nranks 5\n", "line 2: ranks is '5'"},
        {HEAD "0 sned rank=0\n", "did you mean 'send'"},
        {HEAD "0 send rank=0 to=1 context=0 tag=5\n", "needs length="},
        {HEAD "0 send rank=0 to=2\n", "line 3: to is '2'"},
        {HEAD "0 send rank=0 tag=any\n", "tag is 'any'"},
        {HEAD "0 send rank=0 rank=0\n", "given twice"},
        {HEAD SEND "0 wait of=0\n", "line 4: the action's number"},
        {HEAD SEND "1 cancel of=0\n", "no earlier action that cancel applies to"},
        {HEAD SEND "1 wait of=0\n", "'wait of=0' comes too late, or could wait for ever"},
        {HEAD SEND "1 recv rank=1 from=0 context=0 tag=6 length=8\n", "could wait for ever"},
        {HEAD SEND "1 probe rank=1 from=0 context=1 tag=5 until=1\n", "could wait for ever"},
    };
    for (size_t i = 0; i < sizeof traces / sizeof *traces; i++) {
        struct mb_program *program = NULL;
        ck_assert_int_eq(mb_trace_parse(traces[i][0], strlen(traces[i][0]), &program), MB_ERR_ARG);
        ck_assert_msg(strstr(mb_last_error(), traces[i][1]) != NULL, "%s", mb_last_error());
        ck_assert_ptr_null(program);
    }
}
END_TEST

static void expect_in_reproducer(const struct mb_attr *attr, const char *target, const char *words)
{
    struct mb_program *program = generate(1, MB_SHAPE_TIGHT, 2);
    char *text = NULL;
    size_t len = 0;
    FILE *to = open_memstream(&text, &len);
    ck_assert(mb_reproducer_write(to, program, MB_SYMPTOM_DATA, attr, target));
    fclose(to);
    ck_assert_msg(strstr(text, words) != NULL, "no %s in: %.600s", words, text);
    ck_assert_ptr_eq(strstr(text, "*/"), strstr(text, "\n */\n") + 2);
    free(text);
    mb_program_free(program);
}

START_TEST(a_reproducer_keeps_odd_names_as_text)
{
    expect_in_reproducer(&(struct mb_attr){.family = MB_FAMILY_MPI, .library = "a */ b"},
                         "mpi:/it's $(x)*/=`y`",
                         " * Build: '/it'\\''s $(x)''*''/=`y`'/bin/mpicc -o ");
    expect_in_reproducer(&(struct mb_attr){.family = MB_FAMILY_LIBFABRIC, .device = "ib0@\"<1"},
                         "ofi:a;b", "#define PROVIDER \"a;b\"\n#define DOMAIN \"ib0@\\042<1\"\n");
}
END_TEST

/* Stands for a target that damages a claimed message of over 3000 bytes. */
static enum mb_shrink_result claim_meets_long_message(void *context,
                                                      const struct mb_program *program)
{
    int *trials_left = context;
    if ((*trials_left)-- == 0)
        return MB_TRIAL_STOP;
    for (int i = 0; i < program->count; i++)
        if (program->actions[i].verb == MB_DO_TAKE && !program->actions[i].truncates)
            for (int send = mb_program_first_send(program, i); send != MB_NO_ACTION;
                 send = program->actions[send].next_send)
                if (program->actions[send].len > 3000)
                    return MB_TRIAL_FAILS;
    return MB_TRIAL_PASSES;
}

START_TEST(a_failure_shrinks_to_what_it_needs)
{
    int shrunk = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct mb_program *program = generate(seed, MB_SHAPE_WIDE, 500);
        int trials_left = 500;
        if (claim_meets_long_message(&trials_left, program) == MB_TRIAL_FAILS) {
            struct mb_program *small =
                mb_program_shrink(program, claim_meets_long_message, &trials_left);
            ck_assert_int_le(small->body, 3);
            ck_assert_str_eq(mb_features_text(mb_features_used(small)).text, "claim+large");
            ck_assert_uint_eq(mb_program_longest(small), 3001);
            mb_program_free(small);
            shrunk++;
        }
        mb_program_free(program);
    }
    ck_assert_int_ge(shrunk, 10);
}
END_TEST

START_TEST(a_shrinker_that_is_stopped_keeps_a_failing_program)
{
    struct mb_program *program = generate(1, MB_SHAPE_WIDE, 500);
    int trials_left = 3;
    struct mb_program *small = mb_program_shrink(program, claim_meets_long_message, &trials_left);
    ck_assert_int_eq(trials_left, -1);
    ck_assert_int_eq(claim_meets_long_message(&trials_left, small), MB_TRIAL_FAILS);
    mb_program_free(small);
    mb_program_free(program);
}
END_TEST

MB_UNIT_MAIN("explorer programs", NULL, NULL, a_trace_reads_back_as_it_was_written,
             a_trace_may_be_edited_by_hand, a_bad_trace_is_refused_with_the_reason,
             a_reproducer_keeps_odd_names_as_text, a_failure_shrinks_to_what_it_needs,
             a_shrinker_that_is_stopped_keeps_a_failing_program)
