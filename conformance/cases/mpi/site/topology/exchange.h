/* One neighbourhood collective, with all that decides its arguments. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_TOPOLOGY_EXCHANGE_H
#define MB_CONFORMANCE_CASES_MPI_SITE_TOPOLOGY_EXCHANGE_H

#include "conformance/cases/mpi/site/topology/topology.h"
#include "conformance/cases/mpi/site/typemap.h"

enum kind { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, KINDS };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

#define LAYOUT_BASIC MB_LAYOUTS

/* This rank in a topology. */
struct neighbourhood {
    MPI_Comm comm; /* MPI_COMM_NULL if it is no member */
    int rank;
    bool cartesian;
    struct neighbours lists[2];
};

/* The same on every rank. */
struct plan {
    enum kind kind;
    enum form form;
    bool large; /* the _c function */
    enum mb_basic type;
    int layouts[2]; /* of the send and the receive buffer */
    size_t bytes;   /* in a block, roughly. Lists have up to twice as many, or none. */
};

struct exchange;

const char *exchange_function(const struct plan *plan);

/* Lay out the buffers, and make a persistent request. seed is the same on every rank. */
struct exchange *exchange_open(struct mb_case *c, const struct plan *plan,
                               const struct neighbourhood *place, uint64_t seed);

/* With new contents each time. */
void exchange_start(struct mb_case *c, struct exchange *x);

/* Wait, and check both buffers. */
void exchange_finish(struct mb_case *c, struct exchange *x);
void exchange_close(struct mb_case *c, struct exchange *x);

#endif
