/* Telling which features a program uses, and doing without them. */
#include "conformance/explorer/feature.h"
#include "impl/util/compiler.h"
#include <stdio.h>

enum { NARROW_TAG = 255, NARROW_TAGS = 251 /* a prime, so that every bit of a tag counts */ };

/* In the order of mb_feature. */
static const struct {
    const char *name;
    uint64_t needs;
} features_known[] = {
    {"truncate", 0},
    {"self", MB_CAP_SELF},
    {"iovec", MB_CAP_IOVEC},
    {"discard", MB_CAP_CLAIM | MB_CAP_DISCARD},
    {"cancel", MB_CAP_CANCEL},
    {"claim", MB_CAP_CLAIM},
    {"empty", 0},
    {"unaligned", 0},
    {"ssend", MB_CAP_SSEND},
    {"wide_tag", 0},
    {"probe", MB_CAP_PROBE},
    {"any_tag", MB_CAP_ANY_TAG},
    {"any_source", MB_CAP_ANY_SOURCE},
    {"context", 0},
    {"large", 0},
    {"last_look", MB_CAP_PROBE | MB_CAP_ANY_SOURCE | MB_CAP_ANY_TAG},
};

unsigned mb_features_offered(const struct mb_attr *attr)
{
    unsigned offered = 0;
    for (size_t i = 0; i < MB_COUNT(features_known); i++)
        if ((features_known[i].needs & ~attr->capabilities) == 0)
            offered |= 1U << i;
    /* Other libraries need not go on after an error. */
    if (attr->family != MB_FAMILY_REFERENCE)
        offered &= ~(unsigned)MB_FEATURE_TRUNCATE;
    return offered;
}

static unsigned flag(bool holds, enum mb_feature feature)
{
    return holds ? feature : 0;
}

static unsigned used_by(const struct mb_action *action)
{
    bool sends = mb_action_sends(action);
    unsigned used = flag(action->truncates, MB_FEATURE_TRUNCATE) |
                    flag(action->pieces != 0, MB_FEATURE_IOVEC) |
                    flag(action->verb == MB_DO_DISCARD, MB_FEATURE_DISCARD) |
                    flag(action->verb == MB_DO_CANCEL, MB_FEATURE_CANCEL) |
                    flag(action->verb == MB_DO_CLAIM, MB_FEATURE_CLAIM) |
                    flag(sends && action->len == 0, MB_FEATURE_EMPTY) |
                    flag(action->skew != 0, MB_FEATURE_UNALIGNED) |
                    flag(action->verb == MB_DO_SSEND, MB_FEATURE_SSEND) |
                    flag(action->verb == MB_DO_PROBE, MB_FEATURE_PROBE) |
                    flag(action->len > MB_SMALL_MESSAGE, MB_FEATURE_LARGE);
    if (action->of != MB_NO_ACTION)
        return used;
    struct mb_key key = action->key;
    return used | flag(key.rank == action->rank, MB_FEATURE_SELF) |
           flag(key.tag != MB_ANY_TAG && key.tag > NARROW_TAG, MB_FEATURE_WIDE_TAG) |
           flag(key.tag == MB_ANY_TAG, MB_FEATURE_ANY_TAG) |
           flag(key.rank == MB_ANY_SOURCE, MB_FEATURE_ANY_SOURCE) |
           flag(key.context != 0, MB_FEATURE_CONTEXT);
}

unsigned mb_features_used(const struct mb_program *program)
{
    unsigned used = flag(program->last_look, MB_FEATURE_LAST_LOOK);
    for (int i = 0; i < program->body; i++)
        used |= used_by(&program->actions[i]);
    return used;
}

/* The nearest send in the list that could be meant for an action, or NULL. */
static const struct mb_action *nearest_send(const struct mb_program *program, int number)
{
    const struct mb_action *action = &program->actions[number];
    for (int distance = 1; distance < program->body; distance++) {
        for (int i = number - distance; i <= number + distance; i += 2 * distance) {
            if (i < 0 || i >= program->body)
                continue;
            const struct mb_action *send = &program->actions[i];
            if (mb_action_sends(send) && send->key.rank == action->rank &&
                send->key.context == action->key.context &&
                (action->key.rank == MB_ANY_SOURCE || action->key.rank == send->rank) &&
                (action->key.tag == MB_ANY_TAG || action->key.tag == send->key.tag))
                return send;
        }
    }
    return NULL;
}

