/* Choosing a defect's reproducer: the plainest one that fails. */
#include "conformance/runner/reproduce.h"
#include "conformance/runner/reproduce_state.h"
#include "harness/settings.h"
#include "support/file.h"
#include "support/json.h"
#include "support/memory.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONG_CASE 10 /* seconds; such a case is not run a second time */
#define TRIES 3      /* for a failure that may come and go */
#define MOST_GIVEN 2 /* of the reproducers that a defect's failures came with */

struct candidate {
    char *name;   /* in the run's folder */
    bool is_ours; /* no case's record names it */
    enum mb_answer failed;
};

static bool may_run(const struct mb_certify *options)
{
    struct mb_harness_values settings;
    return !options->quick && !mb_interrupted() && mb_harness_settings_read(&settings) == MB_OK &&
           settings.run_reproducers;
}

static void try(const struct mb_reproduction *r, struct candidate *candidate, int tries)
{
    if (may_run(r->options))
        candidate->failed = mb_reproduce_run(r, candidate->name, tries);
}

static void drop(const struct mb_reproduction *r, struct candidate *candidate)
{
    char path[PATH_MAX];
    if (candidate->is_ours && mb_file_path(r->options->dir, candidate->name, path) == MB_OK) {
        unlink(path);
        fprintf(r->log, "That %s is not kept.\n\n", candidate->name);
    }
    free(candidate->name);
}

/* The first stays unless a later one fails, or runs where the first could not. */
static void offer(const struct mb_reproduction *r, struct candidate *best, struct candidate next)
{
    bool is_better = best->name == NULL || next.failed > best->failed;
    drop(r, is_better ? best : &next);
    if (is_better)
        *best = next;
}

static bool is_settled(const struct mb_certify *options, const struct candidate *best)
{
    return best->failed == MB_ANSWER_YES || (best->name != NULL && !may_run(options));
}

static int tries_for(const struct mb_case_record *failure)
{
    return failure->intermittent == MB_ANSWER_NO ? 1 : TRIES;
}

/* A program in C would have its buffers in the host's memory. */
static bool needs_gpu(const struct mb_case_record *failure)
{
    return json_object_get(failure->variant, "send_memory") != NULL;
}

/* A known defect's file, or what the explorer or the generator wrote. */
static void offer_given(struct mb_reproduction r, const struct mb_defect *defect,
                        struct candidate *best)
{
    json_t *tried = json_array();
    for (size_t i = 0; i < defect->count && json_array_size(tried) < MOST_GIVEN; i++) {
        r.failure = defect->failures[i];
        const char *name = r.failure->reproducer;
        if (is_settled(r.options, best) || needs_gpu(r.failure) || *name == '\0' ||
            strchr(name, '/') != NULL || mb_json_lists(tried, name))
            continue;
        json_array_append_new(tried, mb_json_text(name));
        struct candidate given = {.name = mb_memory_or_exit(strdup(name))};
        try(&r, &given, tries_for(r.failure));
        offer(&r, best, given);
    }
    json_decref(tried);
}

static const struct kind {
    bool (*write)(FILE *to, const struct mb_reproduction *r);
    const char *suffix;
    bool is_script; /* which is slow, so it gets one try */
} kinds[] = {
    {mb_reproduce_write_case, ".c"},
    {mb_reproduce_write_message, ".c"},
    {mb_reproduce_write_variant_script, ".sh", true},
    {mb_reproduce_write_script, ".sh", true},
};

/* False if the kind does not suit the failure. */
static bool offer_written(const struct mb_reproduction *r, const struct kind *kind,
                          struct candidate *best)
{
    /* That one message is only a guess at what the case does, until it is seen to fail. */
    bool is_guess = kind->write == mb_reproduce_write_message;
    if ((is_guess && !may_run(r->options)) || (!kind->is_script && needs_gpu(r->failure)))
        return false;
    char *text;
    size_t len;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    bool suits = kind->write(to, r);
    mb_memory_or_exit(fclose(to) == 0 ? text : NULL);
    struct candidate written = {.is_ours = true};
    if (suits)
        written.name = mb_evidence_write(r->options, r->failure->name, kind->suffix, text, len);
    free(text);
    if (written.name == NULL)
        return false;
    char path[PATH_MAX];
    struct stat about;
    if (kind->is_script && mb_file_path(r->options->dir, written.name, path) == MB_OK &&
        stat(path, &about) == 0)
        chmod(path, about.st_mode | (about.st_mode & 0444) >> 2);
    if (kind->write != mb_reproduce_write_script || mb_reproduce_replays(r->failure) ||
        r->failure->seconds < LONG_CASE)
        try(r, &written, kind->is_script || is_guess ? 1 : tries_for(r->failure));
    if (is_guess && written.failed != MB_ANSWER_YES)
        drop(r, &written);
    else
        offer(r, best, written);
    return true;
}

void mb_reproduce(const struct mb_certify *options, const json_t *target_record,
                  struct mb_defects *defects, struct mb_defect *defect)
{
    if (options->dir == NULL || defect->count == 0)
        return;
    char *log;
    size_t len;
    struct mb_reproduction r = {options, target_record, NULL,
                                mb_memory_or_exit(open_memstream(&log, &len))};
    struct candidate best = {0};
    offer_given(r, defect, &best);
    for (const struct kind *kind = kinds; kind < kinds + MB_COUNT(kinds); kind++)
        for (size_t i = 0; i < defect->count && !is_settled(options, &best); i++) {
            r.failure = defect->failures[i];
            if (offer_written(&r, kind, &best))
                break;
        }
    if (best.name != NULL) {
        defect->record.reproducer = mb_defects_hold(defects, mb_json_text(best.name));
        defect->record.reproduced = best.failed;
    }
    mb_memory_or_exit(fclose(r.log) == 0 ? log : NULL);
    if (len > 0)
        free(mb_evidence_write(options, defect->record.name, ".log", log, len));
    free(log);
    free(best.name);
}
