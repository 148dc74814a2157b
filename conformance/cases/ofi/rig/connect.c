/* Listening, connecting, and the events of connections. */
#include "conformance/cases/ofi/rig/rig.h"

struct fid_pep *mb_fi_listen(struct mb_fi_ep *home)
{
    struct mb_fi *t = home->t;
    struct fid_pep *pep = NULL;
    struct fid_eq *eq = mb_fi_open_eq(home);
    MB_FI_MAY(t, fi_passive_ep(home->fabric, t->info, &pep, NULL));
    mb_fi_keep(t, &pep->fid, MB_FI_LASTING);
    MB_FI_MUST(t, fi_pep_bind(pep, &eq->fid, 0));
    MB_FI_MUST(t, fi_listen(pep));
    home->name_len = sizeof home->name;
    MB_FI_MUST(t, fi_getname(&pep->fid, home->name, &home->name_len));
    return pep;
}

union cm_entry {
    struct fi_eq_cm_entry head;
    unsigned char room[sizeof(struct fi_eq_cm_entry) + sizeof((struct mb_fi_cm_event){0}).data];
};

/* Connections of manual progress advance only while the EQs at both ends are read. */
static void drive_other_queues(const struct mb_fi_ep *e)
{
    for (size_t i = 0; i < e->t->endpoint_count; i++) {
        struct fid_eq *eq = e->t->endpoints[i].eq;
        union cm_entry entry;
        uint32_t kind;
        if (eq != NULL && eq != e->eq)
            fi_eq_read(eq, &kind, &entry, sizeof entry, FI_PEEK);
    }
}

static bool read_event(struct mb_fi_ep *e, struct mb_fi_cm_event *event)
{
    union cm_entry entry = {0};
    drive_other_queues(e);
    ssize_t got = fi_eq_read(e->eq, &event->kind, &entry, sizeof entry, 0);
    if (got == -FI_EAGAIN)
        return false;
    if (got == -FI_EAVAIL) {
        struct fi_eq_err_entry error = {0};
        MB_FI_RETURNS(e->t, sizeof error, fi_eq_readerr(e->eq, &error, 0));
        *event = (struct mb_fi_cm_event){.error = error.err, .fid = error.fid};
        event->len = error.err_data != NULL ? mb_min(error.err_data_size, sizeof event->data) : 0;
        if (event->len > 0)
            memcpy(event->data, error.err_data, event->len);
        return true;
    }
    MB_FI_EXPECT(e->t, "fi_eq_read_result", got >= (ssize_t)sizeof entry.head, "a connection event",
                 "a result of %zd", got);
    event->fid = entry.head.fid;
    event->len = mb_min((size_t)got - sizeof entry.head, sizeof event->data);
    memcpy(event->data, entry.room + sizeof entry.head, event->len);
    if (event->kind == FI_CONNREQ)
        event->info = mb_fi_keep_info(e->t, entry.head.info);
    return true;
}

struct mb_fi_cm_event *mb_fi_expect_cm(struct mb_fi_ep *e, uint32_t kind)
{
    static const char *const names[] = {[0] = "an error",
                                        [FI_CONNREQ] = "FI_CONNREQ",
                                        [FI_CONNECTED] = "FI_CONNECTED",
                                        [FI_SHUTDOWN] = "FI_SHUTDOWN"};
    struct mb_fi *t = e->t;
    struct mb_fi_cm_event *event = mb_case_scratch(t->c, sizeof *event);
    MB_FI_UNTIL(t, read_event(e, event), "never_notified", names[kind]);
    MB_FI_EXPECT(t, "event", event->kind == kind && (event->error != 0) == (kind == 0), names[kind],
                 "%s",
                 event->error != 0 ? mb_fi_error(t, event->error)
                                   : t->library->tostr(&event->kind, FI_TYPE_EQ_EVENT));
    return event;
}

void mb_fi_request(struct mb_fi_ep *client, struct mb_fi_ep *listener, struct mb_fi_ep *server)
{
    struct mb_fi *t = client->t;
    MB_FI_MUST(t, fi_connect(mb_fi_enable(client)->ep, listener->name, NULL, 0));
    server->info = mb_fi_expect_cm(listener, FI_CONNREQ)->info;
}

void mb_fi_accept(struct mb_fi_ep *client, struct mb_fi_ep *server)
{
    MB_FI_MUST(server->t, fi_accept(mb_fi_enable(server)->ep, NULL, 0));
    mb_fi_expect_cm(server, FI_CONNECTED);
    mb_fi_expect_cm(client, FI_CONNECTED);
}
