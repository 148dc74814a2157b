/* What the cases of collectives share: one case for each engine, groups, and checked runs. */
#ifndef MB_CONFORMANCE_CASES_COLL_FIXTURE_H
#define MB_CONFORMANCE_CASES_COLL_FIXTURE_H

#include "conformance/cases/coll/buffers.h"
#include "conformance/rank/messages.h"

#define MB_COLL_MOST_RANKS 8

/* What the target said as it declined something, or "". */
struct mb_coll_refusal {
    char text[200];
};

enum mb_coll_form { MB_FORM_BLOCKING, MB_FORM_POSTED, MB_FORM_PERSISTENT, MB_FORM_COUNT };

/* The ranks of a case, and the group that some of them have open. */
struct mb_coll_fixture {
    struct mb_case *c;
    enum mb_engine engine;
    bool offloaded; /* the target does the work: the trigger or the native engine */
    bool costly;    /* so that a run takes fewer trials: libfabric's software engines are slow */
    int size;       /* 0 with no group */
    int rank;       /* in the group, or -1 */
    mb_group *group;
    int members[MB_COLL_MOST_RANKS];
    struct mb_coll_refusal
        no_group; /* why the target opened no group of this size, on every rank */
};

/* Run body, unless the target lacks the engine, and close its group. */
void mb_coll_fixture_run_case(struct mb_case *c, enum mb_engine engine,
                              void (*body)(struct mb_coll_fixture *p));

/* Whether status is a lawful refusal, which only a library's own engine can give. If so, keep its
 * words, unless earlier ones are kept. */
bool mb_coll_fixture_declined(const struct mb_coll_fixture *p, mb_status status,
                              struct mb_coll_refusal *refusal);

/* Whether any rank holds a refusal; all then hold the first. Every rank calls this. */
bool mb_coll_fixture_share_refusal(const struct mb_coll_fixture *p,
                                   struct mb_coll_refusal *refusal);

/* Whether --quick leaves out groups of this size. */
bool mb_coll_fixture_passes_over(const struct mb_coll_fixture *p, int size);

/* Have a group of size ranks, in context 0, in a shuffled order. Every rank calls this, inside a
 * variant. Returns whether the caller is a member. If the target declines, there is no group, and
 * the engine takes no trial. */
bool mb_coll_fixture_open_group(struct mb_coll_fixture *p, int size);

/* Open a group on its members. Returns NULL after a lawful refusal, and keeps that. */
mb_group *mb_coll_fixture_open(struct mb_coll_fixture *p, const int *members, uint32_t context,
                               struct mb_coll_refusal *refusal);

/* A trial on the group, with a seeded root and seed, that sums 64-bit integers. */
struct mb_coll_trial mb_coll_fixture_trial(struct mb_coll_fixture *p, enum mb_coll_kind kind,
                                           size_t bytes);

/* Whether the engine takes the trial on every member, and if not, why. Every rank calls this. */
bool mb_coll_fixture_offers(struct mb_coll_fixture *p, const struct mb_coll_trial *trial,
                            struct mb_coll_refusal *refusal);

/* The same, but if not, the variant is a skip. */
bool mb_coll_fixture_takes(struct mb_coll_fixture *p, const struct mb_coll_trial *trial);

/* The rest is for members. Run a trial and check it; a persistent one runs twice. */
void mb_coll_fixture_run(struct mb_coll_fixture *p, const struct mb_coll_trial *trial,
                         enum mb_coll_form form);

/* The steps of that. mb_coll_fixture_post() opens and fills the part, and mb_coll_fixture_finish()
 * waits for it and checks it. The caller closes it. */
mb_coll *mb_coll_fixture_post(struct mb_coll_fixture *p, mb_group *group,
                              const struct mb_coll_trial *trial, struct mb_coll_buffers *part);
mb_status mb_coll_fixture_wait(struct mb_coll_fixture *p, mb_coll *coll);
void mb_coll_fixture_judge(struct mb_coll_fixture *p, const struct mb_coll_buffers *part,
                           enum mb_coll_form form, mb_status result);
void mb_coll_fixture_finish(struct mb_coll_fixture *p, mb_coll *coll,
                            const struct mb_coll_buffers *part);

/* Where an engine's cases run unless --engine asks for them. */
bool mb_coll_fixture_suits_host(const struct mb_attr *attr);
bool mb_coll_fixture_suits_chain(const struct mb_attr *attr);
bool mb_coll_fixture_suits_trigger(const struct mb_attr *attr);
bool mb_coll_fixture_suits_native(const struct mb_attr *attr);

#define MB_COLL_CASE(body, word, engine_id, ...)                                                   \
    MB_CASE(coll, word##_##body, .engine = #word, __VA_ARGS__)                                     \
    {                                                                                              \
        mb_coll_fixture_run_case(c, engine_id, body);                                              \
    }

/* Define the case "coll/ENGINE_body". The further arguments are those of MB_CASE. */
#define MB_ON_HOST(body, ...)                                                                      \
    MB_COLL_CASE(body, host, MB_ENGINE_HOST, .applies = mb_coll_fixture_suits_host, __VA_ARGS__)
#define MB_ON_THREAD(body, ...)                                                                    \
    MB_COLL_CASE(body, thread, MB_ENGINE_THREAD, .applies = mb_coll_fixture_suits_host,            \
                 .threads = true, __VA_ARGS__)
#define MB_ON_CHAIN(body, ...)                                                                     \
    MB_COLL_CASE(body, chain, MB_ENGINE_CHAIN, .applies = mb_coll_fixture_suits_chain, __VA_ARGS__)
#define MB_ON_TRIGGER(body, ...)                                                                   \
    MB_COLL_CASE(body, trigger, MB_ENGINE_TRIGGER, .applies = mb_coll_fixture_suits_trigger,       \
                 .one_source_mode = true, __VA_ARGS__)
#define MB_ON_NATIVE(body, ...)                                                                    \
    MB_COLL_CASE(body, native, MB_ENGINE_NATIVE, .applies = mb_coll_fixture_suits_native,          \
                 .one_source_mode = true, __VA_ARGS__)

#define MB_ON_OWN_ENGINES(...)                                                                     \
    MB_ON_HOST(__VA_ARGS__) MB_ON_THREAD(__VA_ARGS__) MB_ON_CHAIN(__VA_ARGS__)
#define MB_ON_EVERY_ENGINE(...)                                                                    \
    MB_ON_OWN_ENGINES(__VA_ARGS__) MB_ON_TRIGGER(__VA_ARGS__) MB_ON_NATIVE(__VA_ARGS__)

#endif
