/* The datatypes for Fortran's kinds of number, which count as predefined. */
#include "impl/mpi/datatypes/type.h"
#include <float.h>
#include <stdlib.h>

static const struct kind {
    int combiner;
    int precision;
    int range;
    MPI_Datatype like;
} kinds[] = {
    {MPI_COMBINER_F90_INTEGER, 0, 2, MPI_INTEGER1},
    {MPI_COMBINER_F90_INTEGER, 0, 4, MPI_INTEGER2},
    {MPI_COMBINER_F90_INTEGER, 0, 9, MPI_INTEGER4},
    {MPI_COMBINER_F90_INTEGER, 0, 18, MPI_INTEGER8},
    {MPI_COMBINER_F90_INTEGER, 0, 38, MPI_INTEGER16},
    {MPI_COMBINER_F90_REAL, FLT_DIG, -FLT_MIN_10_EXP, MPI_REAL4},
    {MPI_COMBINER_F90_REAL, DBL_DIG, -DBL_MIN_10_EXP, MPI_REAL8},
    {MPI_COMBINER_F90_REAL, LDBL_DIG, -LDBL_MIN_10_EXP, MPI_LONG_DOUBLE},
    {MPI_COMBINER_F90_REAL, 33, 4931, MPI_REAL16},
    {MPI_COMBINER_F90_COMPLEX, FLT_DIG, -FLT_MIN_10_EXP, MPI_COMPLEX8},
    {MPI_COMBINER_F90_COMPLEX, DBL_DIG, -DBL_MIN_10_EXP, MPI_COMPLEX16},
    {MPI_COMBINER_F90_COMPLEX, LDBL_DIG, -LDBL_MIN_10_EXP, MPI_C_LONG_DOUBLE_COMPLEX},
    {MPI_COMBINER_F90_COMPLEX, 33, 4931, MPI_COMPLEX32},
};

/* Those made so far, as the same arguments give the same datatype. */
static struct kind *made;
static size_t made_count;

static int make(struct kind asked, MPI_Datatype *out)
{
    const struct kind *kind = kinds;
    while (kind < kinds + MB_COUNT(kinds) &&
           (kind->combiner != asked.combiner || kind->precision < asked.precision ||
            kind->range < asked.range))
        kind++;
    MB_TRY(MB_REQUIRE(kind < kinds + MB_COUNT(kinds) &&
                          (asked.precision != MPI_UNDEFINED || asked.range != MPI_UNDEFINED),
                      MPI_ERR_ARG, "no kind of number has that precision and range"));
    struct kind *more = realloc(made, (made_count + 1) * sizeof *more);
    MB_TRY(MB_ALLOCATED(more));
    made = more;
    struct mb_mpi_builder builder = mb_mpi_build(asked.combiner, false, 1, 0);
    struct mb_mpi_type *like = mb_mpi_type_lookup(kind->like);
    if (asked.combiner != MPI_COMBINER_F90_INTEGER)
        mb_mpi_build_note(&builder, MB_MPI_AN_INT, asked.precision);
    mb_mpi_build_note(&builder, MB_MPI_AN_INT, asked.range);
    mb_mpi_build_part(&builder, (struct mb_mpi_part){0, 1, 0, 1, like});
    MB_TRY(mb_mpi_build_end(&builder, out));
    mb_mpi_type_liken(builder.type, like);
    builder.type->predefined = true;
    asked.like = *out;
    made[made_count++] = asked;
    return MPI_SUCCESS;
}

static int find(int combiner, int precision, int range, MPI_Datatype *out)
{
    MB_TRY(MB_RUNNING());
    MB_TRY(MB_GIVEN(out));
    mb_mpi_lock();
    size_t i = 0;
    while (i < made_count && (made[i].combiner != combiner || made[i].precision != precision ||
                              made[i].range != range))
        i++;
    int result = MPI_SUCCESS;
    if (i < made_count)
        *out = made[i].like;
    else
        result = make((struct kind){combiner, precision, range, NULL}, out);
    mb_mpi_unlock();
    return result;
}

MB_MPI_CALL(Type_create_f90_integer, int range, MPI_Datatype *type)
{
    return MB_RAISE(NULL, find(MPI_COMBINER_F90_INTEGER, MPI_UNDEFINED, range, type));
}

MB_MPI_CALL(Type_create_f90_real, int precision, int range, MPI_Datatype *type)
{
    return MB_RAISE(NULL, find(MPI_COMBINER_F90_REAL, precision, range, type));
}

MB_MPI_CALL(Type_create_f90_complex, int precision, int range, MPI_Datatype *type)
{
    return MB_RAISE(NULL, find(MPI_COMBINER_F90_COMPLEX, precision, range, type));
}
