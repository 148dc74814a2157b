/* Communicators, groups, attributes, grids, threads and errors. */
#include "check.h"
#include <pthread.h>

static void split_orders_by_key_and_create_follows_the_group(void)
{
    MPI_Comm half;
    MPI_Comm made;
    MPI_Group group;
    MPI_Status status;
    int place = 0;
    int members = 0;
    int result = 0;
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    MPI_Comm_rank(half, &place);
    MPI_Comm_size(half, &members);
    CHECK(place == members - 1 - rank / 2);
    MPI_Sendrecv(&rank, 1, MPI_INT, members - 1 - place, 0, &result, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 half, &status);
    CHECK(status.MPI_SOURCE == members - 1 - place && result == 2 * place + rank % 2);
    MPI_Comm_group(half, &group);
    MPI_Comm_create_group(WORLD, group, rank % 2, &made);
    MPI_Comm_compare(made, half, &result);
    CHECK(result == MPI_CONGRUENT);
    MPI_Group_free(&group);
    MPI_Comm_free(&made);
    MPI_Comm_free(&half);
    CHECK(half == MPI_COMM_NULL);
}

static void group_algebra(void)
{
    MPI_Group all;
    MPI_Group last;
    MPI_Group rest;
    MPI_Group joined;
    int result = 0;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, (int[]){size - 1}, &last);
    MPI_Group_difference(all, last, &rest);
    MPI_Group_union(last, rest, &joined);
    MPI_Group_compare(all, joined, &result);
    CHECK(result == MPI_SIMILAR);
    MPI_Group_translate_ranks(all, 1, &rank, joined, &result);
    CHECK(result == right);
    MPI_Group_free(&joined);
    MPI_Group_intersection(last, rest, &joined);
    CHECK(joined == MPI_GROUP_EMPTY);
    MPI_Group_free(&all);
    MPI_Group_free(&last);
    MPI_Group_free(&rest);
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void attributes_are_copied_and_deleted(void)
{
    MPI_Comm copy;
    int deletions = 0;
    int key = 0;
    int found = 0;
    int *value = NULL;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &found);
    CHECK(found && *value >= 32767);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, &deletions);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_get_attr(copy, key, &value, &found);
    CHECK(found && value == &deletions);
    MPI_Comm_delete_attr(WORLD, key);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&copy);
    CHECK(deletions == 2);
}

static void grid_has_ends_unless_periodic(void)
{
    MPI_Comm grid;
    int dims[3] = {0};
    int source = 0;
    int dest = 0;
    MPI_Dims_create(60, 3, dims);
    CHECK(dims[0] == 5 && dims[1] == 4 && dims[2] == 3);
    for (int periodic = 0; periodic < 2; periodic++) {
        MPI_Cart_create(WORLD, 2, (int[]){1, size}, (int[]){0, periodic}, 0, &grid);
        MPI_Cart_shift(grid, 1, 1, &source, &dest);
        CHECK(source == (periodic || rank > 0 ? left : MPI_PROC_NULL));
        CHECK(dest == (periodic || right > 0 ? right : MPI_PROC_NULL));
        MPI_Comm_free(&grid);
    }
}

static void *duplicate_and_sum(void *parent)
{
    for (int round = 0; round < 5; round++) {
        MPI_Comm copy;
        int sum = round;
        MPI_Comm_dup(*(MPI_Comm *)parent, &copy);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copy);
        CHECK(sum == round * size);
        MPI_Comm_free(&copy);
    }
    return NULL;
}

static void threads_make_communicators_at_once(void)
{
    MPI_Comm parents[2];
    pthread_t other;
    MPI_Comm_dup(WORLD, &parents[0]);
    MPI_Comm_dup(WORLD, &parents[1]);
    CHECK(pthread_create(&other, NULL, duplicate_and_sum, &parents[1]) == 0);
    duplicate_and_sum(&parents[0]);
    pthread_join(other, NULL);
    MPI_Comm_free(&parents[0]);
    MPI_Comm_free(&parents[1]);
}

static int class_of(int code)
{
    MPI_Error_class(code, &code);
    return code;
}

static void bad_arguments_give_their_classes(void)
{
    int data[2] = {0};
    MPI_Datatype loose;
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_contiguous(2, MPI_INT, &loose);
    CHECK(class_of(MPI_Send(data, -1, MPI_INT, 0, 0, WORLD)) == MPI_ERR_COUNT);
    CHECK(class_of(MPI_Send(data, 1, MPI_INT, size, 0, WORLD)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD)) == MPI_ERR_TAG);
    CHECK(class_of(MPI_Send(data, 1, loose, 0, 0, WORLD)) == MPI_ERR_TYPE);
    CHECK(class_of(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD)) == MPI_ERR_BUFFER);
    CHECK(class_of(MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL)) == MPI_ERR_COMM);
    CHECK(class_of(MPI_Bcast(data, 1, MPI_INT, size, WORLD)) == MPI_ERR_ROOT);
    CHECK(class_of(MPI_Allreduce(data, data + 1, 1, MPI_FLOAT, MPI_BAND, WORLD)) == MPI_ERR_OP);
    CHECK(class_of(MPI_Group_size(MPI_GROUP_NULL, data)) == MPI_ERR_GROUP);
    CHECK(class_of(MPI_Cartdim_get(WORLD, data)) == MPI_ERR_TOPOLOGY);
    MPI_Isend(&(long long){0}, 8, MPI_BYTE, right, 0, WORLD, &request);
    CHECK(class_of(MPI_Recv(data, 4, MPI_BYTE, left, 0, WORLD, MPI_STATUS_IGNORE)) ==
          MPI_ERR_TRUNCATE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&loose);
}

MB_UNIT_MAIN(MPI_THREAD_MULTIPLE, split_orders_by_key_and_create_follows_the_group, group_algebra,
             attributes_are_copied_and_deleted, grid_has_ends_unless_periodic,
             threads_make_communicators_at_once, bad_arguments_give_their_classes)
