/* Test buffers, as UCP's datatypes describe them. */
#ifndef MB_CONFORMANCE_CASES_UCX_DATA_H
#define MB_CONFORMANCE_CASES_UCX_DATA_H

#include "conformance/cases/ucx/pair.h"

enum mb_ucp_type {
    MB_UCP_BYTES, /* no datatype is given */
    MB_UCP_WORDS, /* ucp_dt_make_contig(8); the length is a multiple of 8 */
    MB_UCP_IOV,   /* of three entries */
    MB_UCP_GENERIC,
    MB_UCP_USUAL_TYPES,
    MB_UCP_CONTIG = MB_UCP_USUAL_TYPES, /* ucp_dt_make_contig(1) */
    MB_UCP_IOV_MANY,
    MB_UCP_IOV_EMPTIES,      /* with empty entries first, last and between */
    MB_UCP_GENERIC_ELEMENTS, /* its pack routine stops at whole elements, as an MPI library's does
                              */
    MB_UCP_TYPES,
};

extern const char *const mb_ucp_type_names[MB_UCP_TYPES];

struct mb_ucp_data {
    struct mb_ucp_pair *p;
    enum mb_ucp_type type;
    size_t len;
    struct mb_buffer_list list;

    /* The arguments of a UCP call. */
    void *buffer;
    size_t count;
    ucp_datatype_t datatype;

    /* The calls of a generic datatype's routines. */
    unsigned starts;
    unsigned finishes;
    const char *misuse;  /* the first wrong one, or NULL */
    size_t fails_unpack; /* if not 0, unpacking the byte before this offset fails */
};

static inline bool mb_ucp_type_is_contiguous(enum mb_ucp_type type)
{
    return type == MB_UCP_BYTES || type == MB_UCP_WORDS || type == MB_UCP_CONTIG;
}

static inline bool mb_ucp_type_fits(enum mb_ucp_type type, size_t len)
{
    return type != MB_UCP_WORDS || len % 8 == 0;
}

/* len poisoned bytes, which last as long as the variant. End them with mb_ucp_data_release(). */
struct mb_ucp_data *mb_ucp_data_new(struct mb_ucp_pair *p, enum mb_ucp_type type, size_t len);

/* The same, with the variant's number-th payload in them. */
struct mb_ucp_data *mb_ucp_data_filled(struct mb_ucp_pair *p, enum mb_ucp_type type, size_t len,
                                       uint64_t number);

/* Copy the first len bytes of the data to or from ordinary memory. */
void mb_ucp_data_read(const struct mb_ucp_data *data, void *host, size_t len);
void mb_ucp_data_write(struct mb_ucp_data *data, const void *host, size_t len);

/* Check that the data begins with the payload, and that nothing else was written. */
void mb_ucp_data_expect(struct mb_ucp_data *data, struct mb_payload payload);

/* Check that nothing but the first len bytes was written. */
void mb_ucp_data_expect_clean_after(struct mb_ucp_data *data, size_t len);

/* Check how a generic datatype's routines were called, and destroy it. After an operation that did
 * not succeed, a start may lack its finish. */
void mb_ucp_data_release(struct mb_ucp_data *data, bool succeeded);

#endif
