/* What the cases of datatypes share: types to try, and checks of one type or one message. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_DATATYPE_SHARED_H
#define MB_CONFORMANCE_CASES_MPI_SITE_DATATYPE_SHARED_H

#include "conformance/cases/mpi/site/typemap.h"

/* As in the rest of the tree, a row may leave out the fields that are zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define NODE(id, ...) ((struct mb_typemap_node){.kind = MB_TYPEMAP_##id, __VA_ARGS__})
#define WRAP(type, id, ...) mb_typemap_wrap(type, NODE(id, __VA_ARGS__))

/* ---- samples.c ---- */

/* One type to try, and another layout of which so many items have its signature. */
struct sample {
    struct mb_typemap type;
    struct mb_typemap other;
    int64_t others;
};

/* Make a variant for each constructor with each shape of arguments, and for each kind of drawn
 * tree, and call trial with its samples. */
typedef void trial_fn(struct mb_case *c, const struct sample *samples, int count);
void each_sample(struct mb_case *c, trial_fn *trial);

/* A struct of three types, with gaps, whose size of 19 bytes divides no fragment. */
struct mb_typemap record(void);

/* ---- bounds.c ---- */

/* Check a number that the library gave for a type. */
bool expect_number(struct mb_case *c, const struct mb_typemap *type, const char *check,
                   const char *function, int64_t seen, int64_t due);

/* What an int tells of a number. */
int as_int(int64_t number);

/* Check the size and the true bounds, and with bounds those too, in each form that the library has.
 */
void expect_shape(struct mb_case *c, const struct mb_typemap *type, MPI_Datatype handle,
                  bool bounds);

/* ---- counts.c ---- */

/* Check the counts of a status for so many elements, in each form. The type has no pairs. */
void expect_counts(struct mb_case *c, const struct mb_typemap *type, MPI_Datatype handle,
                   const MPI_Status *status, int64_t elements);

/* ---- transfer.c ---- */

/* A message to a peer and a like one from it.
 * The caller sets the fields up to peer, and a tag if it has several. */
struct transfer {
    const struct mb_typemap *from, *to;
    int64_t from_count, to_count;
    int peer, tag;

    struct mb_mpi_items sent, received;
    MPI_Datatype send_type, receive_type;
    MPI_Request send, receive;
    MPI_Status status;
};

/* Make the types and the buffers, and work out what is due. */
void transfer_open(struct mb_case *c, struct transfer *t);
void transfer_send(struct mb_case *c, struct transfer *t);
void transfer_receive(struct mb_case *c, struct transfer *t);

/* Wait for the requests, if any were started. */
void transfer_wait(struct mb_case *c, struct transfer *t);

/* Check both buffers, and free the types that are left. */
void transfer_close(struct mb_case *c, struct transfer *t);

/* All of that for several, with a check of each status. */
void transfer_all(struct mb_case *c, struct transfer *transfers, int count, bool unexpected);

/* The ways to move a sample, to itself as the peer: from it, and to it where that is lawful, as one
 * item and as several. Gives how many. */
#define MOST_WAYS 4
int ways_of(struct mb_case *c, const struct sample *sample, struct transfer *ways);

#endif
