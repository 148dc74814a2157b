/* The options and operands that `certify` and `bench` share. */
#ifndef MB_CLI_SHARED_H
#define MB_CLI_SHARED_H

#include "cli/options.h"
#include "harness/job.h"

struct mb_shared {
    const char *out;      /* --out, or NULL */
    struct mb_words only; /* --only */
    bool list;            /* --list */
    bool quick;           /* --quick */
    int ranks;            /* -n, or 0 */
    uint64_t seed;        /* --seed, or a random one; it fits a JSON integer */
    struct mb_site site;  /* --launcher, --mpicc, --device, --timeout */
    struct mb_words targets;
    bool named; /* the user named the targets */
};

/* mb_options_parse() with the shared options added. The operands are targets: one that is
 * mistyped is a usage error, and one that is given twice counts once. */
void mb_shared_parse(int argc, char **argv, const struct mb_usage *usage, struct mb_shared *shared);

/* A mistyped target is a usage error. */
void mb_shared_check_target(const char *target);

/* mb_targets_settings(), with the settings of the commands. */
json_t *mb_shared_settings(void);

/* Refuse a wrong value of the harness's settings, and warn of a mistyped MB_ variable. */
void mb_shared_check_settings(void);

/* If no target was named, take all that can run here. This takes a moment, so --list skips it. */
void mb_shared_find_targets(struct mb_shared *shared);

/* Whether --only lets this name through. "order" also selects "order/first". */
bool mb_shared_selects(const struct mb_shared *shared, const char *name);

/* A pattern of --only that selects none of the names is a usage error. what is "case", say. */
void mb_shared_check_only(const struct mb_shared *shared, const struct mb_words *names,
                          const char *what);

#endif
