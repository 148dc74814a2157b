/* Each datatype against each other, in every kind of message. */
#include "conformance/cases/ucx/message.h"

static const enum mb_ucp_call sends[] = {MB_UCP_TAG_SEND, MB_UCP_TAG_SEND_SYNC, MB_UCP_AM_SEND,
                                         MB_UCP_STREAM_SEND};

static void pass_between(struct mb_ucp_pair *p, struct mb_ucp_message m, enum mb_ucp_type from,
                         enum mb_ucp_type into)
{
    m.send.type = from;
    m.receive.type = into;
    if (mb_ucp_type_fits(from, m.size) && mb_ucp_type_fits(into, m.size) &&
        (m.size > 0 || m.send.call != MB_UCP_STREAM_SEND) &&
        mb_ucp_variant(p, "call=%s type=%s into=%s size=%zu arrival=%s",
                       mb_ucp_call_name(m.send.call), mb_ucp_type_names[from],
                       mb_ucp_type_names[into], m.size, mb_ucp_arrival_name(m.unexpected)))
        mb_ucp_pass(p, &m);
}

static void cross(struct mb_ucp_pair *p, struct mb_ucp_message m)
{
    for (int unexpected = m.unexpected; unexpected <= 1; unexpected++)
        for (enum mb_ucp_type from = 0; from < MB_UCP_TYPES; from++)
            for (enum mb_ucp_type into = 0; into < MB_UCP_TYPES; into++) {
                m.unexpected = unexpected;
                if (mb_ucp_sample(p, 12))
                    pass_between(p, m, from, into);
            }
}

MB_UCP_BODY(datatype, pairs)
{
    static const size_t sizes[] = {0, 1, 8, 72, 2000, 8200, 20000, 70001, 300000};
    mb_ucp_set_handler(p, 0, UCP_AM_FLAG_PERSISTENT_DATA);
    for (size_t call = 0; call < MB_COUNT(sends); call++)
        for (size_t size = 0; size < MB_COUNT(sizes); size++)
            cross(p, mb_ucp_message(sends[call], sizes[size]));
}

static void pass_to_self(struct mb_ucp_pair *p, const struct mb_ucp_message *m)
{
    struct mb_ucp_op *receive = m->unexpected ? NULL : mb_ucp_receive(p, m, m->size);
    struct mb_ucp_op *send = mb_ucp_send(p, m);
    receive = m->unexpected ? mb_ucp_receive(p, m, m->size) : receive;
    if (receive != NULL)
        mb_ucp_finish_with(receive, mb_case_payload(p->c, m->number, m->size));
    mb_ucp_finish(send);
}

/* A worker's messages to itself have a transport of their own, which delivers inside the send. */
MB_UCP_BODY(datatype, to_self)
{
    mb_ucp_set_handler(p, 0, UCP_AM_FLAG_PERSISTENT_DATA);
    p->peer_address = p->own_address;
    if ((p->ep = mb_ucp_connect(p, false, NULL)) == NULL)
        return;
    for (size_t i = 0; i < MB_COUNT(sends) * MB_UCP_SIZE_COUNT; i++) {
        struct mb_ucp_message m =
            mb_ucp_message(sends[i % MB_COUNT(sends)], mb_ucp_sizes[i / MB_COUNT(sends)]);
        m.send.flags = MB_UCP_CALLBACK;
        for (size_t way = m.unexpected * MB_UCP_TYPES; way < 2 * MB_UCP_TYPES; way++) {
            m.send.type = m.receive.type = way % MB_UCP_TYPES;
            m.unexpected = way >= MB_UCP_TYPES;
            if ((m.size > 0 || m.send.call != MB_UCP_STREAM_SEND) && mb_ucp_sample(p, 3) &&
                mb_ucp_variant(p, "call=%s type=%s size=%zu arrival=%s",
                               mb_ucp_call_name(m.send.call), mb_ucp_type_names[m.send.type],
                               m.size, mb_ucp_arrival_name(m.unexpected)))
                pass_to_self(p, &m);
        }
    }
}

/* UCP does not tell its thresholds. Its transports' fragments are a power of two, or that and 64
 * bytes, less the headers. */
static bool may_be_an_edge(size_t size)
{
    size_t power = (size_t)1 << (63 - __builtin_clzll(size + 96));
    return size <= 160 ||
           (power == 8192 || power == 16384 ? size <= power + 136
                                            : size <= power + 1 && size + 1 >= power);
}

MB_UCP_BODY(datatype, edges)
{
    static const enum mb_ucp_type types[] = {MB_UCP_BYTES, MB_UCP_IOV, MB_UCP_GENERIC};
    mb_ucp_set_handler(p, 0, UCP_AM_FLAG_PERSISTENT_DATA);
    for (size_t size = 1; size <= (1 << 20) + 1; size++)
        for (size_t i = 0; may_be_an_edge(size) && i < MB_COUNT(sends) * MB_COUNT(types); i++) {
            struct mb_ucp_message m = mb_ucp_message(sends[i % MB_COUNT(sends)], size);
            enum mb_ucp_type type = types[i / MB_COUNT(sends)];
            m.unexpected |= (size + i / MB_COUNT(sends)) % 2;
            if (mb_ucp_sample(p, 40))
                pass_between(p, m, type, type);
        }
}

static void fail_unpack(struct mb_ucp_pair *p, const struct mb_ucp_message *m, size_t at)
{
    struct mb_ucp_args args = {.call = MB_UCP_TAG_RECV, .tag = mb_ucp_tag(p, m->number)};
    struct mb_ucp_op *op = NULL;
    if (!p->is_target && m->unexpected)
        op = mb_ucp_send(p, m);
    mb_case_barrier(p->c);
    if (p->is_target) {
        mb_ucp_linger(p);
        args.data = mb_ucp_data_new(p, MB_UCP_GENERIC, m->size);
        args.data->fails_unpack = at + 1;
        op = mb_ucp_start(p, args);
    }
    mb_case_barrier(p->c);
    op = op != NULL ? op : mb_ucp_send(p, m);
    mb_case_expect(p->c, "unpack_error", mb_ucp_wait(op) != UCS_OK || !p->is_target,
                   "a receive to fail if its unpack routine does", "success");
    mb_ucp_end(op);
}

MB_UCP_BODY(datatype, failed_unpack)
{
    static const char *const places[] = {"first", "middle", "last"};
    for (size_t i = 1; i < MB_UCP_SIZE_COUNT; i++)
        for (size_t place = 0; place < MB_COUNT(places); place++)
            for (int unexpected = 0; unexpected <= 1; unexpected++) {
                struct mb_ucp_message m = mb_ucp_message(MB_UCP_TAG_RECV, mb_ucp_sizes[i]);
                m.unexpected = unexpected;
                if (mb_ucp_variant(p, "call=ucp_tag_recv_nbx size=%zu refused=%s arrival=%s",
                                   m.size, places[place], mb_ucp_arrival_name(unexpected)))
                    fail_unpack(p, &m, (m.size - 1) * place / 2);
            }
}
