/* The members of groups and communicators. */
#include "conformance/cases/mpi/site/members.h"
#include <stdio.h>

#define MOST MB_MPI_MOST_MEMBERS

struct mb_mpi_members mb_mpi_members_first(int count)
{
    struct mb_mpi_members members = {count};
    for (int i = 0; i < count; i++)
        members.ranks[i] = i;
    return members;
}

struct mb_mpi_members mb_mpi_members_drawn(struct mb_case *c, struct mb_mpi_members from, int count)
{
    for (int i = 0; i < count; i++) {
        int other = i + (int)(mb_case_random(c) % (from.count - i)), rank = from.ranks[other];
        from.ranks[other] = from.ranks[i];
        from.ranks[i] = rank;
    }
    from.count = count;
    return from;
}

int mb_mpi_member_rank(const struct mb_mpi_members *members, int job_rank)
{
    for (int i = 0; i < members->count; i++)
        if (members->ranks[i] == job_rank)
            return i;
    return MPI_UNDEFINED;
}

struct mb_mpi_members mb_mpi_group_members(struct mb_case *c, MPI_Group group)
{
    struct mb_mpi_members members = {MB_MPI_UNSET}, places = mb_mpi_members_first(MOST);
    MPI_Group job;
    CALL(MPI_Group_size, group, &members.count);
    mb_case_require(c, mb_case_expect(c, "group_size", members.count >= 0 && members.count <= MOST,
                                      "a group within the job", "size %d", members.count));
    CALL(MPI_Comm_group, MPI_COMM_WORLD, &job);
    CALL(MPI_Group_translate_ranks, group, members.count, places.ranks, job, members.ranks);
    CALL(MPI_Group_free, &job);
    return members;
}

struct mb_mpi_members mb_mpi_comm_members(struct mb_case *c, MPI_Comm comm)
{
    MPI_Group group;
    if (comm == MPI_COMM_NULL)
        return *MB_MPI_NO_MEMBERS;
    CALL(MPI_Comm_group, comm, &group);
    struct mb_mpi_members members = mb_mpi_group_members(c, group);
    mb_mpi_group_free(c, &group);
    return members;
}

MPI_Group mb_mpi_group(struct mb_case *c, const struct mb_mpi_members *members)
{
    MPI_Group job, group;
    CALL(MPI_Comm_group, MPI_COMM_WORLD, &job);
    CALL(MPI_Group_incl, job, members->count, members->ranks, &group);
    CALL(MPI_Group_free, &job);
    return group;
}

void mb_mpi_group_free(struct mb_case *c, MPI_Group *group)
{
    if (*group == MPI_GROUP_EMPTY)
        return;
    CALL(MPI_Group_free, group);
    mb_case_expect(c, "freed", *group == MPI_GROUP_NULL, "MPI_GROUP_NULL", "another handle");
}

void mb_mpi_comm_free(struct mb_case *c, MPI_Comm *comm)
{
    if (*comm == MPI_COMM_NULL)
        return;
    CALL(MPI_Comm_free, comm);
    mb_case_expect(c, "freed", *comm == MPI_COMM_NULL, "MPI_COMM_NULL", "another handle");
}

static void list(char *text, size_t room, const char *what, const int *values, int count)
{
    size_t len = snprintf(text, room, "%s", what);
    for (int i = 0; i < count && len < room; i++)
        len += snprintf(text + len, room - len, values[i] == MB_MPI_UNSET ? " unset" : " %d",
                        values[i]);
}

bool mb_mpi_expect_ints(struct mb_case *c, const char *check, const char *what, const int *seen,
                        const int *due, int count)
{
    char seen_text[200] = "", due_text[200] = "";
    bool same = true;
    for (int i = 0; i < count; i++)
        same &= seen[i] == due[i];
    if (!same) {
        list(seen_text, sizeof seen_text, what, seen, count);
        list(due_text, sizeof due_text, what, due, count);
    }
    return mb_case_expect(c, check, same, due_text, "%s", seen_text);
}

bool mb_mpi_expect_int(struct mb_case *c, const char *check, const char *what, int seen, int due)
{
    return mb_mpi_expect_ints(c, check, what, &seen, &due, 1);
}