static void close_wildcards(struct mb_program *program, int number, unsigned features)
{
    struct mb_action *action = &program->actions[number];
    const struct mb_action *send = nearest_send(program, number);
    if (features & MB_FEATURE_ANY_SOURCE)
        action->key.rank = send != NULL ? send->rank : (action->rank + 1) % program->ranks;
    if (features & MB_FEATURE_ANY_TAG)
        action->key.tag = send != NULL ? send->key.tag : 0;
}

/* Let the next rank send what a rank sent to itself. */
static void strip_self(struct mb_action *action, int ranks)
{
    int *sender = mb_action_sends(action) ? &action->rank : &action->key.rank;
    *sender = (*sender + 1) % ranks;
}

static void strip_verb(struct mb_action *action, unsigned features)
{
    if (features & (MB_FEATURE_CANCEL | MB_FEATURE_PROBE))
        action->verb = MB_DO_NOTHING;
    else if (features & MB_FEATURE_DISCARD)
        action->verb = MB_DO_TAKE;
    else if (features & MB_FEATURE_CLAIM)
        action->verb = MB_DO_RECV;
    else if (features & MB_FEATURE_SSEND)
        action->verb = MB_DO_SEND;
    action->until = action->until && mb_action_looks(action);
}

static void strip_values(struct mb_action *action, unsigned features)
{
    if (features & MB_FEATURE_TRUNCATE)
        action->truncates = false;
    if (features & MB_FEATURE_IOVEC)
        action->pieces = action->cut = 0;
    if (features & MB_FEATURE_EMPTY)
        action->len = 8;
    if (features & MB_FEATURE_UNALIGNED)
        action->skew = 0;
    if (features & MB_FEATURE_WIDE_TAG)
        action->key.tag %= NARROW_TAGS;
    if (features & MB_FEATURE_CONTEXT)
        action->key.context = 0;
    if (features & MB_FEATURE_LARGE)
        action->len = action->truncates ? 4 : 8 + action->len % (MB_SMALL_MESSAGE - 7);
}

void mb_features_strip(struct mb_program *program, unsigned features)
{
    const unsigned wildcards = MB_FEATURE_ANY_SOURCE | MB_FEATURE_ANY_TAG;
    if (features & MB_FEATURE_LAST_LOOK)
        program->last_look = false;
    for (int i = 0; (features & wildcards) != 0 && i < program->body; i++) {
        unsigned open = used_by(&program->actions[i]) & features & wildcards;
        if (open != 0)
            close_wildcards(program, i, open);
    }
    for (int i = 0; i < program->body; i++) {
        struct mb_action *action = &program->actions[i];
        unsigned unwanted = used_by(action) & features;
        if (unwanted & MB_FEATURE_SELF)
            strip_self(action, program->ranks);
        strip_values(action, unwanted);
        strip_verb(action, unwanted);
        if ((action->verb == MB_DO_TAKE || action->verb == MB_DO_DISCARD) &&
            program->actions[action->of].verb != MB_DO_CLAIM)
            action->verb = MB_DO_NOTHING;
    }
}

struct mb_features_text mb_features_text(unsigned features)
{
    struct mb_features_text names = {"none"};
    size_t used = 0;
    for (size_t i = 0; i < MB_COUNT(features_known); i++)
        if (features & 1U << i)
            used += (size_t)snprintf(names.text + used, sizeof names.text - used, "%s%s",
                                     used != 0 ? "+" : "", features_known[i].name);
    return names;
}

size_t mb_program_longest(const struct mb_program *program)
{
    size_t longest = 0;
    for (int i = 0; i < program->body; i++)
        if (mb_action_sends(&program->actions[i]))
            longest = mb_max(longest, program->actions[i].len);
    return longest;
}
