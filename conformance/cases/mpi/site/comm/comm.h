/* The communicators that these cases start from, and the constructors that can copy one. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_COMM_COMM_H
#define MB_CONFORMANCE_CASES_MPI_SITE_COMM_COMM_H

#include "conformance/cases/mpi/site/members.h"

#define MOST MB_MPI_MOST_MEMBERS
#define UNSET MB_MPI_UNSET

/* A communicator, with the groups that it must have on this rank. */
struct known {
    MPI_Comm comm;
    struct mb_mpi_members local, remote;
};

enum parent {
    PARENT_WORLD,
    PARENT_SHUFFLED,
    PARENT_SELF,
    PARENT_INTER_HALVES,
    PARENT_INTER_ONE, /* one rank faces the rest */
    PARENTS,
    INTRA_PARENTS = PARENT_INTER_HALVES,
};

/* The first four copy attributes. */
enum maker { DUP, DUP_WITH_INFO, IDUP, IDUP_WITH_INFO, SPLIT, CREATE, CREATE_GROUP, MAKERS };
#define DUPS SPLIT

/* ---- parents.c ---- */

const char *comm_parent_name(enum parent parent);

/* Of so many ranks, in a seeded order. Every rank calls it, and the rest get MPI_COMM_NULL. */
struct known comm_parent(struct mb_case *c, enum parent parent, int ranks);

/* Check it, and free it unless it is predefined. */
void comm_finish(struct mb_case *c, struct known *known);
void comm_release(struct mb_case *c, struct known *known);

const char *comm_maker_name(enum maker maker);

/* A communicator with the same groups. For a non-blocking maker, request may be NULL to wait. */
void comm_make(struct mb_case *c, enum maker maker, MPI_Comm parent, MPI_Comm *made,
               MPI_Request *request);

/* Whether --quick leaves this row out. */
bool comm_thinned(const struct mb_case *c, int row);

/* ---- info.c ---- */

MPI_Info comm_info(struct mb_case *c, const char *key, const char *value);

/* The value until the variant ends, or NULL if there is none. */
const char *comm_info_value(struct mb_case *c, MPI_Info info, const char *key);

/* Check a string and its length, as a call has returned them. If due is NULL, any text will do. */
bool comm_expect_text(struct mb_case *c, const char *check, const char *text, size_t room, int len,
                      const char *due);

#endif