bool mb_mpi_expect_group(struct mb_case *c, MPI_Group group, const struct mb_mpi_members *due)
{
    struct mb_mpi_members seen = mb_mpi_group_members(c, group);
    int rank = MB_MPI_UNSET;
    CALL(MPI_Group_rank, group, &rank);
    return mb_mpi_expect_int(c, "group_size", "a group of", seen.count, due->count) &&
           mb_mpi_expect_ints(c, "members", "members", seen.ranks, due->ranks, due->count) &&
           mb_mpi_expect_int(c, "group_rank", "rank", rank,
                             mb_mpi_member_rank(due, mb_case_rank(c)));
}

static bool expect_sizes(struct mb_case *c, MPI_Comm comm, const struct mb_mpi_members *local,
                         const struct mb_mpi_members *remote)
{
    int size = MB_MPI_UNSET, rank = MB_MPI_UNSET, inter = remote->count == 0, remote_size = 0;
    CALL(MPI_Comm_size, comm, &size);
    CALL(MPI_Comm_rank, comm, &rank);
    CALL(MPI_Comm_test_inter, comm, &inter);
    if (inter)
        CALL(MPI_Comm_remote_size, comm, &remote_size);
    return mb_mpi_expect_int(c, "size", "size", size, local->count) &&
           mb_mpi_expect_int(c, "rank", "rank", rank, mb_mpi_member_rank(local, mb_case_rank(c))) &&
           mb_mpi_expect_int(c, "inter", "the flag", inter != 0, remote->count > 0) &&
           mb_mpi_expect_int(c, "remote_size", "remote size", remote_size, remote->count);
}

void mb_mpi_expect_traffic(struct mb_case *c, MPI_Comm comm, const struct mb_mpi_members *local,
                           const struct mb_mpi_members *remote)
{
    const struct mb_mpi_members *peers = remote->count > 0 ? remote : local;
    int me = mb_case_rank(c), n = peers->count, named[MOST], wild[MOST], gathered[MOST];
    MPI_Request requests[3 * MOST + 1], request;
    mb_case_require(c, expect_sizes(c, comm, local, remote));
    for (int i = 0; i < n; i++) {
        named[i] = wild[i] = gathered[i] = MB_MPI_UNSET;
        CALL(MPI_Irecv, &named[i], 1, MPI_INT, i, 1, comm, &requests[i]);
        CALL(MPI_Isend, &me, 1, MPI_INT, i, 1, comm, &requests[n + i]);
        CALL(MPI_Isend, &me, 1, MPI_INT, i, 2, comm, &requests[2 * n + i]);
    }
    for (int i = 0; i < n; i++) {
        MPI_Status status;
        int sender = MB_MPI_UNSET;
        CALL(MPI_Irecv, &sender, 1, MPI_INT, MPI_ANY_SOURCE, 2, comm, &request);
        mb_mpi_wait(c, &request, &status);
        if (status.MPI_SOURCE >= 0 && status.MPI_SOURCE < n)
            wild[status.MPI_SOURCE] = sender;
    }
    CALL(MPI_Iallgather, &me, 1, MPI_INT, gathered, 1, MPI_INT, comm, &requests[3 * n]);
    mb_mpi_wait_all(c, 3 * n + 1, requests);
    mb_mpi_expect_ints(c, "data.messages", "messages from", named, peers->ranks, n);
    mb_mpi_expect_ints(c, "source", "by their statuses, messages from", wild, peers->ranks, n);
    mb_mpi_expect_ints(c, "data.gathered", "blocks from", gathered, peers->ranks, n);
}

void mb_mpi_expect_comm(struct mb_case *c, MPI_Comm comm, const struct mb_mpi_members *local,
                        const struct mb_mpi_members *remote)
{
    bool member = mb_mpi_member_rank(local, mb_case_rank(c)) != MPI_UNDEFINED;
    mb_case_require(c, mb_case_expect(c, "null", (comm != MPI_COMM_NULL) == member,
                                      member ? "a communicator" : "MPI_COMM_NULL",
                                      member ? "MPI_COMM_NULL" : "a communicator"));
    if (!member)
        return;
    MPI_Group group;
    CALL(MPI_Comm_group, comm, &group);
    mb_mpi_expect_group(c, group, local);
    mb_mpi_group_free(c, &group);
    if (remote->count > 0) {
        CALL(MPI_Comm_remote_group, comm, &group);
        mb_mpi_expect_group(c, group, remote);
        mb_mpi_group_free(c, &group);
    }
    mb_mpi_expect_traffic(c, comm, local, remote);
}
