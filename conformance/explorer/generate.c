/* Generating a program: plan the life of each message on a timeline of rounds, sort the actions
 * by time, and let mb_program_settle() remove what the plans of other messages made unsafe. */
#include "conformance/explorer/generate.h"
#include "conformance/explorer/feature.h"
#include "impl/util/compiler.h"
#include "impl/util/random.h"
#include <stdlib.h>

enum {
    MOST_FOR_A_MESSAGE = 16, /* actions */
    PALETTE = 64,
    PHASE_BITS = 20,
    NUMBER_BITS = 16,
};

/* Each round has a phase of calls that return at once, and then a phase of calls that wait. */
enum phase { STARTING, WAITING };

/* Values that recur in one program, so that messages compete for receives. */
struct palette {
    uint64_t values[PALETTE];
    uint64_t count;
    uint64_t max;
};

/* Percentages, drawn anew for each program: a defect often needs much of one thing. */
struct mix {
    unsigned ssend, any_source, any_tag, probe, claim, discard, cancel, decoy, iovec, truncate;
    unsigned self, wait, test, fresh_tag, one_receiver, small;
};

struct generator {
    const struct mb_recipe *recipe;
    uint64_t random;
    struct mb_program *draft;
    uint64_t *times; /* for each action, its time and then its number */
    struct palette tags, contexts;
    struct mix mix;
    uint64_t rounds;
};

static uint64_t below(struct generator *g, uint64_t bound)
{
    return bound > 1 ? mb_random_below(&g->random, bound) : 0;
}

static bool chance(struct generator *g, unsigned percent)
{
    return percent != 0 && below(g, 100) < percent;
}

/* A tag or context: from the edges, from any width, or one bit away from one in use. */
static uint64_t draw_name(struct generator *g, const struct palette *palette)
{
    if (palette->max == 0)
        return 0;
    uint64_t bit = UINT64_C(1) << below(g, 64 - (unsigned)__builtin_clzll(palette->max));
    uint64_t value = mb_random_next(&g->random);
    switch (below(g, 7)) {
    case 0: value %= 4; break;
    case 1: value = palette->max - value % 2; break;
    case 2: value = bit + value % 3 - 1; break;
    case 3: value = bit + value % bit; break;
    case 4: value %= 1 << 16; break; /* where applications keep theirs */
    default:
        if (palette->count != 0)
            value = palette->values[value % palette->count] ^ bit;
    }
    return value % (palette->max + 1);
}

static void fill_palette(struct generator *g, struct palette *palette, uint64_t max, uint64_t count)
{
    palette->max = max;
    for (palette->count = 0; palette->count < count; palette->count++)
        palette->values[palette->count] = draw_name(g, palette);
}

static uint64_t pick(struct generator *g, const struct palette *palette)
{
    return palette->values[below(g, palette->count)];
}

/* Within two bytes of a power of two or of a limit that the target declares. */
static size_t draw_edge(struct generator *g, unsigned lowest_bit, unsigned highest_bit)
{
    size_t edge = g->recipe->edges[below(g, MB_MAX_EDGES)];
    if (edge < 2 || edge > (size_t)1 << highest_bit)
        edge = (size_t)1 << (lowest_bit + below(g, highest_bit - lowest_bit + 1));
    return edge + below(g, 5) - 2;
}

static size_t draw_any_length(struct generator *g)
{
    if (g->recipe->shape == MB_SHAPE_BULKY && chance(g, 80)) {
        size_t octave = (size_t)1 << (15 + below(g, 7));
        return chance(g, 20) ? draw_edge(g, 16, 22) : octave + below(g, octave);
    }
    if (chance(g, g->mix.small))
        return chance(g, 6) ? 0 : below(g, 129);
    uint64_t lot = below(g, 100);
    if (lot < 8)
        return draw_edge(g, 2, 16);
    return below(g, lot < 45 ? 1024 : lot < 82 ? 4096 : lot < 97 ? 16384 : 131072);
}

