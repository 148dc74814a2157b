#include "conformance/cases/ucx/data.h"
#include "impl/util/random.h"

#define GAP 16
#define MANY_PIECES 70 /* more than any transport takes in one operation */
#define ELEMENT 24

const char *const mb_ucp_type_names[] = {"bytes",  "words",    "iov",         "generic",
                                         "contig", "iov_many", "iov_empties", "generic_elements"};

static bool is_generic(const struct mb_ucp_data *data)
{
    return data->type == MB_UCP_GENERIC || data->type == MB_UCP_GENERIC_ELEMENTS;
}

/* One of from and to is NULL. */
static void copy(const struct mb_ucp_data *data, size_t offset, size_t len, const char *from,
                 char *to)
{
    for (size_t i = 0, done = 0; i < data->list.count && done < len; i++) {
        const struct iovec *piece = &data->list.iov[i];
        size_t passed = mb_min(offset, piece->iov_len);
        size_t run = mb_min(piece->iov_len - passed, len - done);
        if (from != NULL)
            mb_buffer_write((char *)piece->iov_base + passed, from + done, run);
        else
            mb_buffer_read((char *)piece->iov_base + passed, to + done, run);
        offset -= passed;
        done += run;
    }
}

void mb_ucp_data_read(const struct mb_ucp_data *data, void *host, size_t len)
{
    copy(data, 0, len, NULL, host);
}

void mb_ucp_data_write(struct mb_ucp_data *data, const void *host, size_t len)
{
    copy(data, 0, len, host, NULL);
}

static bool lawful(struct mb_ucp_data *data, bool holds, const char *misuse)
{
    if (!holds && data->misuse == NULL)
        data->misuse = misuse;
    return holds;
}

static void *start_pack(void *context, const void *buffer, size_t count)
{
    struct mb_ucp_data *data = context;
    lawful(data, buffer == data->buffer && count == data->count,
           "a start with another buffer or count");
    data->starts++;
    return data;
}

static void *start_unpack(void *context, void *buffer, size_t count)
{
    return start_pack(context, buffer, count);
}

static bool is_started(struct mb_ucp_data *data)
{
    return lawful(data, data->starts > data->finishes, "a call after the finish");
}

static size_t packed_size(void *state)
{
    struct mb_ucp_data *data = state;
    is_started(data);
    return data->len;
}

static size_t pack(void *state, size_t offset, void *dest, size_t max_length)
{
    struct mb_ucp_data *data = state;
    is_started(data);
    if (!lawful(data, offset <= data->len, "a pack beyond the end"))
        return 0;
    size_t len = mb_min(max_length, data->len - offset);
    if (data->type == MB_UCP_GENERIC_ELEMENTS && offset + len < data->len && len > ELEMENT)
        len -= len % ELEMENT;
    copy(data, offset, len, NULL, dest);
    return len;
}

static ucs_status_t unpack(void *state, size_t offset, const void *src, size_t length)
{
    struct mb_ucp_data *data = state;
    is_started(data);
    lawful(data, offset <= data->len && length <= data->len - offset, "an unpack beyond the end");
    if (offset < data->fails_unpack && data->fails_unpack <= offset + length)
        return UCS_ERR_IO_ERROR;
    copy(data, offset, length, src, NULL);
    return UCS_OK;
}

static void finish(void *state)
{
    struct mb_ucp_data *data = state;
    is_started(data);
    data->finishes++;
}

/* Cut the bytes into pieces of seeded lengths, none of them empty unless there are no bytes. */
static void lay_out(struct mb_ucp_data *data, size_t pieces)
{
    struct mb_case *c = data->p->c;
    uint64_t random = mb_case_payload(c, data->len, 0).seed + (uint64_t)mb_case_rank(c);
    pieces = mb_max(mb_min(pieces, data->len), 1);
    size_t skew = data->type == MB_UCP_WORDS ? 0 : mb_random_below(&random, 8);
    char *at = (char *)mb_case_buffer(c, skew + data->len + (pieces + 1) * GAP) + skew + GAP;
    data->list =
        (struct mb_buffer_list){mb_case_scratch(c, pieces * sizeof(struct iovec)), pieces, GAP};
    for (size_t i = 0, left = data->len; i < pieces; i++) {
        size_t later = pieces - 1 - i;
        size_t len = later == 0 ? left : 1 + mb_random_below(&random, (left - later) / later + 1);
        len = mb_min(len, left - later);
        data->list.iov[i] = (struct iovec){at, len};
        at += len + GAP;
        left -= len;
    }
}

