/* Reading the completion queue, and turning completions into results. */
#include "impl/transport/ofi/ofi.h"
#include <stdio.h>
#include <stdlib.h>

#define BATCH 16

/* No call can return the failure of an inject or of the queue itself, and failing some other
 * operation would blame the wrong one. The first such failure is printed instead. */
static MB_NOINLINE void warn(struct mb_ofi *ofi, const char *what, long error)
{
    if (atomic_fetch_add(&ofi->strays, 1) == 0)
        fprintf(stderr, "matchbench: rank %d: libfabric's %s: %s: %s\n", ofi->setup->rank,
                ofi->setup->argument, what, fi_strerror((int)labs(error)));
}

static MB_NOINLINE void count_access(struct mb_ofi *ofi, struct mb_ofi_request *request)
{
    mb_counter *counter = request->counter;
    mb_status result = request->error == FI_EACCES ? MB_ERR_RANGE : mb_ofi_status(request->error);
    mb_ofi_request_free(ofi, request);
    mb_counter_add(counter, result);
}

static void complete(struct mb_ofi *ofi, const struct fi_cq_tagged_entry *entry, int error)
{
    struct mb_ofi_request *request = entry->op_context;
    if (MB_UNLIKELY(request == NULL)) {
        warn(ofi, "a completion that names no operation", error);
        return;
    }
    request->entry = *entry;
    request->error = error;
    if (request->kind == MB_OFI_KIND_ACCESS) {
        count_access(ofi, request);
        return;
    }
    /* Pairs with the acquire load in mb_ofi_done(). */
    atomic_store_explicit(&request->done, true, memory_order_release);
}

static MB_NOINLINE unsigned read_error(struct mb_ofi *ofi)
{
    struct fi_cq_err_entry failed = {0};
    ssize_t got = fi_cq_readerr(ofi->port.cq, &failed, 0);
    if (got <= 0) {
        if (got != 0 && got != -FI_EAGAIN)
            warn(ofi, "fi_cq_readerr", got);
        return 0;
    }
    struct mb_ofi_request *request = failed.op_context;
    if (request != NULL) {
        request->overflow = failed.olen;
        request->provider_error = failed.prov_errno;
    }
    struct fi_cq_tagged_entry entry = {failed.op_context, failed.flags, failed.len,
                                       failed.buf,        failed.data,  failed.tag};
    /* Some providers negate the number. */
    complete(ofi, &entry, failed.err != 0 ? abs(failed.err) : FI_EOTHER);
    return 1;
}

unsigned mb_ofi_progress(void *self)
{
    struct mb_ofi *ofi = self;
    struct fi_cq_tagged_entry entries[BATCH];
    ssize_t got = fi_cq_read(ofi->port.cq, entries, BATCH);
    if (got == -FI_EAGAIN)
        return 0;
    if (got == -FI_EAVAIL)
        return read_error(ofi);
    if (MB_UNLIKELY(got < 0)) {
        warn(ofi, "fi_cq_read", got);
        return 0;
    }
    for (ssize_t i = 0; i < got; i++)
        complete(ofi, &entries[i], 0);
    return (unsigned)got;
}

static MB_NOINLINE mb_status failure(struct mb_ofi *ofi, const struct mb_ofi_request *request)
{
    static const char *const operations[] = {[MB_OFI_KIND_SEND] = "an operation",
                                             [MB_OFI_KIND_RECV] = "a receive",
                                             [MB_OFI_KIND_PEEK] = "a peek"};
    mb_status status = mb_ofi_status(request->error);
    /* The operation is over, so this is no invitation to retry. */
    if (status == MB_ERR_AGAIN)
        status = MB_ERR_TRANSPORT;
    return mb_fail(status, "libfabric's %s: %s ended with: %s (error %d, provider's error %d)",
                   ofi->setup->argument, operations[request->kind], fi_strerror(request->error),
                   request->error, request->provider_error);
}

static void describe(const struct mb_ofi *ofi, const struct mb_ofi_request *request,
                     struct mb_envelope *envelope)
{
    const struct fi_cq_tagged_entry *entry = &request->entry;
    const struct mb_ofi_layout *layout = &ofi->layout;
    envelope->tag = entry->tag & layout->tag_mask;
    envelope->source = ofi->source_in_data
                           ? (int)(uint32_t)entry->data
                           : (int)((entry->tag & layout->source_mask) >> layout->source_shift);
    envelope->length = entry->len;
    envelope->full_length = entry->len;
    if (request->error == FI_ETRUNC)
        envelope->full_length =
            request->overflow != 0 ? entry->len + request->overflow : MB_LENGTH_UNKNOWN;
}

mb_status mb_ofi_result(struct mb_ofi *ofi, const struct mb_ofi_request *request,
                        struct mb_envelope *envelope)
{
    mb_status status = MB_LIKELY(request->error == 0) ? MB_OK : failure(ofi, request);
    if (envelope == NULL)
        return status;
    if (request->kind != MB_OFI_KIND_SEND && (status == MB_OK || status == MB_ERR_TRUNCATED))
        describe(ofi, request, envelope);
    envelope->error = status;
    return status;
}

mb_status mb_ofi_inspect(void *self, mb_request *req, struct mb_envelope *envelope)
{
    const struct mb_ofi_request *request = (struct mb_ofi_request *)req;
    return mb_ofi_done(request) ? mb_ofi_result(self, request, envelope) : MB_PENDING;
}

mb_status mb_ofi_test(void *self, mb_request *req, struct mb_envelope *envelope)
{
    struct mb_ofi_request *request = (struct mb_ofi_request *)req;
    if (!mb_ofi_done(request))
        mb_ofi_progress(self);
    mb_status status = mb_ofi_inspect(self, req, envelope);
    if (status != MB_PENDING)
        mb_ofi_request_free(self, request);
    return status;
}

mb_status mb_ofi_cancel(void *self, mb_request *req)
{
    struct mb_ofi *ofi = self;
    struct mb_ofi_request *request = (struct mb_ofi_request *)req;
    if (mb_ofi_done(request))
        return MB_OK;
    ssize_t result = fi_cancel(&ofi->port.ep->fid, &request->context);
    /* An operation that the provider cannot find has gone too far to be cancelled. */
    return result >= 0 || result == -FI_ENOENT ? MB_OK : mb_ofi_called(ofi, "fi_cancel", result);
}
