/* One variant in which every rank accesses a window once, and every buffer is checked whole. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_WINDOW_TRANSFER_H
#define MB_CONFORMANCE_CASES_MPI_SITE_WINDOW_TRANSFER_H

#include "conformance/cases/mpi/site/typemap.h"
#include "conformance/cases/mpi/site/window/window.h"

enum side { ORIGIN, TARGET, RESULT, SIDES };
enum via { VIA_PEER, VIA_SELF, VIA_NULL };
enum ending { BY_TEST, BY_WAIT, BY_WAITALL, BY_TESTALL, BY_WAITANY, BY_TESTSOME, ENDINGS };

struct transfer {
    int call;
    enum flavor flavor;
    enum sync sync;
    enum via via;
    enum mb_basic basic;
    enum mb_reduce_op op;
    struct mb_typemap types[SIDES];
    int counts[SIDES];
    const char *layout, *shape; /* for the variant's name, or NULL */

    const char *hint; /* as in a window_plan */
    bool one_by_one;  /* a call for each element, as the atomics always have */
    bool no_origin;   /* MPI_NO_OP is given null arguments for the origin */
    bool from_bottom; /* the origin's types hold addresses */
    bool as_lists;    /* each type is made as one flat list of its blocks */
    bool late;        /* one rank is late to open the epoch */
    bool follows;     /* an empty epoch of the kind earlier, in a new window */
    enum sync earlier;
    enum ending ending; /* of requests */
};

/* count elements of one predefined type, with a common operator and a drawn kind of epoch. */
struct transfer transfer_plain(int call, enum flavor flavor, enum mb_basic basic, int count);

void transfer_run(struct mb_case *c, const struct transfer *t);

#endif
