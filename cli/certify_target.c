#include "cli/certify_target.h"
#include "bench/runner/rounds.h"
#include "cli/certify_print.h"
#include "cli/terminal.h"
#include "conformance/runner/reproduce.h"
#include "impl/util/clock.h"
#include "results/report/report.h"
#include "results/verdict/touches.h"
#include <inttypes.h>

#define PROGRESS_PERIOD (60 * MB_SECOND) /* in a log, where a line cannot be redrawn */

static void show_case(void *context, const char *name, size_t done, size_t total)
{
    struct mb_certification *c = context;
    mb_terminal_progress("%s  %zu/%zu  %s", c->options.target, done + 1, total, name);
    if (mb_terminal_is_live() || c->setup->verbose ||
        mb_clock_ns() - c->progress_shown < PROGRESS_PERIOD)
        return;
    c->progress_shown = mb_clock_ns();
    mb_terminal_text(c->options.target);
    printf(" is at case %zu of %zu\n", done + 1, total);
    fflush(stdout);
}

static void take_record(void *context, const struct mb_record *record)
{
    struct mb_certification *c = context;
    /* A failure to write shows again at the next verdict. */
    mb_writer_write(c->log, mb_record_to_json(record));
    if (c->setup->verbose)
        mb_certify_print_record(record);
}

int mb_certification_begin(struct mb_certification *c, struct mb_certify_setup *setup, int argc,
                           char **argv)
{
    *c = (struct mb_certification){
        .setup = setup,
        .options = setup->options,
        .run = {.named = setup->shared.named, .expect_known = setup->options.expect_known},
        .progress_shown = mb_clock_ns(),
    };
    int status = mb_shared_begin(&setup->shared, argc, argv, &c->log);
    if (status != MB_EXIT_OK)
        return status;
    c->options.site = &setup->shared.site;
    c->options.dir = mb_writer_dir(c->log);
    c->options.on_case = show_case;
    c->options.take_record = take_record;
    c->options.context = c;
    size_t index;
    json_t *text;
    json_array_foreach (mb_profile_warnings(setup->profile), index, text)
        mb_writer_write(c->log, json_pack("{ss sO}", "type", "warning", "text", text));
    printf("seed %" PRIu64 "\n", setup->shared.seed);
    fflush(stdout);
    return MB_EXIT_OK;
}

/* Measure the figures that the profile limits. */
static mb_status measure(struct mb_certification *c, struct mb_judgement *judgement)
{
    const struct mb_certify_setup *s = c->setup;
    const char *name = judgement->target;
    json_t *wanted = mb_profile_wanted(s->profile, name);
    struct mb_bench_request request = {
        .site = &s->shared.site,
        .targets = &(struct mb_bench_target){.name = name, .target = name},
        .target_count = 1,
        .wanted = wanted,
        .choices = {.engines = s->engines.items,
                    .ranks = s->shared.ranks,
                    .quick = s->shared.quick},
        .seed = s->shared.seed,
        .layer = s->options.layer,
        .progress = mb_terminal_round,
    };
    size_t written = json_array_size(mb_writer_records(c->log));
    mb_status status = json_array_size(wanted) > 0 ? mb_bench_run(&request, c->log) : MB_OK;
    mb_records_read(&judgement->records, mb_writer_records(c->log), written);
    json_decref(wanted);
    return status;
}

void mb_certification_judge(struct mb_certification *c, const char *target,
                            struct mb_judgement *judgement)
{
    char unmeasured[1024] = "";
    judgement->target = c->options.target = target;
    judgement->areas = mb_profile_areas(c->setup->profile);
    if (mb_certify_run(&c->options, &judgement->records) == MB_OK && measure(c, judgement) != MB_OK)
        snprintf(unmeasured, sizeof unmeasured, "%s", mb_last_error());
    mb_judgement_begin(judgement);
    if (*unmeasured != '\0')
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "%s", unmeasured);
    mb_profile_judge(c->setup->profile, judgement);
    mb_touches_find(&judgement->defects, c->setup->applications);
    c->run.targets[mb_judgement_standing(judgement)]++;
    mb_terminal_clear();
    if (c->options.expect_known)
        mb_certify_print_new_failures(judgement);
}

mb_status mb_certification_write(struct mb_writer *log, const struct mb_judgement *judgement)
{
    MB_EACH_DEFECT (defect, &judgement->defects)
        mb_writer_write(log, mb_record_to_json(
                                 &(struct mb_record){MB_RECORD_DEFECT, .defect = defect->record}));
    return mb_writer_write(log, mb_record_to_json(&judgement->result));
}

static void fall_short(struct mb_certification *c, const char *cause)
{
    mb_complain(MB_EXIT_INCOMPLETE, "%s", cause);
    c->run.unfinished = true;
}

bool mb_certification_record(struct mb_certification *c, struct mb_judgement *judgement)
{
    MB_EACH_DEFECT (defect, &judgement->defects) {
        mb_terminal_progress("%s  reproducer %zu/%zu", judgement->target,
                             (size_t)(defect - judgement->defects.items) + 1,
                             judgement->defects.count);
        mb_reproduce(&c->options, judgement->described, &judgement->defects, defect);
    }
    mb_terminal_clear();
    if (mb_certification_write(c->log, judgement) != MB_OK)
        fall_short(c, mb_last_error());
    return !c->run.unfinished;
}

int mb_certification_end(struct mb_certification *c, bool quiet)
{
    const char *dir = mb_writer_dir(c->log);
    bool written = !c->run.unfinished;
    fflush(stdout);
    if (written && mb_interrupted())
        fall_short(c, "interrupted; the finished records are kept");
    else if (written && mb_writer_end(c->log) != MB_OK)
        fall_short(c, mb_last_error());
    if (written && mb_report_make(&(struct mb_report_request){
                       .dirs = &dir, .count = 1, .quiet = quiet}) != MB_OK)
        fall_short(c, mb_last_error());
    mb_writer_close(c->log);
    return mb_exit_of_run(&c->run);
}
