/* Address vectors, and the sources of messages. */
#include "conformance/cases/ofi/rig/rig.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

MB_RULES(MB_FI_RULE("ofi_av.table", "fi_av(3), fi_av_insert",
                    "In an FI_AV_TABLE, an address gets the lowest unused index, also beyond the "
                    "count that was expected, and messages to that index reach it."),
         MB_FI_RULE("ofi_av.lookup",
                    "fi_av(3), fi_av_lookup and fi_av_straddr; fi_cm(3), fi_getname",
                    "A call that returns an address keeps within its buffer, and reports the "
                    "length that it needs."),
         MB_FI_RULE("ofi_av.inserts", "fi_av(3), fi_av_insert, fi_av_insertsvc and RETURN VALUES",
                    "An insertion of several addresses, or by name, stores each, and marks any "
                    "that it fails with FI_ADDR_NOTAVAIL."),
         MB_FI_RULE("ofi_av.reuse", "fi_av(3), fi_av_remove and NOTES",
                    "After a removal, the same or another address can be inserted, and messages "
                    "go where it says."),
         MB_FI_RULE("ofi_av.source", "fi_cq(3), fi_cq_readfrom",
                    "With FI_SOURCE, a message's completion names its sender."),
         MB_FI_RULE("ofi_av.unknown_sender", "fi_cq(3), fi_cq_readfrom",
                    "A message from an address that is not in the vector is received, with "
                    "FI_ADDR_NOTAVAIL, or under FI_SOURCE_ERR with the address to insert."),
         MB_FI_RULE("ofi_av.shared", "fi_av(3), name and FI_READ",
                    "With FI_SHARED_AV, a vector that is opened by name has the addresses that "
                    "were inserted under that name."))

#define PEERS 4

MB_FI_CASE(ofi_av, table, .axes = {"endpoint: rdm / dgram", "shape: growth holes"})
{
    struct mb_fi_ep *peers[PEERS];
    bool holes = mb_fi_is(t, "shape=holes");
    mb_fi_select(t,
                 (struct mb_fi_needs){FI_MSG, .av_type = FI_AV_TABLE, .av_count = holes ? 0 : 1});
    struct mb_fi_ep *e = mb_fi_open(t);
    for (size_t i = 0; i < PEERS; i++) {
        mb_fi_insert(peers[i] = mb_fi_open(t), e);
        mb_fi_expect_equal(t, "index", "the index", mb_fi_insert(e, peers[i]), i);
    }
    if (holes) {
        mb_fi_remove(e, peers[1]);
        mb_fi_remove(e, peers[2]);
        mb_fi_expect_equal(t, "reused_index", "the index", mb_fi_insert(e, peers[2]), 1);
        mb_fi_expect_equal(t, "reused_index", "the index", mb_fi_insert(e, peers[1]), 2);
    }
    for (size_t i = 0; i < PEERS; i++)
        mb_fi_pass(e, peers[i], 8);
}

/* A string need not be counted with its last zero, and a provider may keep it in another form. */
static void expect_address(struct mb_fi_ep *e, fi_addr_t address, const void *name, size_t name_len)
{
    struct mb_fi *t = e->t;
    char found[MB_FI_NAME_BYTES] = "";
    size_t len = sizeof found;
    MB_FI_MUST(t, fi_av_lookup(e->av, address, found, &len));
    bool is_text = t->info->addr_format == FI_ADDR_STR;
    MB_FI_EXPECT(t, "address",
                 is_text ? *found != '\0' && strstr(name, found) != NULL
                         : len == name_len && memcmp(found, name, len) == 0,
                 "the address that was inserted", "another, of %zu bytes", len);
}

MB_FI_CASE(ofi_av, lookup, .keeps_pair = true,
           .axes = {"call: fi_av_lookup fi_av_straddr fi_getname", "shape: whole short"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG});
    size_t room = mb_fi_is(t, "shape=short") ? 3 : MB_FI_NAME_BYTES, len = room;
    char *buf = mb_case_buffer(t->c, MB_FI_NAME_BYTES);
    if (mb_fi_is(t, "call=fi_av_lookup")) {
        int result = fi_av_lookup(t->a->av, *mb_fi_address(t->a, t->b), buf, &len);
        if (result != -FI_ETOOSMALL || room > 3)
            mb_fi_expect_result(t, "fi_av_lookup", result, 0);
        if (room > 3)
            expect_address(t->a, *mb_fi_address(t->a, t->b), t->b->name, t->b->name_len);
    } else if (mb_fi_is(t, "call=fi_av_straddr")) {
        MB_FI_EXPECT(t, "fi_av_straddr_result",
                     fi_av_straddr(t->a->av, t->b->name, buf, &len) == buf, "the caller's buffer",
                     "another pointer");
    } else {
        MB_FI_RETURNS(t, room > 3 ? 0 : -FI_ETOOSMALL, fi_getname(&t->b->ep->fid, buf, &len));
        mb_fi_expect_equal(t, "length", "length", len, t->b->name_len);
    }
    mb_fi_require(t, mb_case_expect_untouched(t->c, buf + room, MB_FI_NAME_BYTES - room));
    MB_FI_EXPECT(t, "length", len > 3 && len < MB_FI_NAME_BYTES,
                 "the length that the address needs", "%zu, given room for %zu", len, room);
}

