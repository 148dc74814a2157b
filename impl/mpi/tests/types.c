/* Derived datatypes: their bounds, and the bytes that they move. */
#include "check.h"
#include <stddef.h>

static void check_bounds(MPI_Datatype type, int bytes, MPI_Aint lb, MPI_Aint extent)
{
    int got = 0;
    MPI_Aint bounds[2];
    MPI_Type_size(type, &got);
    MPI_Type_get_extent(type, &bounds[0], &bounds[1]);
    CHECK(got == bytes && bounds[0] == lb && bounds[1] == extent);
}

/* Short runs and long ones take different paths in most libraries. */
static void vectors_fill_their_blocks_and_spare_the_gaps(void)
{
    for (int length = 1; length <= 4096; length *= 64) {
        MPI_Datatype sparse;
        MPI_Datatype dense;
        int *out = series(40 * 3 * length, 0);
        int *in = calloc((size_t)length * 40 * 2, sizeof *in);
        MPI_Type_vector(40, length, 3 * length, MPI_INT, &sparse);
        MPI_Type_vector_c(40, length, 2 * length, MPI_INT, &dense);
        MPI_Type_commit(&sparse);
        MPI_Type_commit(&dense);
        check_bounds(sparse, 160 * length, 0, 4 * 118 * length);
        MPI_Sendrecv(out, 1, sparse, right, 0, in, 1, dense, left, 0, WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < 40 * 2 * length; i++)
            CHECK(in[i] == (i / length % 2 ? 0 : i / length / 2 * 3 * length + i % length));
        MPI_Type_free(&sparse);
        MPI_Type_free(&dense);
        free(out);
        free(in);
    }
}

static void struct_is_padded_and_counts_a_partial_element(void)
{
    struct record {
        double weight;
        char mark;
    } out[3] = {{1.5, 'a'}, {2.5, 'b'}, {3.5, 'c'}}, in[3] = {{0, 0}};
    MPI_Datatype type;
    MPI_Status status;
    int count = 0;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct record, mark)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
    MPI_Type_commit(&type);
    check_bounds(type, 9, 0, sizeof(struct record));
    char packed[64];
    int position = 0;
    MPI_Pack(out, 2, type, packed, sizeof packed, &position, WORLD);
    MPI_Pack(&out[2].weight, 1, MPI_DOUBLE, packed, sizeof packed, &position, WORLD);
    MPI_Sendrecv(packed, position, MPI_PACKED, right, 0, in, 3, type, left, 0, WORLD, &status);
    CHECK(in[1].weight == 2.5 && in[1].mark == 'b' && in[2].weight == 3.5 && in[2].mark == 0);
    MPI_Get_count(&status, type, &count);
    CHECK(count == MPI_UNDEFINED);
    MPI_Get_elements(&status, type, &count);
    CHECK(count == 5);
    MPI_Type_free(&type);
}

static void check_picks(MPI_Datatype type, int count, const int *picks, int pick_count)
{
    int *grid = series(24, 0);
    int in[24];
    MPI_Type_commit(&type);
    MPI_Sendrecv(grid, count, type, 0, 0, in, pick_count, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    CHECK(memcmp(in, picks, (size_t)pick_count * sizeof *picks) == 0);
    MPI_Type_free(&type);
    free(grid);
}

static void constructors_pick_the_right_elements(void)
{
    MPI_Datatype column;
    MPI_Datatype type;
    MPI_Type_indexed(3, (int[]){2, 0, 1}, (int[]){5, 9, 1}, MPI_INT, &type);
    check_bounds(type, 12, 4, 24);
    check_picks(type, 2, (int[]){5, 6, 1, 11, 12, 7}, 6);
    MPI_Type_vector(3, 1, 4, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, sizeof(int), &type);
    MPI_Type_free(&column);
    check_picks(type, 2, (int[]){0, 4, 8, 1, 5, 9}, 6);
    MPI_Type_create_subarray(2, (int[]){4, 6}, (int[]){2, 2}, (int[]){1, 3}, MPI_ORDER_C, MPI_INT,
                             &type);
    check_bounds(type, 16, 0, 96);
    check_picks(type, 1, (int[]){9, 10, 15, 16}, 4);
}

static void contents_give_back_the_arguments(void)
{
    MPI_Datatype type;
    MPI_Datatype old;
    MPI_Aint stride = 0;
    int lengths[3];
    int ints[2];
    int combiner = 0;
    MPI_Type_create_hvector(3, 2, -40, MPI_SHORT, &type);
    check_bounds(type, 12, -80, 84);
    MPI_Type_get_envelope(type, &lengths[0], &lengths[1], &lengths[2], &combiner);
    CHECK(combiner == MPI_COMBINER_HVECTOR && lengths[0] == 2 && lengths[1] == 1);
    MPI_Type_get_contents(type, 2, 1, 1, ints, &stride, &old);
    CHECK(ints[0] == 3 && ints[1] == 2 && stride == -40 && old == MPI_SHORT);
    MPI_Type_free(&type);
}

MB_UNIT_MAIN(MPI_THREAD_SINGLE, vectors_fill_their_blocks_and_spare_the_gaps,
             struct_is_padded_and_counts_a_partial_element, constructors_pick_the_right_elements,
             contents_give_back_the_arguments)
