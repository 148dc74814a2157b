/* Planted faults in datatypes. */
#include "conformance/cases/mpi/site/site.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int combiner_of(MPI_Datatype type)
{
    int counts[3], combiner = MPI_UNDEFINED;
    MPI_Count larges[4];
    if (mb_mpi_has("MPI_Type_get_envelope_c"))
        PMPI_Type_get_envelope_c(type, &larges[0], &larges[1], &larges[2], &larges[3], &combiner);
    else
        PMPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
    return combiner;
}

/* Replace a type that is not committed with one that has other bounds. */
static int rebound(MPI_Datatype *type, MPI_Aint lower_by, MPI_Aint extent_by)
{
    MPI_Datatype old = *type;
    MPI_Aint lb, extent;
    PMPI_Type_get_extent(old, &lb, &extent);
    PMPI_Type_create_resized(old, lb - lower_by, extent + extent_by, type);
    return PMPI_Type_free(&old);
}

/* ---- Constructors ---- */

int MPI_Type_indexed(int count, const int lengths[], const int displs[], MPI_Datatype old,
                     MPI_Datatype *made)
{
    int code = PMPI_Type_indexed(count, lengths, displs, old, made);
    if (PLANTED(empty_block_bounds) && old == MPI_INT && count > 1 && lengths[0] == 0 &&
        displs[0] < displs[1]) {
        MPI_Aint more = (displs[1] - displs[0]) * (MPI_Aint)sizeof(int);
        return rebound(made, more, more);
    }
    return code;
}

static int compare_ints(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

int MPI_Type_create_indexed_block(int count, int length, const int displs[], MPI_Datatype old,
                                  MPI_Datatype *made)
{
    int sorted[4];
    if (PLANTED(sorted_blocks) && count == (int)COUNT(sorted)) {
        displs = memcpy(sorted, displs, sizeof sorted);
        qsort(sorted, COUNT(sorted), sizeof *sorted, compare_ints);
    }
    return PMPI_Type_create_indexed_block(count, length, displs, old, made);
}

int MPI_Type_create_hindexed_block(int count, int length, const MPI_Aint displs[], MPI_Datatype old,
                                   MPI_Datatype *made)
{
    count -= PLANTED(short_block_count) && count > 4096;
    return PMPI_Type_create_hindexed_block(count, length, displs, old, made);
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint displs[],
                           const MPI_Datatype olds[], MPI_Datatype *made)
{
    int code = PMPI_Type_create_struct(count, lengths, displs, olds, made);
    if (PLANTED(short_padding) && count == 2 && olds[0] == MPI_LONG_DOUBLE && olds[1] == MPI_CHAR)
        return rebound(made, 0, -8);
    return code;
}

int MPI_Type_create_darray(int size, int rank, int dims, const int sizes[], const int distribs[],
                           const int dargs[], const int grid[], int order, MPI_Datatype old,
                           MPI_Datatype *made)
{
    if (PLANTED(grid_order) && order == MPI_ORDER_FORTRAN && dims == 2)
        rank = rank % grid[0] * grid[1] + rank / grid[0];
    return PMPI_Type_create_darray(size, rank, dims, sizes, distribs, dargs, grid, order, old,
                                   made);
}

int MPI_Type_create_f90_real(int precision, int range, MPI_Datatype *made)
{
    if (PLANTED(range_ignored) && precision != MPI_UNDEFINED)
        range = MPI_UNDEFINED;
    return PMPI_Type_create_f90_real(precision, range, made);
}

int MPI_Type_get_value_index(MPI_Datatype value, MPI_Datatype index, MPI_Datatype *pair)
{
    if (PLANTED(long_pair_mistaken) && value == MPI_LONG)
        value = MPI_INT;
    return PMPI_Type_get_value_index(value, index, pair);
}

int MPI_Type_free(MPI_Datatype *type)
{
    MPI_Datatype copy = *type;
    bool keep = PLANTED(free_keeps_handle) && combiner_of(copy) == MPI_COMBINER_SUBARRAY;
    return PMPI_Type_free(keep ? &copy : type);
}

/* ---- Questions ---- */

int MPI_Type_size(MPI_Datatype type, int *size)
{
    MPI_Count large;
    if (!PLANTED(size_wraps))
        return PMPI_Type_size(type, size);
    int code = PMPI_Type_size_x(type, &large);
    *size = (int)(large & INT_MAX);
    return code;
}

int MPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint *lb, MPI_Aint *extent)
{
    int code = PMPI_Type_get_true_extent(type, lb, extent);
    if (PLANTED(true_lb_clamped) && *lb < 0)
        *lb = 0;
    return code;
}

