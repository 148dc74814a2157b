/* The shrinker's passes. Each edits a copy of the best program so far; settling the copy removes
 * whatever the edit has left unsafe or pointless. */
#include "conformance/explorer/runner/shrink.h"
#include "conformance/explorer/feature.h"
#include "impl/util/compiler.h"

enum { FEW_ACTIONS = 30 };

struct shrinker {
    struct mb_program *best;
    mb_trial_fn *trial;
    void *context;
    bool stopped;
    unsigned gains;
};

static struct mb_program *draft(struct shrinker *s)
{
    struct mb_program *candidate = s->stopped ? NULL : mb_program_copy(s->best);
    s->stopped = candidate == NULL;
    return candidate;
}

/* Takes the candidate. True if it is the best now. */
static bool offer(struct shrinker *s, struct mb_program *candidate)
{
    enum mb_shrink_result trial = MB_TRIAL_STOP;
    if (mb_program_settle(candidate))
        trial = candidate->body != 0 ? s->trial(s->context, candidate) : MB_TRIAL_PASSES;
    s->stopped = trial == MB_TRIAL_STOP;
    if (trial != MB_TRIAL_FAILS) {
        mb_program_free(candidate);
        return false;
    }
    mb_program_free(s->best);
    s->best = candidate;
    s->gains++;
    return true;
}

/* Remove the actions of channels or numbers from first to first + count - 1. */
static bool remove_range(struct shrinker *s, bool by_channel, int first, int count)
{
    struct mb_program *candidate = draft(s);
    if (candidate == NULL)
        return false;
    for (int i = 0; i < candidate->body; i++) {
        int place = by_channel ? candidate->actions[i].channel : i;
        if (place >= first && place < first + count)
            candidate->actions[i].verb = MB_DO_NOTHING;
    }
    return offer(s, candidate);
}

static int extent(const struct shrinker *s, bool by_channel)
{
    return by_channel ? s->best->channel_count : s->best->body;
}

/* Halves first, then quarters, and so on. From the end, since later actions need earlier ones. */
static void remove_ranges(struct shrinker *s, bool by_channel)
{
    for (int count = extent(s, by_channel); count > 1 && !s->stopped;) {
        count = (int)mb_min((size_t)count + 1, (size_t)extent(s, by_channel) + 1) / 2;
        for (int end = extent(s, by_channel); end > 0 && !s->stopped; end -= count) {
            end = (int)mb_min((size_t)end, (size_t)extent(s, by_channel));
            remove_range(s, by_channel, end - count, count);
        }
    }
}

static bool strip(struct shrinker *s, unsigned features)
{
    struct mb_program *candidate = (features & mb_features_used(s->best)) != 0 ? draft(s) : NULL;
    if (candidate == NULL)
        return false;
    mb_features_strip(candidate, features);
    return offer(s, candidate);
}

/* The features that seldom matter go together. Each trial that fails costs a restart of the ranks,
 * so this does most for a search that will run out of time. */
static void strip_trimmings(struct shrinker *s)
{
    const unsigned trimmings = MB_FEATURE_UNALIGNED | MB_FEATURE_WIDE_TAG | MB_FEATURE_CONTEXT |
                               MB_FEATURE_IOVEC | MB_FEATURE_LAST_LOOK | MB_FEATURE_EMPTY |
                               MB_FEATURE_SELF;
    if (!strip(s, trimmings | MB_FEATURE_LARGE))
        strip(s, trimmings);
}

static void strip_features(struct shrinker *s)
{
    for (unsigned feature = 1; feature < MB_FEATURE_ALL; feature <<= 1)
        strip(s, feature);
}

/* Cut every message down to a length, and let each receive grow back to just what it needs. */
static bool shorten(struct shrinker *s, size_t longest)
{
    struct mb_program *candidate = draft(s);
    if (candidate == NULL)
        return false;
    for (int i = 0; i < candidate->body; i++) {
        struct mb_action *action = &candidate->actions[i];
        if (mb_action_sends(action))
            action->len = mb_min(action->len, longest);
        else if (mb_action_receives(action))
            action->len = action->truncates ? mb_min(action->len, longest - 1) : 0;
    }
    return offer(s, candidate);
}

/* Bisect for the length from which it fails. Powers of two go first, since limits are near them. */
static void find_threshold(struct shrinker *s)
{
    size_t fails = mb_program_longest(s->best);
    size_t passes = MB_SMALL_MESSAGE;
    if (fails <= passes || !shorten(s, fails))
        return;
    while (passes + 1 < fails && !s->stopped) {
        size_t middle = 2 * passes < fails ? 2 * passes : passes + (fails - passes) / 2;
        if (shorten(s, middle))
            fails = middle;
        else
            passes = middle;
    }
}

struct mb_program *mb_program_shrink(const struct mb_program *program, mb_trial_fn *trial,
                                     void *context)
{
    struct shrinker s = {mb_program_copy(program), trial, context, false, 0};
    if (s.best == NULL || !mb_program_settle(s.best)) {
        mb_program_free(s.best);
        return NULL;
    }
    remove_ranges(&s, true);
    strip_trimmings(&s);
    for (unsigned before = s.gains + 1; s.gains != before && !s.stopped;) {
        before = s.gains;
        if (s.best->body <= FEW_ACTIONS)
            strip_features(&s);
        remove_ranges(&s, false);
        strip_features(&s);
    }
    find_threshold(&s);
    return s.best;
}
