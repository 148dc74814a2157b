/* The interface of conformance cases. The body of a case runs on every rank, once for each of its
 * variants. This is plain C99 and needs no <matchbench.h>, so that a case may call MPI, libfabric
 * or UCX itself, and be built by a site's compiler. conformance/rank/messages.h adds checked
 * messages through <matchbench.h>. conformance/runner/supervisor_case.h has the other kind of case,
 * whose body runs in the supervisor. */
#ifndef MB_CONFORMANCE_RANK_CASE_H
#define MB_CONFORMANCE_RANK_CASE_H

#include "conformance/rule.h"
#include "support/buffers.h"

#define MB_CASE_PRINTF(string, first) __attribute__((format(printf, string, first)))

struct mb_attr; /* of <matchbench.h> */
struct mb_case;
struct mb_case_result;

/* What the runner varies for a case. The names in brackets are the variant's keys. */
enum mb_vary {
    MB_VARY_SIZE = 1 << 0,      /* [size] a dozen: tiny, round each declared edge, seeded, large */
    MB_VARY_ALL_SIZES = 1 << 1, /* [size] those, and a byte either side of each power of two */
    MB_VARY_ARRIVAL = 1 << 2,   /* [arrival] expected, unexpected */
    MB_VARY_WILDCARD = 1 << 3,  /* [wildcard] none, source, tag, both, as the target has them */
    MB_VARY_MODE = 1 << 4,      /* [mode] standard, synchronous, as the target has them */
    MB_VARY_LADDER = 1 << 5,    /* more sizes: 24 seeded ones for each doubling up to 256 KiB */
    MB_VARY_ROOM = 1 << 6,      /* [room] all_but_one, part, none: how much of a message fits */
};

enum mb_room { MB_ROOM_ALL_BUT_ONE, MB_ROOM_PART, MB_ROOM_NONE, MB_ROOM_COUNT };

/* What the runner uses a case for, beyond running it. One case has each role. */
enum mb_case_role {
    MB_CASE_NO_ROLE,
    MB_CASE_TAKES_FIRST_MESSAGES, /* a failed exchange before any case is recorded as its failure */
    MB_CASE_TAKES_BAD_CLOSES,     /* so is a bad end of any case's ranks */
    MB_CASE_TRIES_PASSING,        /* it fails if a message that has no receive holds up others */
    MB_CASE_READS_VARIABLES,      /* its notes are an MPI library's thresholds and algorithms */
    MB_CASE_REPLAYS_TRACES,       /* --replay runs it alone */
};

struct mb_case_def {
    const char *name; /* "group/name" */
    const char *rule; /* the id of the rule that it checks */
    const char *also; /* another rule for which every variant has to run; or NULL */
    int ranks;        /* 0 means 2 */
    uint64_t needs;   /* capabilities; without one the case is a skip */
    unsigned only;    /* mb_families for which it is listed at all; 0 means all */
    unsigned vary;    /* a set of mb_vary */
    size_t min_size;  /* smaller sizes are left out */
    bool unexpected;  /* the arrival and the mode of every variant, where they are not varied */
    bool synchronous;
    bool threads;   /* needs MB_CAP_THREADS, and gets an endpoint with MB_OPEN_THREADS */
    bool thorough;  /* listed only with --thorough */
    bool soak;      /* listed only with --thorough or --soak */
    bool slow;      /* left out by --quick */
    bool on_device; /* listed only where a rank has device memory */

    bool fresh_ranks;       /* every variant gets ranks that have sent nothing yet, and ends them */
    bool takes_all_ranks;   /* of -n, if that is more */
    bool one_source_mode;   /* on libfabric, run for one way of carrying the source, not for both */
    bool no_exchange_after; /* of ordinary messages, which otherwise follows each variant */
    bool many_calls;        /* it goes on after many stops, for its other calls; .site implies it */
    /* It waits for a message behind one that has no receive: see the rule progress.passes. */
    bool waits_behind_unreceived;

    enum mb_case_role role;
    const char *engine; /* of collectives: recorded, and chosen by --engine */
    /* If not NULL: whether it is listed for this target. --engine overrules it. */
    bool (*applies)(const struct mb_attr *attr);
    const char *aftermath;  /* the rule that a failure of that exchange breaks, if another */
    const char *const *env; /* NAME=VALUE for the ranks, ending with NULL: see MB_ENV */
    const char *site;       /* the folder in conformance/cases/mpi/site that it needs built */
    uint64_t proves;        /* the capability that this case is the trial of */
    void (*body)(struct mb_case *c);
    void (*supervise)(struct mb_case_result *r);
    struct mb_case_def *next;
};

