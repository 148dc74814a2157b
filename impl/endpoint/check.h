/* Argument checks for the public calls: one cheap test, and a slow explanation out of line. */
#ifndef MB_ENDPOINT_CHECK_H
#define MB_ENDPOINT_CHECK_H

#include "impl/endpoint/endpoint.h"
#include "impl/util/compiler.h"

static inline bool mb_buffer_fits(const mb_ep *ep, const void *buf, size_t len)
{
    return len <= ep->attr.max_message && (buf != NULL || len == 0);
}

static inline bool mb_send_fits(const mb_ep *ep, struct mb_key to)
{
    return to.context <= ep->attr.max_context && to.tag <= ep->attr.max_tag &&
           (unsigned)to.rank < (unsigned)ep->setup.ranks &&
           (MB_LIKELY(to.rank != ep->setup.rank) || (ep->attr.capabilities & MB_CAP_SELF));
}

static inline bool mb_receive_fits(const mb_ep *ep, struct mb_key from)
{
    uint64_t offered = ep->attr.capabilities;
    return from.context <= ep->attr.max_context &&
           (MB_LIKELY(from.tag <= ep->attr.max_tag) ||
            (from.tag == MB_ANY_TAG && (offered & MB_CAP_ANY_TAG))) &&
           (MB_LIKELY((unsigned)from.rank < (unsigned)ep->setup.ranks) ||
            (from.rank == MB_ANY_SOURCE && (offered & MB_CAP_ANY_SOURCE)));
}

/* Say why a call did not fit. If the key and the buffer do, a pointer was NULL. */
mb_status mb_refuse_send(const mb_ep *ep, struct mb_key to, const void *buf, size_t len);
mb_status mb_refuse_receive(const mb_ep *ep, struct mb_key from, const void *buf, size_t len);
mb_status mb_refuse_buffer(const mb_ep *ep, const void *buf, size_t len);
mb_status mb_refuse_null(void);

mb_status mb_check_list(const mb_ep *ep, const struct iovec *iov, size_t count);
mb_status mb_check_vector(const mb_ep *ep, const struct mb_vector *vector);

#endif
