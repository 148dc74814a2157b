/* Collectives: listed blocks, datatypes with gaps, in place, and operators. */
#include "check.h"

enum { MOST = 16 };

static void reductions_match_their_formulas(void)
{
    int value = rank + 1;
    int result = 0;
    int *sums = series(size, rank);
    MPI_Request request;
    MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(result == size * (size + 1) / 2);
    MPI_Scan(&value, &result, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(result == value * (value + 1) / 2);
    MPI_Exscan(&value, &result, 1, MPI_INT, MPI_MAX, WORLD);
    CHECK(rank == 0 || result == rank);
    MPI_Reduce_scatter_block(MPI_IN_PLACE, sums, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sums[0] == size * (size - 1) / 2 + size * rank);
    free(sums);
    struct {
        double value;
        int index;
    } pairs[2] = {{rank % 2, rank}, {-rank, rank}};
    MPI_Allreduce(MPI_IN_PLACE, pairs, 2, MPI_DOUBLE_INT, MPI_MINLOC, WORLD);
    CHECK(pairs[0].value == 0 && pairs[0].index == 0 && pairs[1].index == size - 1);
}

/* Each element is (digits, gap, 10 to the number of digits); joining them does not commute. */
static void join_digits(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    const long *first = in;
    long *second = inout;
    for (int i = 0; i < 3 * *count; i += 3) {
        second[i] += first[i] * second[i + 2];
        second[i + 2] *= first[i + 2];
    }
}

static void user_operator_keeps_rank_order_and_gaps(void)
{
    MPI_Datatype type;
    MPI_Op op;
    long mine[6] = {rank % 10, -1, 10, 1, -1, 10};
    long all[6] = {0, 77, 0, 0, 77, 0};
    long digits = 0;
    MPI_Type_vector(2, 1, 2, MPI_LONG, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(join_digits, 0, &op);
    MPI_Reduce(mine, all, 2, type, op, size - 1, WORLD);
    MPI_Bcast(all, 2, type, size - 1, WORLD);
    for (int i = 0; i < size; i++)
        digits = digits * 10 + i % 10;
    CHECK(all[0] == digits && all[1] == 77 && all[4] == 77 && all[3] == all[5] / 9);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
}

/* Rank i has i + 1 numbers, and the blocks lie in reverse order. */
static void listed_blocks_land_where_they_are_told(void)
{
    int counts[MOST];
    int displs[MOST];
    int all[MOST * MOST] = {0};
    int *mine = series(rank + 1, 100 * rank);
    CHECK(size <= MOST);
    for (int i = 0; i < size; i++) {
        counts[i] = i + 1;
        displs[i] = (size - 1 - i) * MOST;
    }
    MPI_Gatherv(mine, rank + 1, MPI_INT, all, counts, displs, MPI_INT, 1, WORLD);
    memset(mine, 0, (size_t)(rank + 1) * sizeof *mine);
    MPI_Scatterv(all, counts, displs, MPI_INT, mine, rank + 1, MPI_INT, 1, WORLD);
    CHECK(is_series(mine, rank + 1, 100 * rank));
    MPI_Allgatherv(mine, rank + 1, MPI_INT, all, counts, displs, MPI_INT, WORLD);
    for (int i = 0; i < size; i++)
        CHECK(is_series(&all[displs[i]], i + 1, 100 * i));
    /* The same lists, with other contents. */
    for (int i = 0; i < size; i++)
        displs[i] = i * MOST;
    MPI_Allgatherv(mine, rank + 1, MPI_INT, all, counts, displs, MPI_INT, WORLD);
    for (int i = 0; i < size; i++)
        CHECK(is_series(&all[displs[i]], i + 1, 100 * i));
    int *input = series(MOST * MOST, 0);
    MPI_Reduce_scatter(input, mine, counts, MPI_INT, MPI_MAX, WORLD);
    CHECK(is_series(mine, rank + 1, rank * (rank + 1) / 2));
    free(input);
    free(mine);
}

static void alltoall_transposes(void)
{
    int *row = series(size, rank * size);
    int *spread = calloc(2 * (size_t)size, sizeof *spread);
    MPI_Datatype every_other;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &every_other);
    MPI_Type_commit(&every_other);
    MPI_Alltoall(row, 1, MPI_INT, spread, 1, every_other, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, row, 1, MPI_INT, WORLD);
    for (int i = 0; i < size; i++)
        CHECK(row[i] == i * size + rank && spread[2 * i] == row[i] && spread[2 * i + 1] == 0);
    MPI_Type_free(&every_other);
    free(spread);
    free(row);
}

static void persistent_collective_rereads_its_input(void)
{
    int value = 0;
    int sum = 0;
    MPI_Request request;
    MPI_Allreduce_init(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (value = 1; value <= 3; value++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(sum == value * size);
    }
    MPI_Request_free(&request);
}

MB_UNIT_MAIN(MPI_THREAD_SINGLE, reductions_match_their_formulas,
             user_operator_keeps_rank_order_and_gaps, listed_blocks_land_where_they_are_told,
             alltoall_transposes, persistent_collective_rereads_its_input)
