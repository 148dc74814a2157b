/* The stack's queues against the model, with no transport: one call at a time, and then under
 * whole generated programs on a simulated network that buffers no send. */
#include "conformance/explorer/feature.h"
#include "conformance/explorer/generate.h"
#include "conformance/explorer/history.h"
#include "conformance/explorer/model.h"
#include "impl/match/match.h"
#include "impl/util/random.h"
#include "tests/unit.h"

struct twin {
    struct mb_model_entry modelled;
    struct mb_posted posted;
    struct mb_unexpected unexpected;
    enum { IDLE, IN_FLIGHT, POSTED, WAITING, CLAIMED, OVER } state;
};

struct receiver {
    struct mb_posted_queue posted;
    struct mb_unexpected_queue unexpected;
};

static uint64_t seed;

static uint64_t below(uint64_t bound)
{
    return mb_random_below(&seed, bound);
}

static void open_receiver(struct receiver *receiver)
{
    mb_posted_init(&receiver->posted);
    mb_unexpected_init(&receiver->unexpected);
}

static void close_receiver(struct receiver *receiver)
{
    mb_posted_fini(&receiver->posted);
    mb_unexpected_fini(&receiver->unexpected);
}

static struct twin *find_receive(struct receiver *receiver, struct mb_key message)
{
    struct mb_posted *found = mb_posted_find(&receiver->posted, message);
    return found != NULL ? MB_CONTAINER(found, struct twin, posted) : NULL;
}

static struct twin *find_message(struct receiver *receiver, struct mb_key wanted)
{
    struct mb_unexpected *found = mb_unexpected_find(&receiver->unexpected, wanted);
    return found != NULL ? MB_CONTAINER(found, struct twin, unexpected) : NULL;
}

static void enqueue(struct receiver *receiver, struct twin *twin, bool receive, struct mb_key key)
{
    twin->state = receive ? POSTED : WAITING;
    twin->posted.key = twin->unexpected.key = key;
    if (receive)
        mb_posted_add(&receiver->posted, &twin->posted);
    else
        mb_unexpected_add(&receiver->unexpected, &twin->unexpected);
}

static void dequeue(struct receiver *receiver, struct twin *twin)
{
    if (twin->state == POSTED)
        mb_posted_remove(&receiver->posted, &twin->posted);
    else
        mb_unexpected_remove(&receiver->unexpected, &twin->unexpected);
    twin->state = OVER;
}

static void dequeue_both(struct receiver *receiver, struct mb_model *model, struct twin *twin)
{
    mb_model_remove(twin->state == POSTED ? &model->posted : &model->waiting, &twin->modelled);
    dequeue(receiver, twin);
}

static void one_call(struct receiver *receiver, struct mb_model *model, struct twin *twin,
                     uint64_t tags)
{
    if (twin->state == POSTED || twin->state == WAITING) {
        if (below(4) == 0)
            dequeue_both(receiver, model, twin);
        return;
    }
    struct mb_key key = {.context = (uint32_t)below(2) << 20};
    key.rank = (int)below(3);
    key.tag = below(tags) * UINT64_C(0x100000001);
    bool receive = below(2) == 0;
    key.rank = receive && below(4) == 0 ? MB_ANY_SOURCE : key.rank;
    key.tag = receive && below(16) == 0 ? MB_ANY_TAG : key.tag;
    struct twin *found = receive ? find_message(receiver, key) : find_receive(receiver, key);
    void *due =
        receive ? mb_model_earliest_message(model, key) : mb_model_earliest_receive(model, key);
    if (found != due)
        ck_abort_msg("the queue and the model differ");
    if (receive && below(4) == 0)
        return; /* a probe */
    if (found != NULL) {
        dequeue_both(receiver, model, found);
        return;
    }
    enqueue(receiver, twin, receive, key);
    mb_model_add(receive ? &model->posted : &model->waiting, &twin->modelled, key);
}

