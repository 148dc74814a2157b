/* Errors and names. */
#include "impl/util/compiler.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[1024];

mb_status mb_fail(mb_status status, const char *format, ...)
{
    int saved = errno;
    char text[sizeof last_error];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    memcpy(last_error, text, strlen(text) + 1);
    errno = saved;
    return status;
}

const char *mb_last_error(void)
{
    return last_error;
}

const char *mb_version(void)
{
    return PACKAGE_VERSION;
}

const char *mb_status_name(mb_status status)
{
    switch (status) {
    case MB_OK: return "success";
    case MB_PENDING: return "pending";
    case MB_NO_MATCH: return "no match";
    case MB_ERR_AGAIN: return "try again";
    case MB_ERR_ARG: return "wrong argument";
    case MB_ERR_NOMEM: return "out of memory";
    case MB_ERR_SYSTEM: return "system error";
    case MB_ERR_UNSUPPORTED: return "unsupported";
    case MB_ERR_TRUNCATED: return "truncated";
    case MB_ERR_CANCELLED: return "cancelled";
    case MB_ERR_PEER: return "peer lost";
    case MB_ERR_TRANSPORT: return "transport error";
    case MB_ERR_RANGE: return "outside the window";
    case MB_ERR_UNAVAILABLE: return "unavailable";
    }
    return "unknown status";
}

const char *mb_capability_name(uint64_t capability)
{
    static const char *const names[] = {
        "order", "any_source", "any_tag", "probe",   "claim", "discard", "cancel",
        "ssend", "iovec",      "self",    "threads", "rma",   "chain",
    };
    for (size_t bit = 0; bit < MB_COUNT(names); bit++) {
        if (capability == UINT64_C(1) << bit)
            return names[bit];
    }
    return NULL;
}
