/* Checked messages and statuses. */
#include "conformance/cases/mpi/site/request/calls.h"
#include <string.h>

#define UNSET 0x5b /* odd, since a library may keep the flag for a cancel in a low bit */

unsigned draw(uint64_t *stream, unsigned below)
{
    *stream = *stream * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*stream >> 33) % below;
}

int *shuffled(struct mb_case *c, int count)
{
    int *order = mb_case_scratch(c, count * sizeof *order);
    for (int i = 0; i < count; i++) {
        int other = (int)(mb_case_random(c) % (i + 1));
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

struct content content_of(uint64_t *stream, size_t size)
{
    static const enum mb_basic types[] = {MB_BASIC_BYTE, MB_BASIC_CHAR, MB_BASIC_SHORT,
                                          MB_BASIC_INT, MB_BASIC_DOUBLE};
    enum mb_basic basic = types[draw(stream, COUNT(types))];
    size_t each = mb_basic_info(basic)->size;
    return (struct content){basic, (int64_t)((size + each - 1) / each), 1};
}

size_t content_size(struct content content)
{
    return content.items * content.elements * mb_basic_info(content.basic)->size;
}

struct data data_make(struct mb_case *c, struct content content, enum mb_layout layout, int spare)
{
    struct data data = {.content = content, .count = content.items + spare};
    if (layout == NO_LAYOUT) {
        data.count *= content.elements;
        data.type = mb_mpi_basic(content.basic);
        data.room = data.count * mb_basic_info(content.basic)->size;
        data.buf = mb_case_buffer(c, data.room);
        return data;
    }
    struct mb_typemap *map = mb_case_scratch(c, sizeof *map);
    *map = mb_typemap_stock(layout, content.basic, content.elements);
    data.items = mb_mpi_items(c, map, data.count);
    data.type = mb_mpi_type(c, map);
    data.buf = data.items.base;
    return data;
}

struct data data_bytes(struct mb_case *c, size_t size, int spare)
{
    return data_make(c, (struct content){MB_BASIC_BYTE, (int64_t)size, 1}, NO_LAYOUT, spare);
}

void data_free_type(struct mb_case *c, struct data *data)
{
    if (data->items.type != NULL)
        mb_mpi_type_free(c, &data->type);
}

static void *flat_message(struct mb_case *c, const struct data *data, uint64_t number)
{
    size_t size = content_size(data->content);
    void *flat = mb_case_scratch(c, size);
    mb_buffer_fill(flat, mb_case_payload(c, number, size));
    return flat;
}

void data_fill(struct mb_case *c, struct data *data, uint64_t number)
{
    if (data->items.type == NULL)
        mb_buffer_fill(data->buf, mb_case_payload(c, number, content_size(data->content)));
    else
        mb_mpi_items_write(&data->items, 0, data->content.items * data->content.elements,
                           flat_message(c, data, number));
}

void data_expect(struct mb_case *c, const char *check, struct data *data, uint64_t number)
{
    if (data->items.type != NULL) {
        mb_mpi_items_due(&data->items, 0, data->content.items * data->content.elements,
                         flat_message(c, data, number));
        mb_mpi_items_expect(c, check, &data->items);
        return;
    }
    size_t size = content_size(data->content);
    size_t at = mb_buffer_check(data->buf, mb_case_payload(c, number, size), size);
    mb_case_expect(c, check, at == size, "the message's bytes", "a wrong value at byte %zu of %zu",
                   at, size);
    mb_case_expect_untouched(c, (char *)data->buf + size, data->room - size);
}

MPI_Status unset_status(void)
{
    MPI_Status status;
    memset(&status, UNSET, sizeof status);
    return status;
}

void expect_cancelled(struct mb_case *c, const MPI_Status *status, bool cancelled)
{
    int flag = !cancelled;
    CALL(MPI_Test_cancelled, status, &flag);
    mb_case_expect_equal(c, "cancelled", "MPI_Test_cancelled to give", flag != 0, cancelled);
}

/* One check for the three fields, since a library that sets none would fail three times. */
static bool expect_envelope(struct mb_case *c, const char *check, const MPI_Status *status,
                            int source, int tag, MPI_Datatype type, int64_t count)
{
    int seen = -1;
    if (!mb_case_expect_equal(c, check, "source", status->MPI_SOURCE, source) ||
        !mb_case_expect_equal(c, check, "tag", status->MPI_TAG, tag))
        return false;
    CALL(MPI_Get_count, status, type, &seen);
    return mb_case_expect_equal(c, check, "count", seen, count);
}

void expect_status(struct mb_case *c, const MPI_Status *status, int source, int tag,
                   const struct data *data)
{
    int64_t elements = data->content.items * data->content.elements;
    int seen = -1;
    if (!expect_envelope(c, "status", status, source, tag, data->type,
                         data->items.type != NULL ? data->content.items : elements))
        return;
    CALL(MPI_Get_elements, status, data->type, &seen);
    mb_case_expect_equal(c, "elements", "elements", seen, elements);
}

/* §3.7.3 gives it the error MPI_SUCCESS, but §3.2.5 lets no successful call write that field. */
void expect_empty_status(struct mb_case *c, const MPI_Status *status)
{
    if (!expect_envelope(c, "empty_status", status, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0))
        return;
    expect_cancelled(c, status, false);
    if (status->MPI_ERROR != unset_status().MPI_ERROR)
        mb_case_expect_equal(c, "empty_status", "error", status->MPI_ERROR, MPI_SUCCESS);
}

void expect_null_status(struct mb_case *c, const MPI_Status *status)
{
    expect_envelope(c, "null_status", status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
}