int MPI_Type_get_contents(MPI_Datatype type, int most_integers, int most_addresses, int most_types,
                          int integers[], MPI_Aint addresses[], MPI_Datatype types[])
{
    int code = PMPI_Type_get_contents(type, most_integers, most_addresses, most_types, integers,
                                      addresses, types);
    if (PLANTED(default_darg_lost) && combiner_of(type) == MPI_COMBINER_DARRAY &&
        integers[3 + 2 * integers[2]] == MPI_DISTRIBUTE_DFLT_DARG)
        integers[3 + 2 * integers[2]] = 1;
    return code;
}

int MPI_Get_address(const void *place, MPI_Aint *address)
{
    int code = PMPI_Get_address(place, address);
    *address &= PLANTED(address_rounded) ? ~(MPI_Aint)1 : ~(MPI_Aint)0;
    return code;
}

int MPI_Get_elements(const MPI_Status *status, MPI_Datatype type, int *elements)
{
    int code = PMPI_Get_elements(status, type, elements), items;
    if (PLANTED(whole_items_only) && combiner_of(type) == MPI_COMBINER_HVECTOR) {
        PMPI_Get_count(status, type, &items);
        *elements = items == MPI_UNDEFINED ? 0 : *elements;
    }
    return code;
}

int MPI_Status_set_elements_x(MPI_Status *status, MPI_Datatype type, MPI_Count elements)
{
    return PMPI_Status_set_elements_x(status, type,
                                      PLANTED(set_elements_narrow) ? elements & INT_MAX : elements);
}

/* ---- Data ---- */

int MPI_Isend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    enum { FRAGMENT = 32768 };
    if (PLANTED(narrow_wchar) && type == MPI_WCHAR)
        type = MPI_UINT16_T;
    if (PLANTED(resumes_late) && type == MPI_SHORT_INT && count > FRAGMENT / 6) {
        /* No more than two such sends are under way, and their tags differ. */
        static char *copies[2];
        char **copy = &copies[tag % 2];
        int room, used = 0;
        PMPI_Pack_size(count, type, comm, &room);
        free(*copy);
        *copy = malloc((size_t)room);
        PMPI_Pack(buf, count, type, *copy, room, &used, comm);
        (*copy)[FRAGMENT] ^= 1;
        return PMPI_Isend(*copy, used, MPI_PACKED, dest, tag, comm, request);
    }
    return PMPI_Isend(buf, count, type, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    int rank, size;
    MPI_Aint lb, extent;
    if (PLANTED(self_copies_holes) && count == 1 && combiner_of(type) == MPI_COMBINER_VECTOR) {
        PMPI_Comm_rank(comm, &rank);
        PMPI_Type_size(type, &size);
        PMPI_Type_get_true_extent(type, &lb, &extent);
        if (source == rank && size != 0)
            return PMPI_Irecv((char *)buf + lb, size, MPI_BYTE, source, tag, comm, request);
    }
    return PMPI_Irecv(buf, count, type, source, tag, comm, request);
}

int MPI_Unpack(const void *in, int room, int *position, void *out, int count, MPI_Datatype type,
               MPI_Comm comm)
{
    int before = *position, code = PMPI_Unpack(in, room, position, out, count, type, comm);
    if (PLANTED(unpack_stands_still) && count > 1 && combiner_of(type) == MPI_COMBINER_STRUCT)
        *position = before + (*position - before) / count;
    return code;
}

int MPI_Pack_external(const char *name, const void *in, int count, MPI_Datatype type, void *out,
                      MPI_Aint room, MPI_Aint *position)
{
    char *at = (char *)out + *position, real[8];
    int code = PMPI_Pack_external(name, in, count, type, out, room, position);
    for (; PLANTED(complex_swapped_whole) && type == MPI_C_DOUBLE_COMPLEX && count > 0; count--) {
        memcpy(real, at, 8);
        memcpy(at, at + 8, 8);
        memcpy(at + 8, real, 8);
        at += 16;
    }
    return code;
}

/* ---- Names and attributes ---- */

int MPI_Type_set_name(MPI_Datatype type, const char *name)
{
    char cut[32];
    snprintf(cut, sizeof cut, "%s", name);
    return PMPI_Type_set_name(type, PLANTED(name_cut) ? cut : name);
}

int MPI_Type_create_keyval(MPI_Type_copy_attr_function *copy, MPI_Type_delete_attr_function *delete,
                           int *key, void *extra)
{
    if (PLANTED(copy_ignored) && extra != NULL)
        copy = MPI_TYPE_DUP_FN;
    return PMPI_Type_create_keyval(copy, delete, key, extra);
}