/* Nothing is sent to these addresses, which are the endpoint's own with other ports. */
MB_FI_CASE(ofi_av, inserts, .axes = {"shape: array bad_address service"})
{
    enum { COUNT = 50, BAD = 7, FIRST_PORT = 1000 };
    struct sockaddr_in names[COUNT];
    fi_addr_t addresses[COUNT] = {0};
    if (mb_fi_select(t, (struct mb_fi_needs){FI_MSG})->addr_format != FI_SOCKADDR_IN)
        mb_fi_skip(t, "the provider's addresses are not those of IPv4");
    struct mb_fi_ep *e = mb_fi_open(t);
    for (size_t i = 0; i < COUNT; i++) {
        memcpy(&names[i], e->name, sizeof names[i]);
        names[i].sin_port = htons((uint16_t)(FIRST_PORT + i));
    }
    if (mb_fi_is(t, "shape=service")) {
        char node[INET_ADDRSTRLEN];
        inet_ntop(AF_INET, &names->sin_addr, node, sizeof node);
        int inserted = fi_av_insertsvc(e->av, node, "1000", addresses, 0, NULL);
        mb_fi_expect_or_skip(t, "fi_av_insertsvc", inserted);
        mb_fi_expect_result(t, "fi_av_insertsvc", inserted, 1);
        expect_address(e, addresses[0], names, sizeof *names);
        return;
    }
    bool has_bad = mb_fi_is(t, "shape=bad_address");
    if (has_bad)
        names[BAD].sin_addr.s_addr = names[BAD].sin_port = 0;
    int inserted = fi_av_insert(e->av, names, COUNT, addresses, 0, NULL), marked = 0;
    for (size_t i = 0; i < COUNT; i++) {
        marked += addresses[i] == FI_ADDR_NOTAVAIL;
        if (addresses[i] != FI_ADDR_NOTAVAIL && inserted > 0)
            expect_address(e, addresses[i], &names[i], sizeof names[i]);
    }
    mb_fi_expect_result(t, "fi_av_insert", inserted, has_bad ? COUNT - marked : COUNT);
}

/* by is the end that removes the other. */
MB_FI_CASE(ofi_av, reuse,
           .axes = {"endpoint: rdm / dgram", "shape: same other", "by: sender / receiver both"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG});
    struct mb_fi_ep *a = t->a, *b = t->b, *stays = mb_fi_open(t);
    mb_fi_introduce(a, stays);
    mb_fi_introduce(b, stays);
    for (int round = 0; round < 2; round++) {
        mb_fi_pass(a, b, 8);
        mb_fi_pass(b, a, 8);
        mb_fi_settle(t);
        bool sender = mb_fi_is(t, "by=sender|both"), receiver = mb_fi_is(t, "by=receiver|both");
        if (sender)
            mb_fi_remove(a, b);
        if (receiver)
            mb_fi_remove(b, a);
        mb_fi_settle(t);
        if (mb_fi_is(t, "shape=other")) {
            *(sender ? &b : &a) = mb_fi_open(t);
            mb_fi_introduce(sender ? b : a, stays);
            sender = receiver = true;
        }
        if (sender)
            mb_fi_insert(a, b);
        if (receiver)
            mb_fi_insert(b, a);
        mb_fi_pass(a, b, 8);
        mb_fi_pass(a, stays, 8);
        mb_fi_pass(stays, b, 8);
    }
}

static void expect_source(struct mb_fi_op *in, fi_addr_t source)
{
    mb_fi_expect_equal(in->e->t, "source", "the source", in->event.source, source);
}

static bool is_tagged_datagram(const struct mb_fi *t)
{
    return mb_fi_is(t, "endpoint=dgram") && !mb_fi_is(t, "call=fi_send arrival=expected");
}

