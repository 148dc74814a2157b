/* The ofi matcher's extension for testing what a provider advertises: tagged operations on bare
 * match bits. It needs no libfabric header. Find it with mb_ep_extension(ep, MB_OFI_RAW, &self),
 * and use it only while no other message is in flight. */
#ifndef MB_OFI_RAW_H
#define MB_OFI_RAW_H

#include <matchbench.h>
#include <stdbool.h>

#define MB_OFI_RAW "ofi.raw"

/* When a send completes. */
enum mb_ofi_level {
    MB_OFI_DEFAULT_COMPLETE,
    MB_OFI_INJECT_COMPLETE,
    MB_OFI_TRANSMIT_COMPLETE,
    MB_OFI_DELIVERY_COMPLETE,
    MB_OFI_MATCH_COMPLETE,
    MB_OFI_LEVELS,
};

/* What the provider advertises. */
struct mb_ofi_claims {
    uint64_t usable; /* the bits that it matches on */
    uint64_t fields; /* the lowest bit of each field; an ignore mask covers whole fields */
    size_t inject_size;
    size_t data_bytes; /* of remote CQ data */
    bool directed;     /* FI_DIRECTED_RECV, which only MB_OFI_SOURCE=data asks for */
    bool levels[MB_OFI_LEVELS];
};

/* The call that starts a send. */
enum mb_ofi_call {
    MB_OFI_SENDMSG,        /* fi_tsendmsg */
    MB_OFI_SENDMSG_INJECT, /* fi_tsendmsg with FI_INJECT */
    MB_OFI_SEND,           /* fi_tsend or fi_tsenddata */
    MB_OFI_INJECT,         /* fi_tinject or fi_tinjectdata, which answer MB_OK */
};

struct mb_ofi_send {
    int rank;
    uint64_t bits;
    bool has_data;
    uint64_t data;
    enum mb_ofi_call call;
    enum mb_ofi_level level; /* for the two fi_tsendmsg calls */
};

struct mb_ofi_match {
    int rank; /* MB_ANY_SOURCE, unless the claims say directed */
    uint64_t bits;
    uint64_t ignore;
};

/* A completion, as the provider wrote it. */
struct mb_ofi_completion {
    uint64_t bits; /* only the usable ones */
    size_t length;
    uint64_t data;
    bool has_data; /* FI_REMOTE_CQ_DATA */
    bool tagged;   /* FI_TAGGED */
    bool sent;     /* FI_SEND */
    bool received; /* FI_RECV */
};

/* Results are those of mb_send(), mb_recv() and mb_test(). Only this test takes these requests. */
struct mb_ofi_raw_ops {
    const struct mb_ofi_claims *(*claims)(void *self);
    mb_status (*send)(void *self, const struct mb_ofi_send *to, const void *buf, size_t len,
                      mb_request **req);
    mb_status (*recv)(void *self, const struct mb_ofi_match *from, void *buf, size_t len,
                      mb_request **req);
    mb_status (*test)(void *self, mb_request *req, struct mb_ofi_completion *completion);
    /* How many completions and errors have named no operation. */
    unsigned (*strays)(void *self);
};

#endif
