#include "cli/judge_again.h"
#include "cli/certify_summary.h"
#include "cli/certify_target.h"
#include "conformance/defects/reproducer.h"
#include "results/record/reader.h"
#include "results/verdict/touches.h"
#include <string.h>

struct again {
    const struct mb_certify_setup *setup;
    const struct mb_stored_run *stored;
    json_t *applications;
    struct mb_writer *log;
    struct mb_exit_run run;
};

static void bring_file(const struct again *again, const char *name)
{
    if (*name != '\0' && strchr(name, '/') == NULL)
        mb_reproducer_copy(again->stored->dir, name, mb_writer_dir(again->log));
}

/* What the stored run knew and no other record shows: release 1.0 kept that in its verdict. */
static void add_stored_doubts(const struct again *again, struct mb_judgement *judgement)
{
    const json_t *stored = json_object_get(again->stored->stored, judgement->target);
    const char *narrowed = mb_field_text(stored, "narrowed");
    if (stored == NULL || !mb_stored_run_is_whole(again->stored))
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "the stored run did not reach its end");
    if (json_object_get(again->stored->coverage, judgement->target) != NULL)
        return;
    judgement->coverage.narrowed = narrowed;
    if (*narrowed != '\0')
        mb_judgement_add(judgement, MB_GROUND_NARROWED,
                         "the run was narrowed by %s, so it cannot certify", narrowed);
    else if (!mb_field_is(stored, "verdict", "certified"))
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "no record says which cases were planned");
}

static mb_status judge_target(struct again *again, const char *target, const json_t *stored)
{
    const struct mb_profile *profile = again->setup->profile;
    json_t *records =
               mb_profile_reweigh(profile, json_object_get(again->stored->targets, target), stored),
           *record;
    size_t index;
    json_array_foreach (records, index, record) {
        bring_file(again, mb_field_text(record, "reproducer"));
        bring_file(again, mb_field_text(record, "trace"));
        if (!mb_field_is(record, "type", "verdict") && !mb_field_is(record, "type", "defect"))
            mb_writer_write(again->log, json_incref(record));
    }
    struct mb_judgement judgement = {.target = target, .areas = mb_profile_areas(profile)};
    mb_records_read(&judgement.records, records, 0);
    mb_judgement_begin(&judgement);
    add_stored_doubts(again, &judgement);
    mb_profile_judge(profile, &judgement);
    mb_touches_find(&judgement.defects, again->applications);
    again->run.targets[mb_judgement_standing(&judgement)]++;
    mb_certify_summary_print(&judgement, again->applications, false);
    mb_status status = mb_certification_write(again->log, &judgement);
    mb_judgement_free(&judgement);
    json_decref(records);
    return status;
}

static mb_status write_records(struct again *again, int argc, char **argv)
{
    const struct mb_stored_run *stored = again->stored;
    json_t *head = json_deep_copy(stored->head), *item;
    json_object_set_new(head, "judged", mb_writer_stamp(argc, argv));
    json_object_set(head, "applications", again->applications);
    mb_status status = mb_writer_write(again->log, head);
    size_t index;
    json_array_foreach (stored->remarks, index, item)
        mb_writer_write(again->log, json_incref(item));
    const char *target;
    json_object_foreach (stored->records, target, item)
        status = status == MB_OK ? judge_target(again, target, item) : status;
    return status == MB_OK && stored->end != NULL
               ? mb_writer_write(again->log, json_incref(stored->end))
               : status;
}

static int judge_run(struct again *again, struct mb_report_request request, int argc, char **argv)
{
    const struct mb_stored_run *stored = again->stored;
    mb_stored_run_warn(stored);
    if (!mb_stored_run_certifies(stored))
        return mb_complain(MB_EXIT_USAGE,
                           "%s holds no run of certify, so there is nothing to judge",
                           stored->file);
    if (json_array_size(stored->damage) + json_array_size(stored->overruled) > 0)
        return mb_complain(
            MB_EXIT_USAGE,
            "the records are damaged or contradict their verdict, and are not judged again");
    mb_status status = mb_writer_open(request.out, "judged", &again->log);
    if (status != MB_OK)
        return mb_complain(status == MB_ERR_ARG ? MB_EXIT_USAGE : MB_EXIT_INCOMPLETE, "%s",
                           mb_last_error());
    const char *dir = mb_writer_dir(again->log);
    request = (struct mb_report_request){
        .dirs = &dir, .count = 1, .formats = request.formats, .format_count = request.format_count};
    again->run.unfinished = stored->end == NULL;
    if (write_records(again, argc, argv) != MB_OK || mb_report_make(&request) != MB_OK) {
        mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
        again->run.unfinished = true;
    }
    mb_writer_close(again->log);
    return mb_exit_of_run(&again->run);
}

int mb_judge_again(const struct mb_certify_setup *setup, const struct mb_report_request *request,
                   int argc, char **argv)
{
    struct mb_stored_run stored;
    if (mb_reader_select(request->dirs[0], &(struct mb_reader_choice){.rounds = true}, &stored) !=
        MB_OK)
        return mb_complain(MB_EXIT_USAGE, "%s", mb_last_error());
    struct again again = {
        .setup = setup,
        .stored = &stored,
        .applications = json_array_size(setup->applications) > 0
                            ? setup->applications
                            : json_object_get(stored.head, "applications"),
        .run = {.named = !json_is_false(json_object_get(stored.head, "named"))},
    };
    int status = judge_run(&again, *request, argc, argv);
    mb_stored_run_free(&stored);
    return status;
}
