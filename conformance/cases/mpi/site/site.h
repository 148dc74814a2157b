/* What the body of a case that calls MPI is written with. MPI has been started, and errors return.
 * The macros use the body's c, and like all of mb_case they are for its main thread only. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_SITE_H
#define MB_CONFORMANCE_CASES_MPI_SITE_SITE_H

#include "conformance/cases/mpi/site/library.h"
#include "conformance/rank/case.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The body of the case that MB_MPI_CASE() declares with this id. */
#define MB_MPI_BODY(id)                                                                            \
    void mb_mpi_body_##id(struct mb_case *c);                                                      \
    void mb_mpi_body_##id(struct mb_case *c)

/* ---- Variants ---- */

/* As mb_case_variant(), for the variant "call=CALL" and then the format's terms. call is the
 * function under test. It is false too if the library lacks that function: see mb_mpi_needs(). */
bool mb_mpi_variant(struct mb_case *c, const char *call, const char *format, ...)
    MB_CASE_PRINTF(3, 4);

/* Whether the library has a function. If not, the variant is a skip, or a failure where the
 * library's version promises it, and every rank must leave it. */
bool mb_mpi_needs(struct mb_case *c, const char *function);

/* The same question, with no effect. */
bool mb_mpi_has(const char *function);

/* The version of the standard that the library claims, times ten. */
int mb_mpi_version(void);

/* A duplicate of MPI_COMM_WORLD, which is a new one after a variant that failed. */
MPI_Comm mb_mpi_world(void);

/* The same for the first so many ranks, and MPI_COMM_NULL on the rest. Every rank calls it. */
MPI_Comm mb_mpi_first(struct mb_case *c, int ranks);

/* Sizes in bytes, rising, from 0 to most: tiny, either side of each protocol threshold, seeded, and
 * large. Returns how many. Call it before the first variant. */
#define MB_MPI_SIZES 32
size_t mb_mpi_sizes(struct mb_case *c, size_t most, size_t sizes[MB_MPI_SIZES]);

/* ---- Calls ---- */

/* Call a function that must succeed: CALL(MPI_Win_fence, 0, win). An error ends the variant, with
 * the check "FUNCTION.error", and a hang has the check "FUNCTION". */
#define CALL(function, ...) mb_mpi_check(c, #function, TRY(function, __VA_ARGS__))

/* The same, but give the function's code and do not judge it. */
#define TRY(function, ...)                                                                         \
    (mb_mpi_enter(c, #function, (void (*)(void))function), function(__VA_ARGS__))

/* As CALL(), for a loop that polls. It is no step, so a loop that never ends is a hang:
 *   struct mb_spin spin = {.check = "MPI_Iprobe", .what = "a message"};
 *   for (flag = 0; POLL(MPI_Iprobe, ..., &flag, &status), !flag;) mb_case_spin(c, &spin); */
#define POLL(function, ...) mb_mpi_check(c, #function, function(__VA_ARGS__))

void mb_mpi_enter(struct mb_case *c, const char *function, void (*address)(void));
void mb_mpi_check(struct mb_case *c, const char *function, int code);

/* Wait for requests by polling MPI_Test, and give way to other ranks meanwhile. Some libraries spin
 * in a blocking call, which costs a time slice for each step when ranks outnumber cores. */
void mb_mpi_wait(struct mb_case *c, MPI_Request *request, MPI_Status *status);
void mb_mpi_wait_all(struct mb_case *c, int count, MPI_Request *requests);

/* ---- Planted faults ---- */

/* For a wrapper in FOLDER/faults/, which defines MPI_Name and calls PMPI_Name: whether the fault
 * that MB_MPI_FAULT() declares with this id is the one that was planted. */
#define PLANTED(id) mb_mpi_planted(#id)
bool mb_mpi_planted(const char *id);

#endif