static void describe_as_iov(struct mb_ucp_data *data)
{
    size_t empties = data->type == MB_UCP_IOV_EMPTIES;
    data->count = data->list.count * (1 + empties) + empties;
    ucp_dt_iov_t *iov = mb_case_scratch(data->p->c, data->count * sizeof *iov);
    for (size_t i = 0; i < data->list.count; i++)
        iov[i * (1 + empties) + empties] =
            (ucp_dt_iov_t){data->list.iov[i].iov_base, data->list.iov[i].iov_len};
    data->buffer = iov;
    data->datatype = ucp_dt_make_iov();
}

struct mb_ucp_data *mb_ucp_data_new(struct mb_ucp_pair *p, enum mb_ucp_type type, size_t len)
{
    static const ucp_generic_dt_ops_t routines = {start_pack, start_unpack, packed_size,
                                                  pack,       unpack,       finish};
    struct mb_ucp_data *data = mb_case_scratch(p->c, sizeof *data);
    *data = (struct mb_ucp_data){.p = p, .type = type, .len = len};
    lay_out(data, mb_ucp_type_is_contiguous(type) ? 1 : type == MB_UCP_IOV_MANY ? MANY_PIECES : 3);
    data->buffer = data->list.iov[0].iov_base;
    if (mb_ucp_type_is_contiguous(type)) {
        size_t element = type == MB_UCP_WORDS ? 8 : 1;
        data->count = len / element;
        data->datatype = ucp_dt_make_contig(element);
    } else if (is_generic(data)) {
        data->count = 1;
        mb_ucp_must(p, "ucp_dt_create_generic",
                    mb_ucp.dt_create_generic(&routines, data, &data->datatype));
    } else {
        describe_as_iov(data);
    }
    return data;
}

struct mb_ucp_data *mb_ucp_data_filled(struct mb_ucp_pair *p, enum mb_ucp_type type, size_t len,
                                       uint64_t number)
{
    struct mb_ucp_data *data = mb_ucp_data_new(p, type, len);
    mb_buffer_list_fill(data->list, mb_case_payload(p->c, number, len));
    return data;
}

void mb_ucp_data_expect_clean_after(struct mb_ucp_data *data, size_t len)
{
    mb_case_expect(data->p->c, MB_CHECK_OVERRUN, mb_buffer_list_clean_after(data->list, len),
                   "untouched memory", "a write outside the first %zu bytes of the data", len);
}

void mb_ucp_data_expect(struct mb_ucp_data *data, struct mb_payload payload)
{
    size_t at = mb_buffer_list_check(data->list, payload, payload.len);
    mb_case_expect(data->p->c, "data", at == payload.len, "the bytes that were sent",
                   "a wrong value at byte %zu of %zu", at, payload.len);
    mb_ucp_data_expect_clean_after(data, payload.len);
}

void mb_ucp_data_release(struct mb_ucp_data *data, bool succeeded)
{
    struct mb_case *c = data->p->c;
    if (!is_generic(data))
        return;
    mb_case_expect(c, "generic_call", data->misuse == NULL,
                   "the datatype's routines to be called within its data, from start to finish",
                   "%s", data->misuse != NULL ? data->misuse : "");
    mb_case_expect(c, "generic_finish", !succeeded || data->starts == data->finishes,
                   "a finish for each start of the generic datatype", "%u for %u", data->finishes,
                   data->starts);
    mb_ucp.dt_destroy(data->datatype);
}