START_TEST(queues_agree_with_the_model_call_by_call)
{
    for (uint64_t round = 0; round < 24; round++) {
        seed = round;
        size_t slots = (size_t)4 << round % 10;
        struct twin *twins = calloc(slots, sizeof *twins);
        struct receiver receiver;
        struct mb_model model;
        open_receiver(&receiver);
        mb_model_init(&model);
        for (int call = 0; call < 40000; call++)
            one_call(&receiver, &model, &twins[below(slots)], UINT64_C(1) << round % 12);
        close_receiver(&receiver);
        free(twins);
    }
}
END_TEST

struct world {
    const struct mb_program *program;
    mb_outcome *history;
    struct twin *twins;
    struct receiver receivers[MB_PROGRAM_MAX_RANKS];
    int at[MB_PROGRAM_MAX_RANKS];
    int in_flight[MB_PROGRAM_MAX_RANKS][MB_PROGRAM_MAX_RANKS]; /* each pair's oldest, at least */
};

static void pair(struct world *world, struct twin *receive, struct twin *message)
{
    world->history[receive - world->twins] = MB_OUTCOME_MESSAGE + (message - world->twins);
    receive->state = message->state = OVER;
}

static bool deliver(struct world *world, int from, int to)
{
    const struct mb_action *actions = world->program->actions;
    int *send = &world->in_flight[from][to];
    /* A program that overtakes nothing must finish even if an unreceived message blocks a wire. */
    if (!world->program->overtakes && *send < world->at[from] &&
        (world->twins[*send].state == WAITING || world->twins[*send].state == CLAIMED) &&
        actions[*send].rank == from && actions[*send].key.rank == to)
        return false;
    while (*send < world->at[from] &&
           !(world->twins[*send].state == IN_FLIGHT && actions[*send].rank == from &&
             actions[*send].key.rank == to))
        ++*send;
    if (*send == world->at[from])
        return false;
    struct mb_key key = mb_action_message(&actions[*send]);
    struct twin *receive = find_receive(&world->receivers[to], key);
    if (receive == NULL) {
        enqueue(&world->receivers[to], &world->twins[*send], false, key);
        return true;
    }
    dequeue(&world->receivers[to], receive);
    pair(world, receive, &world->twins[*send]);
    return true;
}

static bool seek(struct world *world, int number)
{
    const struct mb_action *action = &world->program->actions[number];
    struct receiver *receiver = &world->receivers[action->rank];
    struct twin *message = find_message(receiver, action->key);
    if (message == NULL && !mb_action_looks(action))
        enqueue(receiver, &world->twins[number], true, action->key);
    if (message == NULL)
        return !action->until;
    world->history[number] = MB_OUTCOME_MESSAGE + (message - world->twins);
    if (action->verb == MB_DO_PROBE)
        return true;
    dequeue(receiver, message);
    if (action->verb == MB_DO_CLAIM)
        message->state = CLAIMED;
    else
        world->twins[number].state = OVER;
    return true;
}

static bool follow_up(struct world *world, int number)
{
    const struct mb_action *action = &world->program->actions[number];
    struct twin *subject = &world->twins[action->of];
    int claimed = world->history[action->of] - MB_OUTCOME_MESSAGE;
    if (action->verb == MB_DO_TAKE || action->verb == MB_DO_DISCARD) {
        if (claimed >= 0)
            pair(world, &world->twins[number], &world->twins[claimed]);
        if (claimed >= 0 && action->verb == MB_DO_DISCARD)
            world->history[number] = MB_OUTCOME_DONE;
        return true;
    }
    if (action->verb == MB_DO_CANCEL && subject->state == POSTED) {
        dequeue(&world->receivers[action->rank], subject);
        world->history[action->of] = MB_OUTCOME_CANCELLED;
    }
    if (subject->state == OVER)
        world->history[number] = MB_OUTCOME_DONE;
    return action->verb != MB_DO_WAIT || subject->state == OVER || subject->state == IDLE;
}

