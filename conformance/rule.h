/* The rules that cases check: one sentence each, with its source and whom it binds. */
#ifndef MB_CONFORMANCE_RULE_H
#define MB_CONFORMANCE_RULE_H

#include <stdbool.h>
#include <stddef.h>

/* Sets of the families of targets. A family's bit is 1 << its mb_family in <matchbench.h>. */
enum mb_families {
    MB_OF_REFERENCE = 1 << 0,
    MB_OF_MPI = 1 << 1,
    MB_OF_LIBFABRIC = 1 << 2,
    MB_OF_UCX = 1 << 3,
    MB_OF_OTHER = 1 << 4, /* a plug-in matcher, which answers to <matchbench.h> */
    MB_OF_ALL = (MB_OF_OTHER << 1) - 1,
    MB_OF_NONE = MB_OF_ALL + 1, /* for a case that only the runner calls */
};

struct mb_rule {
    const char *id;    /* such as "order.sends": a topic, a dot and a word or two */
    const char *text;  /* one sentence */
    const char *cites; /* a section of the MPI standard, or a page of libfabric's manual */
    const char *since; /* the version of MPI that brought it, as "2.2"; or NULL */
    unsigned required; /* the mb_families whose own specification promises it */
    struct mb_rule *next;
};

void mb_rule_register(struct mb_rule *rules, size_t count);

/* Register a file's rules, once in that file:
 *   MB_RULES({.id = "order.sends", .text = "...", .cites = "...", .required = MB_OF_ALL}, ...) */
#define MB_RULES(...)                                                                              \
    __attribute__((constructor)) static void register_rules(void)                                  \
    {                                                                                              \
        static struct mb_rule rules[] = {__VA_ARGS__};                                             \
        mb_rule_register(rules, sizeof rules / sizeof *rules);                                     \
    }

/* The first of all rules, in order of id. */
const struct mb_rule *mb_rules(void);

/* NULL if there is no such rule. */
const struct mb_rule *mb_rule_find(const char *id);

/* Whether the specification of a family, one of mb_families, promises the rule with this id. A
 * profile may require other rules too. The rest are advisory. Some promises do not extend to
 * buffers in device memory. */
bool mb_rule_promised(const char *id, unsigned family, bool on_device);

#endif
