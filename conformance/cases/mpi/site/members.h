/* Who is in a group or a communicator, as plain data, and checks of the library against that. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_MEMBERS_H
#define MB_CONFORMANCE_CASES_MPI_SITE_MEMBERS_H

#include "conformance/cases/mpi/site/site.h"

#define MB_MPI_MOST_MEMBERS 16

/* What an output holds before a call. */
#define MB_MPI_UNSET (-7777)

/* Ranks of the job, in the group's order. */
struct mb_mpi_members {
    int count;
    int ranks[MB_MPI_MOST_MEMBERS];
};

struct mb_mpi_members mb_mpi_members_first(int count);

/* So many of from, in a seeded order. */
struct mb_mpi_members mb_mpi_members_drawn(struct mb_case *c, struct mb_mpi_members from,
                                           int count);

/* The place of a rank of the job among them, or MPI_UNDEFINED. */
int mb_mpi_member_rank(const struct mb_mpi_members *members, int job_rank);

/* What the library says. */
struct mb_mpi_members mb_mpi_group_members(struct mb_case *c, MPI_Group group);
struct mb_mpi_members mb_mpi_comm_members(struct mb_case *c, MPI_Comm comm);

MPI_Group mb_mpi_group(struct mb_case *c, const struct mb_mpi_members *members);

/* Free it, unless it is MPI_GROUP_EMPTY or MPI_COMM_NULL, and check the handle. */
void mb_mpi_group_free(struct mb_case *c, MPI_Group *group);
void mb_mpi_comm_free(struct mb_case *c, MPI_Comm *comm);

/* As mb_case_expect(). what is a phrase, such as "coordinates". */
bool mb_mpi_expect_int(struct mb_case *c, const char *check, const char *what, int seen, int due);
bool mb_mpi_expect_ints(struct mb_case *c, const char *check, const char *what, const int *seen,
                        const int *due, int count);

bool mb_mpi_expect_group(struct mb_case *c, MPI_Group group, const struct mb_mpi_members *due);

/* Check that messages and a collective go between just these ranks. Every member calls it. remote
 * has no members unless comm is an intercommunicator. */
void mb_mpi_expect_traffic(struct mb_case *c, MPI_Comm comm, const struct mb_mpi_members *local,
                           const struct mb_mpi_members *remote);

/* The same, after a check of its groups. A rank that is not in local must have MPI_COMM_NULL. */
void mb_mpi_expect_comm(struct mb_case *c, MPI_Comm comm, const struct mb_mpi_members *local,
                        const struct mb_mpi_members *remote);

#define MB_MPI_NO_MEMBERS (&(const struct mb_mpi_members){0})

#endif
