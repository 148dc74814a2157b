#include "impl/endpoint/check.h"
#include "impl/util/cursor.h"
#include <inttypes.h>

mb_status mb_refuse_null(void)
{
    return mb_fail(MB_ERR_ARG, "a pointer that the call needs is NULL");
}

mb_status mb_refuse_buffer(const mb_ep *ep, const void *buf, size_t len)
{
    if (len > ep->attr.max_message)
        return mb_fail(MB_ERR_ARG, "%zu bytes is above this target's limit of %zu", len,
                       ep->attr.max_message);
    if (buf == NULL && len > 0)
        return mb_fail(MB_ERR_ARG, "a buffer of %zu bytes is NULL", len);
    return mb_refuse_null();
}

mb_status mb_refuse_receive(const mb_ep *ep, struct mb_key from, const void *buf, size_t len)
{
    if (from.context > ep->attr.max_context)
        return mb_fail(MB_ERR_ARG, "context %" PRIu32 " is above this target's limit of %" PRIu32,
                       from.context, ep->attr.max_context);
    if (from.tag != MB_ANY_TAG && from.tag > ep->attr.max_tag)
        return mb_fail(MB_ERR_ARG, "tag %" PRIu64 " is above this target's limit of %" PRIu64,
                       from.tag, ep->attr.max_tag);
    if (from.rank < MB_ANY_SOURCE || from.rank >= ep->setup.ranks)
        return mb_fail(MB_ERR_ARG, "there is no rank %d in a job of %d", from.rank,
                       ep->setup.ranks);
    if (!mb_receive_fits(ep, from))
        return mb_fail(MB_ERR_UNSUPPORTED, "this target does not offer that wildcard");
    return mb_refuse_buffer(ep, buf, len);
}

mb_status mb_refuse_send(const mb_ep *ep, struct mb_key to, const void *buf, size_t len)
{
    if (to.rank == MB_ANY_SOURCE || to.tag == MB_ANY_TAG)
        return mb_fail(MB_ERR_ARG, "a send cannot leave its rank or its tag open");
    if (to.rank == ep->setup.rank && !(ep->attr.capabilities & MB_CAP_SELF))
        return mb_fail(MB_ERR_UNSUPPORTED, "this target does not offer sends to oneself");
    return mb_refuse_receive(ep, to, buf, len);
}

mb_status mb_check_list(const mb_ep *ep, const struct iovec *iov, size_t count)
{
    size_t total = 0;
    if (!(ep->attr.capabilities & MB_CAP_IOVEC))
        return mb_fail(MB_ERR_UNSUPPORTED, "this target does not offer iovecs");
    if (count > ep->attr.max_iov)
        return mb_fail(MB_ERR_ARG, "%zu iovec entries is above this target's limit of %zu", count,
                       ep->attr.max_iov);
    if ((iov == NULL && count > 0) || !mb_iov_total(iov, count, &total))
        return mb_fail(MB_ERR_ARG, "an iovec list has a NULL address or an impossible length");
    return total <= ep->attr.max_message ? MB_OK : mb_refuse_buffer(ep, iov, total);
}

mb_status mb_check_vector(const mb_ep *ep, const struct mb_vector *vector)
{
    size_t total = 0;
    ptrdiff_t span = 0;
    if (vector == NULL)
        return mb_refuse_null();
    if (__builtin_mul_overflow(vector->block, vector->count, &total) ||
        __builtin_mul_overflow(vector->stride, vector->count, &span))
        return mb_fail(MB_ERR_ARG, "a vector has an impossible length");
    return mb_buffer_fits(ep, vector->base, total) ? MB_OK
                                                   : mb_refuse_buffer(ep, vector->base, total);
}
