/* The lists of rules and cases, which fill themselves at start-up. */
#include "conformance/rank/case.h"
#include "support/globs.h"
#include <matchbench.h>
#include <string.h>

_Static_assert(MB_OF_REFERENCE == 1 << MB_FAMILY_REFERENCE && MB_OF_MPI == 1 << MB_FAMILY_MPI &&
                   MB_OF_LIBFABRIC == 1 << MB_FAMILY_LIBFABRIC && MB_OF_UCX == 1 << MB_FAMILY_UCX &&
                   MB_OF_OTHER == 1 << MB_FAMILY_OTHER,
               "mb_families follows mb_family");

static struct mb_rule *all_rules;
static struct mb_case_def *all_cases;

void mb_rule_register(struct mb_rule *rules, size_t count)
{
    for (struct mb_rule *rule = rules; rule < rules + count; rule++) {
        struct mb_rule **place = &all_rules;
        while (*place != NULL && strcmp((*place)->id, rule->id) < 0)
            place = &(*place)->next;
        rule->next = *place;
        *place = rule;
    }
}

const struct mb_rule *mb_rules(void)
{
    return all_rules;
}

const struct mb_rule *mb_rule_find(const char *id)
{
    const struct mb_rule *rule = all_rules;
    while (rule != NULL && strcmp(rule->id, id) != 0)
        rule = rule->next;
    return rule;
}

/* No standard says what a claim to take device memory covers. The manuals of MPI libraries and of
 * UCX agree on messages, and each leaves out some of these. */
#define UNCLAIMED_ON_DEVICE                                                                        \
    "coll.*, mpi_coll.*, mpi_topology.*, mpi_window.*, mpi_thread.*, rma.*, iovec.*, "             \
    "mpi_datatype.*pack*, mpi_datatype.external*, mpi_request.partition*, mpi_explore.*"

bool mb_rule_promised(const char *id, unsigned family, bool on_device)
{
    if (on_device && (family & (MB_OF_MPI | MB_OF_UCX)) != 0 &&
        mb_globs_fit(UNCLAIMED_ON_DEVICE, id))
        return false;
    const struct mb_rule *rule = mb_rule_find(id);
    return rule == NULL || (rule->required & family) != 0;
}

void mb_case_register(struct mb_case_def *def)
{
    if (def->ranks == 0)
        def->ranks = 2;
    if (def->only == 0)
        def->only = MB_OF_ALL;
    def->many_calls |= def->site != NULL;
    if (def->threads)
        def->needs |= MB_CAP_THREADS;
    struct mb_case_def **place = &all_cases;
    while (*place != NULL && strcmp((*place)->name, def->name) < 0)
        place = &(*place)->next;
    def->next = *place;
    *place = def;
}

const struct mb_case_def *mb_cases(void)
{
    return all_cases;
}

const struct mb_case_def *mb_case_find(const char *name)
{
    const struct mb_case_def *def = all_cases;
    while (def != NULL && strcmp(def->name, name) != 0)
        def = def->next;
    return def;
}

const struct mb_case_def *mb_case_in_role(enum mb_case_role role)
{
    const struct mb_case_def *def = all_cases;
    while (def != NULL && def->role != role)
        def = def->next;
    return def;
}

size_t mb_case_index(const struct mb_case_def *def)
{
    size_t index = 0;
    for (const struct mb_case_def *each = all_cases; each != def; each = each->next)
        index++;
    return index;
}