static size_t draw_length(struct generator *g)
{
    return draw_any_length(g) % (g->recipe->longest + 1);
}

static uint64_t time_in(struct generator *g, uint64_t round, enum phase phase)
{
    return (round * 2 + phase) << PHASE_BITS | below(g, 1 << PHASE_BITS);
}

static uint64_t time_of(const struct generator *g, int number)
{
    return g->times[number] >> NUMBER_BITS;
}

/* A time after another, in the next phase of this kind or in the one after that. */
static uint64_t time_after(struct generator *g, uint64_t earlier, enum phase phase)
{
    uint64_t round = (earlier >> PHASE_BITS) / 2 + chance(g, 25);
    uint64_t time = time_in(g, round, phase);
    if (time > earlier)
        return time;
    return time >> PHASE_BITS == earlier >> PHASE_BITS ? earlier + 1 : time_in(g, round + 1, phase);
}

static int add(struct generator *g, uint64_t time, struct mb_action action)
{
    int number = g->draft->body++;
    g->draft->actions[number] = action;
    g->times[number] = time << NUMBER_BITS | (uint64_t)number;
    return number;
}

static int add_sequel(struct generator *g, enum mb_verb verb, int of, uint64_t after)
{
    uint64_t time = time_after(g, after, verb == MB_DO_WAIT ? WAITING : STARTING);
    return add(g, time, (struct mb_action){.verb = verb, .of = of});
}

static void shape_buffer(struct generator *g, struct mb_action *action, size_t len)
{
    action->len = len;
    if (mb_action_receives(action) && len != 0 && chance(g, g->mix.truncate)) {
        action->truncates = true;
        action->len = chance(g, 30) ? len - 1 : below(g, len);
    } else if (mb_action_receives(action) && chance(g, 40)) {
        action->len = mb_min(len + 1 + below(g, 200), g->recipe->longest);
    }
    action->skew = chance(g, 50) ? (unsigned)below(g, MB_PROGRAM_MAX_SKEW + 1) : 0;
    if (g->recipe->max_iov == 0 || !chance(g, g->mix.iovec))
        return;
    action->pieces = 1 + (unsigned)below(g, mb_min(g->recipe->max_iov, MB_PROGRAM_MAX_PIECES));
    action->cut = chance(g, 15) ? 0 : below(g, action->len + 1);
    if (!g->recipe->no_empty_entries)
        return;
    action->pieces = (unsigned)mb_min(action->pieces, action->len);
    if (action->pieces != 0)
        action->cut = mb_min(mb_max(action->cut, 1), action->len - (action->pieces - 1));
}

/* Perhaps test a request, and perhaps wait for it once the other side has acted. */
static void plan_completion(struct generator *g, int request, uint64_t other_side)
{
    if (chance(g, g->mix.test))
        add_sequel(g, MB_DO_TEST, request, time_of(g, request));
    if (chance(g, g->mix.wait))
        add_sequel(g, MB_DO_WAIT, request, mb_max(time_of(g, request), other_side));
}

/* A receive, probe or claim that a send's message fits. */
static struct mb_action seeker(struct generator *g, enum mb_verb verb, int send)
{
    const struct mb_action *sent = &g->draft->actions[send];
    struct mb_action action = {
        .verb = verb, .rank = sent->key.rank, .of = MB_NO_ACTION, .key = mb_action_message(sent)};
    if (chance(g, g->mix.any_source))
        action.key.rank = MB_ANY_SOURCE;
    if (chance(g, g->mix.any_tag))
        action.key.tag = MB_ANY_TAG;
    return action;
}

static uint64_t time_near(struct generator *g, int send)
{
    uint64_t round = (time_of(g, send) >> PHASE_BITS) / 2;
    return time_in(g, round + below(g, 3) - 1, STARTING);
}

static int plan_look(struct generator *g, enum mb_verb verb, int send, uint64_t after)
{
    struct mb_action look = seeker(g, verb, send);
    look.until = chance(g, 65);
    return add(g, time_after(g, after, look.until ? WAITING : STARTING), look);
}

