/* Reading a stored run. */
#ifndef MB_RESULTS_RECORD_READER_H
#define MB_RESULTS_RECORD_READER_H

#include "support/json.h"
#include <matchbench.h>

#define MB_READER_MAX_LINE (256 << 20)
#define MB_READER_MAX_BYTES (1 << 30) /* of the lines that are kept */
#define MB_READER_MAX_TARGETS 256

struct mb_stored_run {
    json_t *head;     /* the "run" record */
    json_t *targets;  /* by name, in order of first mention: its latest "target" record, or null */
    json_t *records;  /* by target: an array of all that is about it */
    json_t *stored;   /* by target: its "verdict" record as the file has it */
    json_t *verdicts; /* by target: the one that its records earn. Empty for a run of bench */
    json_t *coverage; /* by target */
    json_t *cases;
    json_t *measures;  /* for each target and figure, the latest record */
    json_t *rounds;    /* only if the run was cut short */
    json_t *remarks;   /* the "warning" and "finding" records */
    json_t *damage;    /* a sentence for each line that could not be read, up to a few */
    json_t *end;       /* NULL if the run was cut short */
    size_t torn_line;  /* the last line, if it stops in mid-record; else 0 */
    json_t *overruled; /* a sentence for each stored verdict that the other records contradict */
    char *file;        /* these two are set by mb_reader_load() */
    char *dir;
};

/* Read records. A damaged line, or one after the "end" record, is left out and named in
 * run->damage. MB_ERR_ARG if the text is not one run, or has a higher format. origin names the text
 * in errors. */
mb_status mb_reader_parse(const char *text, size_t length, const char *origin,
                          struct mb_stored_run *run);

/* The same for a result directory, or for the file of records itself, which is read a line at a
 * time. The "round" records of a run that reached its end are not kept, since its measures hold
 * the same. Records share the values that they have in common, so change only a copy. */
mb_status mb_reader_load(const char *path, struct mb_stored_run *run);

/* What a caller keeps of a run. Every line is checked all the same. */
struct mb_reader_choice {
    bool rounds;                                               /* all of them, in run->records */
    bool (*wants)(const json_t *measure, const void *context); /* NULL keeps every measure */
    const void *context;
};

mb_status mb_reader_select(const char *path, const struct mb_reader_choice *choice,
                           struct mb_stored_run *run);

/* A new reference to the "run" record, for which no more of the file is read than it takes. */
mb_status mb_reader_head(const char *path, json_t **head);

/* Also safe on a run that is all zero. */
void mb_stored_run_free(struct mb_stored_run *run);

/* Whether it ran to its end, and every line could be read. */
bool mb_stored_run_is_whole(const struct mb_stored_run *run);

/* The verdict that a target's records earn. It is never better than the stored one. */
const char *mb_stored_run_verdict(const struct mb_stored_run *run, const char *target);

/* Whether it holds the work of certify. */
bool mb_stored_run_certifies(const struct mb_stored_run *run);

/* A new array of the names of the hosts that ran a target's cases. */
json_t *mb_stored_run_hosts(const struct mb_stored_run *run, const char *target);

/* Say on standard error what keeps it from being whole, and which verdicts are overruled. */
void mb_stored_run_warn(const struct mb_stored_run *run);

#endif
