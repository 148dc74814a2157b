/* Intercommunicators, graphs, neighbourhoods, and duplicates made in the background. */
#include "check.h"

static void an_intercommunicator_reduces_the_other_group_and_merges(void)
{
    MPI_Comm half, across, merged;
    int odd = rank % 2, others = (size + odd) / 2, sum = 0, got = 0;
    int *ranks = series(size, -size);
    MPI_Comm_split(WORLD, odd, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !odd, 3, &across);
    MPI_Comm_remote_size(across, &got);
    CHECK(got == others);
    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, across);
    for (int i = 0; i < others; sum += ranks[i++])
        CHECK(ranks[i] == 2 * i + !odd);
    MPI_Allreduce(&rank, &got, 1, MPI_INT, MPI_SUM, across);
    CHECK(got == sum);
    got = rank;
    MPI_Bcast(&got, 1, MPI_INT, !odd ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, across);
    CHECK(got == (odd ? rank : 1));
    MPI_Intercomm_merge(across, !odd, &merged);
    MPI_Comm_rank(merged, &got);
    CHECK(got == rank / 2 + (odd ? 0 : others));
    MPI_Comm_free(&merged);
    MPI_Comm_free(&across);
    MPI_Comm_free(&half);
    free(ranks);
}

/* In the second dimension both neighbours are the rank itself. */
static void each_block_of_a_torus_comes_from_its_own_direction(void)
{
    MPI_Comm torus;
    MPI_Request request;
    int *sent = series(4, 4 * rank);
    int got[4];
    MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 1}, 0, &torus);
    MPI_Neighbor_alltoall_init(sent, 1, MPI_INT, got, 1, MPI_INT, torus, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        memset(got, -1, sizeof got);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(got[0] == 4 * left + 1 && got[1] == 4 * right && got[2] == sent[3] &&
              got[3] == sent[2]);
    }
    MPI_Request_free(&request);
    MPI_Comm_free(&torus);
    free(sent);
}

static void an_edge_may_be_given_by_a_rank_at_neither_end(void)
{
    MPI_Comm ring, copy;
    int from = 0, to = 0, in_weight = 0, out_weight = 0;
    MPI_Dist_graph_create(WORLD, 1, &right, (int[]){1}, (int[]){(right + 1) % size}, &right,
                          MPI_INFO_NULL, 0, &ring);
    MPI_Comm_dup(ring, &copy);
    MPI_Dist_graph_neighbors(copy, 1, &from, &in_weight, 1, &to, &out_weight);
    CHECK(from == left && in_weight == left && to == right && out_weight == rank);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, &to, 1, MPI_INT, copy);
    CHECK(to == left);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&ring);
}

/* The ranks have made different numbers of communicators, and start on two in opposite orders. */
static void duplicates_made_at_once_are_distinct(void)
{
    enum { COPIES = 8 };
    MPI_Comm parents[2], copies[COPIES];
    MPI_Request requests[COPIES];
    MPI_Comm_dup(WORLD, &parents[0]);
    MPI_Comm_dup(WORLD, &parents[1]);
    for (int i = 0; i < rank; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &copies[0]);
        MPI_Comm_free(&copies[0]);
    }
    for (int i = 0; i < COPIES; i++)
        MPI_Comm_idup(parents[(i ^ rank) % 2], &copies[i ^ rank % 2], &requests[i]);
    MPI_Barrier(parents[0]);
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    int *numbers = series(COPIES, 0);
    for (int i = 0; i < COPIES; i++)
        MPI_Isend(&numbers[i], 1, MPI_INT, right, 0, copies[i], &requests[i]);
    for (int i = COPIES - 1, got = -1; i >= 0; i--) {
        MPI_Recv(&got, 1, MPI_INT, left, 0, copies[i], MPI_STATUS_IGNORE);
        CHECK(got == i);
        MPI_Comm_free(&copies[i]);
    }
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&parents[0]);
    MPI_Comm_free(&parents[1]);
    free(numbers);
}

MB_UNIT_MAIN(MPI_THREAD_SINGLE, an_intercommunicator_reduces_the_other_group_and_merges,
             each_block_of_a_torus_comes_from_its_own_direction,
             an_edge_may_be_given_by_a_rank_at_neither_end, duplicates_made_at_once_are_distinct)