static int plan_receive(struct generator *g, struct mb_action receive, int send, uint64_t time,
                        bool cancelled)
{
    shape_buffer(g, &receive, g->draft->actions[send].len);
    int number = add(g, time, receive);
    uint64_t ready = time_of(g, send);
    if (cancelled)
        ready = time_of(g, add_sequel(g, MB_DO_CANCEL, number, time));
    plan_completion(g, number, ready);
    return number;
}

static int plan_claim(struct generator *g, int send, uint64_t after)
{
    int claim = plan_look(g, MB_DO_CLAIM, send, after);
    if (chance(g, g->mix.discard))
        return add_sequel(g, MB_DO_DISCARD, claim, time_of(g, claim));
    int take = add_sequel(g, MB_DO_TAKE, claim, time_of(g, claim));
    shape_buffer(g, &g->draft->actions[take], g->draft->actions[send].len);
    plan_completion(g, take, 0);
    return take;
}

/* A probe, or a receive that is cancelled, whose key just misses a message. */
static void plan_decoy(struct generator *g, int send)
{
    struct mb_action decoy = seeker(g, chance(g, 50) ? MB_DO_PROBE : MB_DO_RECV, send);
    uint64_t tag = g->draft->actions[send].key.tag ^ UINT64_C(1) << below(g, 64);
    if (tag <= g->tags.max)
        decoy.key.tag = tag;
    else if (chance(g, 50))
        decoy.key.context = (uint32_t)draw_name(g, &g->contexts);
    else
        decoy.key.rank = (int)below(g, (uint64_t)g->recipe->ranks);
    if (decoy.verb == MB_DO_PROBE)
        add(g, time_near(g, send), decoy);
    else if (g->recipe->features & MB_FEATURE_CANCEL)
        plan_receive(g, decoy, send, time_near(g, send), true);
}

static int plan_send(struct generator *g)
{
    uint64_t ranks = (uint64_t)g->recipe->ranks;
    uint64_t to = chance(g, g->mix.one_receiver) ? g->recipe->seed % ranks : below(g, ranks);
    uint64_t from = chance(g, g->mix.self) ? to : (to + 1 + below(g, ranks - 1)) % ranks;
    struct mb_action send = {.rank = (int)from, .of = MB_NO_ACTION};
    send.verb = chance(g, g->mix.ssend) ? MB_DO_SSEND : MB_DO_SEND;
    send.key.rank = (int)to;
    send.key.context = (uint32_t)pick(g, &g->contexts);
    send.key.tag = chance(g, g->mix.fresh_tag) ? draw_name(g, &g->tags) : pick(g, &g->tags);
    shape_buffer(g, &send, draw_length(g));
    return add(g, time_in(g, 1 + below(g, g->rounds), STARTING), send);
}

static void plan_message(struct generator *g)
{
    int send = plan_send(g);
    uint64_t seen = time_of(g, send);
    int probes = chance(g, g->mix.probe) ? 1 + (int)below(g, 2) : 0;
    for (int i = 0; i < probes; i++)
        seen = time_of(g, plan_look(g, MB_DO_PROBE, send, seen));
    int taker = 0;
    if (chance(g, g->mix.claim)) {
        taker = plan_claim(g, send, seen);
    } else {
        uint64_t time = probes != 0 ? time_after(g, seen, STARTING) : time_near(g, send);
        struct mb_action receive = seeker(g, MB_DO_RECV, send);
        taker = plan_receive(g, receive, send, time, chance(g, g->mix.cancel));
    }
    plan_completion(g, send, time_of(g, taker));
    if (chance(g, g->mix.decoy))
        plan_decoy(g, send);
}

/* None, a little, or up to most, if the recipe has the features. */
static unsigned draw_share(struct generator *g, unsigned features, unsigned most)
{
    uint64_t lot = below(g, 4);
    if (lot == 0 || (features & ~g->recipe->features) != 0)
        return 0;
    return 1 + (unsigned)below(g, lot == 1 ? most : most / 3);
}

