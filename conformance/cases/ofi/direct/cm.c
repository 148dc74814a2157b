/* Connected endpoints. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_ep.connect",
                    "fi_cm(3), fi_accept and NOTES; fi_eq(3), Connection Notification",
                    "A connection gives each end its events, with up to FI_OPT_CM_DATA_SIZE bytes "
                    "from the other, and the address of its peer."),
         MB_FI_RULE("ofi_ep.reject", "fi_cm(3), fi_reject and NOTES",
                    "A rejected request ends in an error event with the listener's data, and the "
                    "listener goes on."),
         MB_FI_RULE("ofi_ep.shutdown", "fi_cm(3), fi_shutdown",
                    "When one end shuts down or closes, the other gets FI_SHUTDOWN, and earlier "
                    "completions can still be read."),
         MB_FI_RULE("ofi_ep.reserved_name", "fi_cm(3), fi_setname; fi_endpoint(3), fi_endpoint",
                    "An endpoint has the address that was set for it, or that of the passive "
                    "endpoint which it takes over."))

static const struct mb_fi_needs needs = {FI_MSG, .connected = true};

/* Private data of the variant's shape: none, a byte, or as much as the provider says. */
static struct mb_payload cm_data(struct mb_fi *t, struct fid_pep *pep, uint64_t number, void **buf)
{
    size_t most = 0, len = sizeof most;
    if (!mb_fi_is(t, "shape=none"))
        MB_FI_MAY(t, fi_getopt(&pep->fid, FI_OPT_ENDPOINT, FI_OPT_CM_DATA_SIZE, &most, &len));
    most = mb_min(most, mb_fi_is(t, "shape=byte") ? 1 : sizeof((struct mb_fi_cm_event){0}).data);
    struct mb_payload payload = mb_case_payload(t->c, number, most);
    mb_buffer_fill(*buf = mb_case_buffer(t->c, most), payload);
    return payload;
}

/* A protocol may pad it. */
static void expect_cm_data(struct mb_fi *t, const struct mb_fi_cm_event *event,
                           const struct fid *fid, struct mb_payload sent)
{
    MB_FI_EXPECT(t, "event_fid", event->fid == fid, "the event of its own endpoint", "another's");
    MB_FI_EXPECT(t, "length", event->len >= sent.len, "all the private data", "%zu bytes of %zu",
                 event->len, sent.len);
    mb_fi_require(t, mb_case_expect_bytes(t->c, event->data, sent.len, sent));
}

static void expect_name(struct mb_fi *t, const char *name, size_t len, const struct mb_fi_ep *owner)
{
    MB_FI_EXPECT(t, "address", len == owner->name_len && memcmp(name, owner->name, len) == 0,
                 "the endpoint's address", "another, of %zu bytes", len);
}

MB_FI_CASE(ofi_ep, connect, .axes = {"shape: none most / byte"})
{
    void *question, *answer;
    mb_fi_select(t, needs);
    struct mb_fi_ep *client = mb_fi_open(t), *server = mb_fi_begin(t, NULL);
    struct fid_pep *pep = mb_fi_listen(server);
    struct mb_payload asked = cm_data(t, pep, 1, &question), answered = cm_data(t, pep, 2, &answer);
    struct mb_fi_op *early = MB_FI_POST(client, "fi_recv", .len = 8);
    MB_FI_MUST(t, fi_connect(client->ep, server->name, question, asked.len));
    struct mb_fi_cm_event *request = mb_fi_expect_cm(server, FI_CONNREQ);
    expect_cm_data(t, request, &pep->fid, asked);
    server->info = request->info;
    MB_FI_MUST(t, fi_accept(mb_fi_enable(server)->ep, answer, answered.len));
    expect_cm_data(t, mb_fi_expect_cm(server, FI_CONNECTED), &server->ep->fid,
                   (struct mb_payload){0});
    expect_cm_data(t, mb_fi_expect_cm(client, FI_CONNECTED), &client->ep->fid, answered);
    mb_fi_expect_message(early, MB_FI_POST(server, "fi_send", client, 8));
    mb_fi_pass(client, server, 8);
    char peer[MB_FI_NAME_BYTES];
    size_t len = sizeof peer;
    MB_FI_MAY(t, fi_getpeer(client->ep, peer, &len));
    expect_name(t, peer, len, server);
}