static bool act(struct world *world, int rank)
{
    const struct mb_program *program = world->program;
    int number = world->at[rank];
    if (number == program->count)
        return false;
    const struct mb_action *action = &program->actions[number];
    bool done = true;
    if (action->rank == rank && mb_action_sends(action)) {
        world->twins[number].state = IN_FLIGHT;
        world->history[number] = MB_OUTCOME_DONE;
    } else if (action->rank == rank && action->verb == MB_DO_SWEEP) {
        done = world->twins[action->of].state == OVER || seek(world, number);
    } else if (action->rank == rank) {
        done = action->of == MB_NO_ACTION ? seek(world, number) : follow_up(world, number);
    }
    world->at[rank] += done;
    return done;
}

/* Give each rank and each pair's wire a burst of random length, until nothing can move. */
static void simulate(struct world *world)
{
    int ranks = world->program->ranks;
    uint64_t longest_burst = UINT64_C(2) << below(8);
    for (bool moved = true; moved;) {
        moved = false;
        for (int turn = 0; turn < ranks * (ranks + 1); turn++) {
            int rank = turn % ranks;
            int from = turn / ranks;
            uint64_t burst = below(longest_burst);
            moved |= burst == 0 && below(2) == 0;
            for (burst += !moved; burst != 0; burst--)
                moved |= from == ranks ? act(world, rank) : deliver(world, from, rank);
        }
    }
}

static void run(const struct mb_program *program)
{
    struct world world = {.program = program,
                          .history = calloc((size_t)program->count + 1, sizeof *world.history),
                          .twins = calloc((size_t)program->count + 1, sizeof *world.twins)};
    for (int rank = 0; rank < program->ranks; rank++)
        open_receiver(&world.receivers[rank]);
    simulate(&world);
    for (int rank = 0; rank < program->ranks; rank++) {
        if (world.at[rank] != program->count)
            ck_abort_msg("rank %d deadlocked at action %d", rank, world.at[rank]);
        close_receiver(&world.receivers[rank]);
    }
    for (int i = 0; i < program->count; i++) {
        const struct mb_action *action = &program->actions[i];
        int got = world.history[i] - MB_OUTCOME_MESSAGE;
        if (world.twins[i].state != IDLE && world.twins[i].state != OVER)
            ck_abort_msg("action %d was left unfinished", i);
        if (got >= 0 && mb_action_receives(action) && !action->truncates &&
            action->len < program->actions[got].len)
            ck_abort_msg("action %d is too short for its message", i);
    }
    struct mb_finding finding = {0};
    ck_assert(mb_history_well_formed(program, world.history));
    ck_assert(mb_history_check(program, world.history, &finding));
    ck_assert_msg(finding.symptom == MB_SYMPTOM_NONE, "%s", finding.seen);
    free(world.history);
    free(world.twins);
}

START_TEST(generated_programs_finish_and_are_lawful)
{
    for (int i = 0; i < 6000; i++) {
        seed = (uint64_t)i;
        bool wide = i % 100 == 0;
        struct mb_recipe recipe = {.seed = mb_random_next(&seed),
                                   .shape = wide ? MB_SHAPE_WIDE : MB_SHAPE_TIGHT,
                                   .ranks = 2 + i % 3,
                                   .messages = wide ? 1000 : 24,
                                   .features = MB_FEATURE_ALL,
                                   .longest = 100000,
                                   .max_tag = UINT64_MAX - 1,
                                   .max_context = 1000,
                                   .max_iov = 4};
        recipe.in_line = !wide && i % 5 == 0;
        if (i % 7 == 0)
            recipe.features &= (unsigned)mb_random_next(&seed);
        struct mb_program *program = mb_program_generate(&recipe);
        ck_assert_uint_eq(mb_features_used(program) & ~recipe.features, 0);
        ck_assert(!program->in_line || !program->overtakes);
        run(program);
        run(program);
        mb_program_free(program);
    }
}
END_TEST

MB_UNIT_MAIN("match property", NULL, NULL, queues_agree_with_the_model_call_by_call,
             generated_programs_finish_and_are_lawful)