void mb_case_register(struct mb_case_def *def);

/* The first of all cases, in order of name. */
const struct mb_case_def *mb_cases(void);
const struct mb_case_def *mb_case_find(const char *name);
const struct mb_case_def *mb_case_in_role(enum mb_case_role role);

/* How many cases come before this one. With NULL, how many there are. */
size_t mb_case_index(const struct mb_case_def *def);

#define MB_ENV(...) ((const char *const[]){__VA_ARGS__, NULL})

#define MB_CASE_OF_KIND(kind, parameter, group, id, ...)                                           \
    static void case_##group##_##id(parameter);                                                    \
    static struct mb_case_def def_##group##_##id = {                                               \
        .name = #group "/" #id, .kind = case_##group##_##id, __VA_ARGS__};                         \
    __attribute__((constructor)) static void register_##group##_##id(void)                         \
    {                                                                                              \
        mb_case_register(&def_##group##_##id);                                                     \
    }                                                                                              \
    static void case_##group##_##id(parameter)

/* Define a case, whose body sees c. List its file in both_programs.
 *   MB_CASE(order, sends_keep_order, .rule = "order.sends", .vary = MB_VARY_SIZE) { ... } */
#define MB_CASE(group, id, ...) MB_CASE_OF_KIND(body, struct mb_case *c, group, id, __VA_ARGS__)

/* ---- Where the body is ---- */

/* The rank program exports the rest, for cases that are built at a site. */
#pragma GCC visibility push(default)

/* What the user asked for, and this variant's place on the axes of mb_vary. */
struct mb_case_view {
    int rank;
    int ranks;
    const struct mb_attr *attr;
    uint64_t capabilities; /* those that passed their trial */
    bool quick;
    bool thorough;
    double soak;              /* --soak, in seconds, or 0 */
    double timeout;           /* seconds with no step that count as a hang */
    const size_t *thresholds; /* the last size of each protocol that MPI_T tells of, then 0 */
    const char *planted;      /* the name of the planted fault, or "" */
    bool after_failure;       /* the variant before this one failed, on some rank */

    size_t size; /* 8 unless it is varied */
    bool unexpected;
    bool any_source;
    bool any_tag;
    bool synchronous;
    enum mb_room room;
};

const struct mb_case_view *mb_case_view(const struct mb_case *c);
int mb_case_rank(const struct mb_case *c);
int mb_case_ranks(const struct mb_case *c);
size_t mb_case_size(const struct mb_case *c);
bool mb_case_has(const struct mb_case *c, uint64_t capabilities);

/* Whether the rule with this id is required: by the target's specification, or by the profile. */
bool mb_case_owes(const struct mb_case *c, const char *rule);

/* For a case with axes of its own and no .vary: finish the variant before, and begin one that is
 * named by "key=value key=value". Every rank makes the same calls. False means that the variant
 * is to be passed over, as when the case resumes after a hang:
 *   for (...) { if (!mb_case_variant(c, "type=%s size=%zu", type, size)) continue; ... }
 * A case that has no variants need not call it. */
bool mb_case_variant(struct mb_case *c, const char *format, ...) MB_CASE_PRINTF(2, 3);

/* Seeded numbers, which start again with each variant: ranks that make the same calls agree. */
uint64_t mb_case_random(struct mb_case *c);

/* One from low to high. Each count of binary digits is about as likely as another. */
uint64_t mb_case_spread(struct mb_case *c, uint64_t low, uint64_t high);

/* The variant's number-th payload. It is the same on every rank. */
struct mb_payload mb_case_payload(const struct mb_case *c, uint64_t number, size_t len);

/* A poisoned test buffer, which only the target and support/buffers.h may touch. When the variant
 * ends, its guards are checked and it is freed. */
void *mb_case_buffer(struct mb_case *c, size_t len);

/* Zeroed ordinary memory for the case's own use, which lasts as long. */
void *mb_case_scratch(struct mb_case *c, size_t len);

/* Wait for all living ranks, driving the target's progress. */
void mb_case_barrier(struct mb_case *c);

/* The same, but asleep, with no call into the target. */
void mb_case_barrier_still(struct mb_case *c);

/* A barrier that also swaps len bytes of ordinary memory, in rank order. A dead rank's are zero. */
void mb_case_allgather(struct mb_case *c, const void *mine, size_t len, void *all);

/* A barrier that also gives every rank the least or the greatest of their values. */
uint64_t mb_case_least(struct mb_case *c, uint64_t mine);
uint64_t mb_case_greatest(struct mb_case *c, uint64_t mine);

/* Drive the target's progress for a while. */
void mb_case_linger(struct mb_case *c, uint64_t ns);

/* Keeps a polling loop polite, and tells the report of a hang what the rank was waiting for:
 *   struct mb_spin spin = {.check = "barrier", .what = "the barrier to finish"};
 *   while (!finished()) mb_case_spin(c, &spin);
 * The loop needs no deadline of its own. Call mb_case_step() when something has happened,
 * from any thread. */
struct mb_spin {
    const char *check; /* as for mb_case_expect() */
    const char *what;
    unsigned polls;
    uint64_t since;
    bool told;
};
void mb_case_spin(struct mb_case *c, struct mb_spin *spin);
void mb_case_step(struct mb_case *c);

/* Say what the rank is about to do, for the report of a hang or crash. It is a step. */
void mb_case_label(struct mb_case *c, const char *doing);

/* The same, with the id that a hang gets from now on: see mb_case_expect(). */
void mb_case_label_wait(struct mb_case *c, const char *check, const char *doing);

/* A function of the case's .site folder, as the site's compiler has built it. */
typedef void mb_site_fn(struct mb_case *c);
mb_site_fn *mb_case_site_function(struct mb_case *c, const char *name);

/* Leave the variants that have not begun to new ranks. Every rank makes the call. */
void mb_case_renew_ranks(struct mb_case *c);

/* Close the target in mid-case. Barriers still work. The case must have .fresh_ranks. */
void mb_case_close(struct mb_case *c);

/* Die by SIGKILL, having told the supervisor, so that the other ranks go on. */
__attribute__((noreturn)) void mb_case_die(struct mb_case *c);

/* ---- What the body finds. These are for its main thread only. ---- */

/* Count a check, and if it does not hold, fail the variant and go on. Returns holds. check is its
 * id in the failure's signature, which users' waivers and lists of defects name, so it never
 * changes. expected is a phrase, such as "an untouched buffer". The format says what was seen. */
bool mb_case_expect(struct mb_case *c, const char *check, bool holds, const char *expected,
                    const char *seen, ...) MB_CASE_PRINTF(5, 6);

/* Begins the id of a check with a deadline, which is tried again if ranks were stopped meanwhile.
 */
#define MB_CHECK_TIMED "in_time."

/* The id of every check that finds a write outside a buffer. The verdict knows it too. */
#define MB_CHECK_OVERRUN "overrun"

/* As mb_case_expect(), for a number. what is a phrase, such as "length". */
bool mb_case_expect_equal(struct mb_case *c, const char *check, const char *what, uint64_t seen,
                          uint64_t expected);

/* The same for the first len bytes of a payload, and for poison. */
bool mb_case_expect_bytes(struct mb_case *c, const void *buf, size_t len, struct mb_payload sent);
bool mb_case_expect_untouched(struct mb_case *c, const void *buf, size_t len);

/* Unless holds, give up the variant on every rank; the case resumes in new ranks. It is for a
 * failed check after which the ranks could not keep in step:
 *   mb_case_require(c, mb_case_expect_equal(c, "length", "length", seen, sent)); */
void mb_case_require(struct mb_case *c, bool holds);

/* Give up for want of memory, which leaves the run incomplete and is no failure of the target. */
__attribute__((noreturn)) void mb_case_out_of_memory(struct mb_case *c, size_t len);

/* Put later failures of this variant, a hang or a crash too, under another rule. */
void mb_case_rule(struct mb_case *c, const char *id);

/* Every rank says, after a barrier, that only advisory checks are left in this variant. A variant
 * that an advisory failure ends before then has not run. If such failures keep stopping the ranks,
 * the variant ends here. */
void mb_case_required_checks_done(struct mb_case *c);

/* Say why this variant cannot run; the body then leaves it on every rank, or else gives it up with
 * mb_case_require(). A case of which no
 * variant ran is a skip. Otherwise the reasons are listed in its record, under "skipped". */
void mb_case_skip(struct mb_case *c, const char *format, ...) MB_CASE_PRINTF(2, 3);

/* Put a measured figure or a lawful difference in the record's "notes". */
void mb_case_note_number(struct mb_case *c, const char *name, int64_t number);
void mb_case_note_flag(struct mb_case *c, const char *name, bool flag);

#pragma GCC visibility pop

#endif