MB_FI_CASE(ofi_ep, reject, .axes = {"shape: most / none byte"})
{
    void *reason;
    mb_fi_select(t, needs);
    struct mb_fi_ep *refused = mb_fi_open(t), *server = mb_fi_begin(t, NULL);
    struct fid_pep *pep = mb_fi_listen(server);
    struct mb_payload given = cm_data(t, pep, 1, &reason);
    MB_FI_MUST(t, fi_connect(refused->ep, server->name, NULL, 0));
    struct fid *request = mb_fi_expect_cm(server, FI_CONNREQ)->info->handle;
    MB_FI_MUST(t, fi_reject(pep, request, reason, given.len));
    expect_cm_data(t, mb_fi_expect_cm(refused, 0), &refused->ep->fid, given);
    struct mb_fi_ep *client = mb_fi_begin(t, NULL);
    mb_fi_request(client, server, server);
    mb_fi_accept(client, server);
    mb_fi_pass(client, server, 8);
}

MB_FI_CASE(ofi_ep, shutdown, .axes = {"call: fi_shutdown / fi_close", "by: client server"})
{
    mb_fi_pair(t, needs);
    struct mb_fi_ep *leaves = mb_fi_is(t, "by=client") ? t->a : t->b;
    struct mb_fi_ep *left = leaves == t->a ? t->b : t->a;
    struct mb_fi_op *in = MB_FI_POST(left, "fi_recv", .len = 8);
    left->driven = MB_FI_UNREAD;
    struct mb_fi_op *out = MB_FI_POST(leaves, "fi_send", left, 8);
    mb_fi_expect_landing(t, in->result, out->payload);
    mb_fi_finish(out);
    if (mb_fi_is(t, "call=fi_close"))
        mb_fi_close_endpoint(leaves);
    else
        MB_FI_MUST(t, fi_shutdown(leaves->ep, 0));
    expect_cm_data(t, mb_fi_expect_cm(left, FI_SHUTDOWN), &left->ep->fid, (struct mb_payload){0});
    left->driven = MB_FI_READ;
    mb_fi_expect_message(in, out);
}

MB_FI_CASE(ofi_ep, reserved_name, .axes = {"shape: taken_over"})
{
    mb_fi_select(t, needs);
    struct mb_fi_ep *client = mb_fi_begin(t, NULL), *server = mb_fi_begin(t, NULL);
    struct fid_pep *reserving = NULL;
    mb_fi_listen(server);
    MB_FI_MAY(t, fi_passive_ep(client->fabric, t->info, &reserving, NULL));
    mb_fi_keep(t, &reserving->fid, MB_FI_LASTING);
    MB_FI_MAY(t, fi_setname(&reserving->fid, t->info->src_addr, t->info->src_addrlen));
    client->name_len = sizeof client->name;
    MB_FI_MUST(t, fi_getname(&reserving->fid, client->name, &client->name_len));
    client->info = mb_fi_keep_info(t, t->library->dupinfo(t->info));
    client->info->handle = &reserving->fid;
    mb_fi_create(client);
    client->info->handle = NULL;
    mb_fi_expect_result(t, "fi_close", mb_fi_close(t, &reserving->fid), 0);
    mb_fi_request(client, server, server);
    mb_fi_accept(client, server);
    char name[MB_FI_NAME_BYTES];
    size_t len = sizeof name;
    MB_FI_MUST(t, fi_getname(&client->ep->fid, name, &len));
    expect_name(t, name, len, client);
    mb_fi_pass(client, server, 8);
}
