/* Going through the collective functions, with rows of trials for each. A case loops over the axes
 * whose product it wants, and the rest are dealt, so that each function meets each of their values.
 * The deal is the same for every seed, which picks sizes, lists and contents. --thorough adds
 * passes that the seed deals too, and --quick thins the rows. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_COLL_SWEEP_H
#define MB_CONFORMANCE_CASES_MPI_SITE_COLL_SWEEP_H

#include "conformance/cases/mpi/site/coll/trial.h"

/* Classes of size, which lie on either side of where libraries change algorithm. */
enum size { SIZE_ZERO, SIZE_FEW, SIZE_SMALL, SIZE_KILO, SIZE_MEDIUM, SIZE_LARGE, SIZE_HUGE, SIZES };

#define ALL_FORMS (OF(FORMS) - 1)

struct sweep {
    struct mb_case *c;
    unsigned kinds, forms; /* sets */
    bool no_large;         /* leave out the _c functions */
    bool one_pass;
    bool all_shapes; /* see coll_row() */

    struct trial function; /* only its kind, form and large are set */
    uint64_t seed;
    unsigned next, row, axis;
};

/* Go on to the next function. Call it before the first variant. */
bool coll_next(struct sweep *s);

/* A number below n. Over any n rows from a multiple of n on, it takes each value. */
int coll_deal(struct sweep *s, int n);

/* A trial of the function on a basic type, with all else dealt. */
struct trial coll_dealt(struct sweep *s, enum comm comm, int ranks, enum size size);

/* Whether an item's data begins at its address, and at its lower bound. */
bool coll_starts_at_origin(int layout);

/* Give it a user operator, and a derived layout with a dealt via. A reduction gets the next layout
 * that starts at its origin. */
void coll_use_user_op(struct sweep *s, struct trial *t, int op);
void coll_use_layout(struct sweep *s, struct trial *t, int layout);

/* End the row. It is false if the row is thinned out, or its variant is to be passed over. */
bool coll_row(struct sweep *s, struct trial *t, const char *more);

/* The same, and run it. */
void coll_try(struct sweep *s, struct trial t);

#endif
