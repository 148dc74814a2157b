/* Windows, epochs and accesses, used so that a program is correct in either memory model. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_WINDOW_WINDOW_H
#define MB_CONFORMANCE_CASES_MPI_SITE_WINDOW_WINDOW_H

#include "conformance/cases/mpi/site/basic.h"

/* ---- Choosing variants ---- */

/* Seeded numbers below bound. They do not start again with a variant, so draw them outside one. */
void draws_begin(struct mb_case *c);
unsigned draw(unsigned bound);

/* Whether to run a variant that --quick keeps once in so many. */
bool sampled(struct mb_case *c, unsigned one_in);

/* ---- Windows ---- */

enum flavor { CREATE, ALLOCATE, SHARED, DYNAMIC, FLAVORS };

/* The calls that make a window: one for each flavor, and then the _c forms. */
#define MAKERS (2 * FLAVORS - 1)
extern const char *const flavor_names[FLAVORS];
extern const char *const maker_names[MAKERS];

struct window_plan {
    enum flavor flavor;
    bool large;    /* made by the _c form */
    bool lockable; /* locks are promised only for memory that MPI allocated or attached */
    size_t size;
    int unit;
    unsigned skew;    /* of the caller's memory, past an aligned address */
    const char *hint; /* "key=value", or NULL */
    bool keeps_handler;
    const MPI_Comm *comm; /* NULL means all ranks */
    int group;            /* which communicator that is, where the job has several */
};

struct window_part {
    int code, group, rank, unit;
    size_t size;
    MPI_Aint address;
};

struct window {
    struct window_plan plan;
    MPI_Win win;
    int rank, ranks;
    unsigned char *base;
    unsigned char *block; /* the caller's memory, with margins */
    struct window_part *parts;
};

/* Every rank of the job calls these. False means that the variant has been skipped or has failed,
 * and that every rank must leave it. */
bool window_open(struct mb_case *c, struct window *w, struct window_plan plan);
void window_close(struct mb_case *c, struct window *w);

/* The displacement of a byte of the target's window. offset is a multiple of its unit. */
MPI_Aint window_disp(const struct window *w, int target, size_t offset);
bool window_is_unified(struct mb_case *c, const struct window *w);

/* As MPI_Win_attach(), and give the address. */
MPI_Aint window_attach(struct mb_case *c, const struct window *w, void *base, size_t size);

/* ---- Epochs ---- */

/* clang-format off */
enum sync {
    FENCE, FENCE_ASSERT,
    POST, POST_TEST, POST_NOCHECK,
    LOCK, LOCK_NOCHECK, LOCK_SHARED, LOCK_ALL, LOCK_ALL_NOCHECK,
    FLUSH, FLUSH_ALL, FLUSH_LOCAL, FLUSH_LOCAL_ALL,
    SYNCS,
};
/* clang-format on */
extern const char *const sync_names[SYNCS];

static inline bool is_passive(enum sync sync)
{
    return sync >= LOCK;
}

/* A window of all ranks that is kept for later variants, since making one takes long. Its units
 * differ between ranks, and divide KEPT_ALIGN. NULL is as false above. */
#define KEPT_BYTES (160 << 10)
#define KEPT_ALIGN 32
struct window *window_kept(struct mb_case *c, enum flavor flavor, enum sync sync);
void windows_release(struct mb_case *c);

/* Between epochs: write or read a part of this rank's own window. */
void window_store(struct mb_case *c, const struct window *w, enum sync sync, size_t offset,
                  const void *from, size_t len);
void window_load(struct mb_case *c, const struct window *w, enum sync sync, size_t offset, void *to,
                 size_t len);

/* What goes round any other loads and stores between epochs. */
void local_begin(struct mb_case *c, const struct window *w, enum sync sync);
void local_end(struct mb_case *c, const struct window *w, enum sync sync);

struct ranks {
    int count;
    const int *list;
};

/* Every rank of the job takes these steps in turn. */
struct epoch {
    const struct window *w;
    enum sync sync;
    struct ranks targets, origins;
    bool read_only; /* no rank puts or accumulates */
};

void epoch_open(struct mb_case *c, const struct epoch *e);
/* After this the rank's accesses are complete at the origin. */
void epoch_complete(struct mb_case *c, const struct epoch *e);
/* After this the rank may load what others wrote to its window. */
void epoch_settle(struct mb_case *c, const struct epoch *e);
void epoch_close(struct mb_case *c, const struct epoch *e);

/* ---- Accesses ---- */

/* A call is one of the first four, plus REQUEST_FORM, LARGE_FORM or both; or one of the atomics. */
enum call {
    PUT,
    GET,
    ACCUMULATE,
    GET_ACCUMULATE,
    KINDS,
    REQUEST_FORM = KINDS,
    LARGE_FORM = 2 * KINDS,
    FETCH_AND_OP = 4 * KINDS,
    COMPARE_AND_SWAP,
    CALLS,
};
extern const char *const call_names[CALLS];

static inline bool is_atomic(int call)
{
    return call >= FETCH_AND_OP;
}

static inline bool has_request(int call)
{
    return !is_atomic(call) && (call & REQUEST_FORM) != 0;
}

static inline int kind_of(int call)
{
    return is_atomic(call) ? GET_ACCUMULATE : call % KINDS;
}

static inline bool fetches(int call)
{
    return kind_of(call) == GET || kind_of(call) == GET_ACCUMULATE;
}

/* One of the four forms of a kind. If the library has no _c forms it is the plain one, so that
 * the variant is not lost. */
int call_form(int kind, unsigned form);

/* A kind of epoch in which the call is lawful. */
enum sync draw_sync(int call);

struct buffer {
    void *at;
    int count;
    MPI_Datatype type;
};

/* A get fills result, and has no origin. */
struct access {
    int call;
    struct buffer origin, result;
    const void *compare;
    int target;
    MPI_Aint disp;
    int count;
    MPI_Datatype type;
    MPI_Op op;
};

/* An access with count elements of one type everywhere, and no buffers yet. */
struct access access_plain(const struct window *w, int call, int target, size_t offset, int count,
                           MPI_Datatype type);

/* Gives MPI_REQUEST_NULL for a call that has no request. */
MPI_Request access_start(struct mb_case *c, const struct window *w, const struct access *a);

#endif