MB_FI_CASE(ofi_av, source, .leaves_out = is_tagged_datagram,
           .axes = {"endpoint: rdm / dgram", "call: fi_send fi_tsend",
                    "arrival: expected unexpected"})
{
    static const size_t sizes[] = {8, 1000, 20000, 300000};
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){mb_fi_call(call)->cap | FI_SOURCE});
    struct mb_fi_ep *senders[] = {mb_fi_open(t), t->a};
    mb_fi_introduce(senders[0], t->b);
    for (size_t i = 0; i < 2 * MB_COUNT(sizes) && sizes[i / 2] <= t->info->ep_attr->max_msg_size;
         i++) {
        struct mb_fi_op *in =
            mb_fi_prepare(t->b, (struct mb_fi_args){mb_fi_receive_for(call), .len = sizes[i / 2]});
        struct mb_fi_op *out =
            mb_fi_prepare(senders[i % 2], (struct mb_fi_args){call, t->b, sizes[i / 2]});
        mb_fi_deliver(in, out);
        expect_source(in, *mb_fi_address(t->b, out->e));
    }
}

/* The flags are those that the receiver has. */
MB_FI_CASE(ofi_av, unknown_sender,
           .axes = {"flags: none source source_err", "arrival: expected / unexpected",
                    "size: 8 / 300000"})
{
    uint64_t caps = mb_fi_is(t, "flags=none")     ? 0
                    : mb_fi_is(t, "flags=source") ? FI_SOURCE
                                                  : FI_SOURCE | FI_SOURCE_ERR;
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG | caps, .av_type = FI_AV_TABLE});
    struct mb_fi_ep *sender = mb_fi_open(t), *receiver = mb_fi_open(t);
    mb_fi_insert(receiver, mb_fi_open(t)); /* so that a source of 0 is wrong */
    mb_fi_insert(sender, receiver);
    struct mb_fi_op *in =
        mb_fi_prepare(receiver, (struct mb_fi_args){"fi_recv", .len = mb_fi_size(t)});
    struct mb_fi_op *out =
        mb_fi_prepare(sender, (struct mb_fi_args){"fi_send", receiver, mb_fi_size(t)});
    if ((caps & FI_SOURCE_ERR) != 0) {
        mb_fi_start(in);
        mb_fi_start(out);
        const struct fi_cq_err_entry *entry = mb_fi_await(in);
        MB_FI_EXPECT(t, "source_error", entry->err == FI_EADDRNOTAVAIL && entry->err_data != NULL,
                     "FI_EADDRNOTAVAIL with an address", "'%s'", mb_fi_error(t, entry->err));
        mb_fi_expect_bytes(t, in->result, out->payload);
        mb_fi_finish(out);
        if (entry->err_data != NULL)
            memcpy(sender->name, entry->err_data,
                   mb_min(entry->err_data_size, sizeof sender->name));
    } else {
        mb_fi_deliver(in, out);
        expect_source(in, FI_ADDR_NOTAVAIL);
    }
    fi_addr_t address = mb_fi_insert(receiver, sender);
    mb_fi_pass(receiver, sender, 8);
    in = mb_fi_pass(sender, receiver, 8);
    if (caps != 0)
        mb_fi_expect_equal(t, "later_source", "the source", in->event.source, address);
}

MB_FI_CASE(ofi_av, shared, .axes = {"shape: by_name"})
{
    char name[64];
    snprintf(name, sizeof name, "matchbench-av-%ld", (long)getpid());
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG | FI_SHARED_AV, .av_type = FI_AV_TABLE});
    struct mb_fi_ep *peer = mb_fi_open(t), *writer = mb_fi_begin(t, NULL),
                    *reader = mb_fi_begin(t, NULL);
    struct fi_av_attr attr = {.type = FI_AV_TABLE, .count = 8, .name = name};
    MB_FI_MAY(t, fi_av_open(writer->domain, &attr, &writer->av, NULL));
    mb_fi_keep(t, &writer->av->fid, MB_FI_LASTING);
    mb_fi_introduce(mb_fi_enable(writer), peer);
    attr.flags = FI_READ;
    MB_FI_MUST(t, fi_av_open(reader->domain, &attr, &reader->av, NULL));
    mb_fi_keep(t, &reader->av->fid, MB_FI_LASTING);
    mb_fi_insert(peer, mb_fi_enable(reader));
    *mb_fi_address(reader, peer) = *mb_fi_address(writer, peer);
    expect_address(reader, *mb_fi_address(reader, peer), peer->name, peer->name_len);
    mb_fi_pass(reader, peer, 8);
}