static void draw_mix(struct generator *g)
{
    struct mix *mix = &g->mix;
    mix->ssend = draw_share(g, MB_FEATURE_SSEND, 90);
    mix->any_source = draw_share(g, MB_FEATURE_ANY_SOURCE, 90);
    mix->any_tag = draw_share(g, MB_FEATURE_ANY_TAG, 90);
    mix->probe = draw_share(g, MB_FEATURE_PROBE, 90);
    mix->claim = draw_share(g, MB_FEATURE_CLAIM, 90);
    mix->discard = draw_share(g, MB_FEATURE_DISCARD, 90);
    mix->cancel = draw_share(g, MB_FEATURE_CANCEL, 60);
    mix->iovec = draw_share(g, MB_FEATURE_IOVEC, 60);
    mix->truncate = draw_share(g, MB_FEATURE_TRUNCATE, 30);
    mix->self = draw_share(g, MB_FEATURE_SELF, 24);
    mix->decoy = draw_share(g, 0, 60);
    mix->test = draw_share(g, 0, 60);
    mix->fresh_tag = draw_share(g, 0, 99);
    mix->one_receiver = draw_share(g, 0, 99);
    mix->wait = 20 + (unsigned)below(g, 81);
    mix->small = 40 + (unsigned)below(g, 56);
}

static int compare_times(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static struct mb_program *sort_by_time(struct generator *g)
{
    struct mb_program *draft = g->draft;
    struct mb_program *program = mb_program_new(draft->ranks, draft->body);
    if (program == NULL)
        return NULL;
    qsort(g->times, (size_t)draft->body, sizeof *g->times, compare_times);
    for (int i = 0; i < draft->body; i++) {
        struct mb_action *action = &draft->actions[g->times[i] % (1 << NUMBER_BITS)];
        program->actions[i] = *action;
        if (action->of != MB_NO_ACTION)
            program->actions[i].of = draft->actions[action->of].of;
        action->of = i; /* for its sequels, which come later */
    }
    program->body = draft->body;
    return program;
}

static struct mb_program *generate(struct generator *g)
{
    const struct mb_recipe *recipe = g->recipe;
    bool wide = recipe->shape == MB_SHAPE_WIDE;
    uint64_t most = (uint64_t)recipe->messages;
    uint64_t messages = most - below(g, wide ? most / 2 + 1 : most);
    g->rounds = 1 + below(g, wide ? 3 : messages);
    draw_mix(g);
    fill_palette(g, &g->tags, g->recipe->max_tag, UINT64_C(1) << below(g, wide ? 7 : 3));
    fill_palette(g, &g->contexts, g->recipe->max_context,
                 wide ? 1 + below(g, PALETTE / 2) : 1 + below(g, 2));
    for (; messages != 0 && g->draft->body + MOST_FOR_A_MESSAGE <= MB_PROGRAM_MAX_BODY; messages--)
        plan_message(g);

    struct mb_program *program = sort_by_time(g);
    if (program == NULL)
        return NULL;
    const unsigned for_last_look = MB_FEATURE_PROBE | MB_FEATURE_ANY_SOURCE | MB_FEATURE_ANY_TAG;
    program->last_look = (for_last_look & ~recipe->features) == 0;
    program->in_line = recipe->in_line;
    mb_features_strip(program, MB_FEATURE_ALL & ~recipe->features);
    if (mb_program_settle(program))
        return program;
    mb_program_free(program);
    return NULL;
}

struct mb_program *mb_program_generate(const struct mb_recipe *recipe)
{
    size_t room = mb_min((size_t)recipe->messages * MOST_FOR_A_MESSAGE, MB_PROGRAM_MAX_BODY);
    struct generator g = {
        .recipe = recipe,
        .random = recipe->seed,
        .draft = mb_program_new(recipe->ranks, (int)room),
        .times = malloc(room * sizeof *g.times),
    };
    struct mb_program *program = g.draft != NULL && g.times != NULL ? generate(&g) : NULL;
    mb_program_free(g.draft);
    free(g.times);
    return program;
}
