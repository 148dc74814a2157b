/* The options and operands that `certify` and `bench` share. */
#ifndef MB_CLI_SHARED_H
#define MB_CLI_SHARED_H

#include "cli/options.h"
#include "harness/job.h"
#include "results/record/writer.h"

/* The last whole number that every JSON reader keeps. */
#define MB_LARGEST_SEED 9007199254740991.0

struct mb_shared {
    const char *out;      /* --out, or NULL */
    struct mb_words only; /* --only */
    bool list;            /* --list */
    bool quick;           /* --quick */
    int ranks;            /* -n, or 0 */
    uint64_t seed;        /* --seed, or a random one; it fits a JSON integer */
    struct mb_site site;  /* --launcher, --mpicc, --device, --memory, --timeout */
    struct mb_words targets;
    bool named;     /* the user named the targets */
    json_t *labels; /* by target, the NAME of each NAME=TARGET */

    /* For the "run" record of a certification. */
    const char *site_name, *operator;
    json_t *applications;
};

/* mb_options_parse() with the shared options added. The operands are targets, each perhaps after
 * "NAME=": one that is mistyped is a usage error, and one that is given twice counts once. */
void mb_shared_parse(int argc, char **argv, const struct mb_usage *usage, struct mb_shared *shared);

/* A mistyped target is a usage error. */
void mb_shared_check_target(const char *target);

/* So is a --device that could name nothing on any machine. device may be NULL. */
void mb_shared_check_device(const char *device);

#define MB_MEMORY_OPTION(list)                                                                     \
    {                                                                                              \
        "--memory", "KIND,...", "where the buffers are (host)", .words = (list),                   \
                                                                .choices = mb_memory_kind_words    \
    }

/* The set that the words of that option name. */
unsigned mb_shared_memory_kinds(const struct mb_words *words);

/* The seed of a run that is given none. */
uint64_t mb_shared_draw_seed(void);

/* If no target was named, take all that can run here. This takes a moment, so --list skips it. */
void mb_shared_find_targets(struct mb_shared *shared);

/* Catch interrupts, open the log and write its "run" record. Returns an mb_exit: after any but
 * MB_EXIT_OK the cause is printed, and there is no log to close. */
int mb_shared_begin(const struct mb_shared *shared, int argc, char **argv, struct mb_writer **log);

/* Whether --only lets this name through. "order" also selects "order/first". */
bool mb_shared_selects(const struct mb_shared *shared, const char *name);

/* A pattern of --only that selects none of the names is a usage error. what is "case", say. */
void mb_shared_check_only(const struct mb_shared *shared, const struct mb_words *names,
                          const char *what);

#endif
