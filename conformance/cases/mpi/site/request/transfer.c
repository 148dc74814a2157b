/* One send call against one receive call: sizes, layouts and envelopes. */
#include "conformance/cases/mpi/site/request/calls.h"

#define MOST_BYTES (1 << 20)
#define PAUSE_NS 100000

struct transfer {
    struct call send, receive;
    bool about_receive; /* rather than about the send */
    bool unexpected;
    enum { WORLD, REVERSED, OWN_RANK, SELF } comm;
    struct content content;
    enum mb_layout layouts[2]; /* by rank */
    int tag;                   /* or -1 for a seeded one */
    unsigned wildcard;
    const struct completion *how;

    struct address to, from;
    struct data out, in;
    MPI_Request sending, receiving;
};

static bool lawful(const struct transfer *t)
{
    bool early = posts_early(&t->receive);
    if (t->send.mode == READY)
        return early && !t->unexpected;
    if (t->comm >= OWN_RANK)
        return t->unexpected ? t->send.form != BLOCKING : early;
    return true;
}

/* Choose the other end's call. False if none can go with the call under test. */
static bool choose(struct transfer *t, uint64_t *stream, int number)
{
    t->about_receive = number >= SEND_CALLS;
    struct call tested = t->about_receive ? receive_call(number - SEND_CALLS) : send_call(number);
    int others = (t->about_receive ? SEND_CALLS : RECEIVE_CALLS) / 2;
    int first = (int)draw(stream, others);
    t->how = &completions[draw(stream, COMPLETING_CALLS)];
    t->wildcard = draw(stream, 2) == 0 ? 0 : draw(stream, 4);
    for (int i = 0; i < others; i++) {
        int other = (first + i) % others + (tested.large ? others : 0);
        t->send = t->about_receive ? send_call(other) : tested;
        t->receive = t->about_receive ? tested : receive_call(other);
        if (lawful(t))
            return true;
    }
    return false;
}

/* Whether the sender says, in a second message, that its synchronous send has completed. */
static bool signals(const struct transfer *t)
{
    return t->send.mode == SYNCHRONOUS && t->unexpected && t->comm < OWN_RANK;
}

static int signal_tag(const struct transfer *t)
{
    return t->to.tag > 0 ? t->to.tag - 1 : 1;
}

static void end_send(struct mb_case *c, struct transfer *t, int round)
{
    MPI_Status status = unset_status();
    finish(c, t->how, t->send.form, &t->sending, &status);
    data_expect(c, "data.send_buffer", &t->out, round);
    data_fill(c, &t->out, 99);
    if (t->send.form != BLOCKING)
        expect_cancelled(c, &status, false);
    if (signals(t))
        CALL(MPI_Send, NULL, 0, MPI_BYTE, t->to.peer, signal_tag(t), t->to.comm);
}

static void end_receive(struct mb_case *c, struct transfer *t, int round, bool posted)
{
    struct address from = t->from;
    MPI_Status status = unset_status();
    if (t->unexpected) {
        MPI_Status probed = await_message(c, from);
        expect_status(c, &probed, t->to.peer, t->to.tag, &t->in);
    }
    if (signals(t)) {
        int early = 0;
        mb_case_linger(c, PAUSE_NS);
        CALL(MPI_Iprobe, t->to.peer, signal_tag(t), from.comm, &early, MPI_STATUS_IGNORE);
        mb_case_expect(c, "synchronous", !early, "a send that waits for its receive",
                       "it completed before the receive began");
    }
    if (!posted)
        begin_receive(c, &t->receive, &t->in, from, &t->receiving, &status);
    finish(c, t->how, t->receive.form, &t->receiving, &status);
    data_expect(c, "data", &t->in, round);
    expect_status(c, &status, t->to.peer, t->to.tag, &t->in);
    expect_cancelled(c, &status, false);
    if (signals(t))
        CALL(MPI_Recv, NULL, 0, MPI_BYTE, t->to.peer, signal_tag(t), from.comm, MPI_STATUS_IGNORE);
}

static void run_round(struct mb_case *c, struct transfer *t, int round)
{
    bool sends = t->out.buf != NULL, receives = t->in.buf != NULL;
    bool posted = !t->unexpected && posts_early(&t->receive);
    if (receives && posted)
        begin_receive(c, &t->receive, &t->in, t->from, &t->receiving, NULL);
    if (!t->unexpected)
        mb_case_barrier(c);
    if (sends) {
        data_fill(c, &t->out, round);
        if (!t->unexpected && !posted)
            mb_case_linger(c, PAUSE_NS);
        begin_send(c, &t->send, &t->out, t->to, &t->sending);
    }
    if (sends && !receives)
        end_send(c, t, round);
    /* A buffered send completes with no help from the receiver. */
    if (t->unexpected && t->send.mode == BUFFERED)
        mb_case_barrier(c);
    if (receives)
        end_receive(c, t, round, posted);
    if (sends && receives)
        end_send(c, t, round);
}

static void address(struct mb_case *c, struct transfer *t)
{
    int rank = mb_case_rank(c);
    const int peers[] = {[WORLD] = !rank, [REVERSED] = rank, [OWN_RANK] = rank, [SELF] = 0};
    t->to = (struct address){peers[t->comm], t->tag, mb_mpi_world()};
    if (t->tag < 0)
        t->to.tag = (int)mb_case_spread(c, 0, 32767);
    if (t->comm == REVERSED)
        CALL(MPI_Comm_split, mb_mpi_world(), 0, -rank, &t->to.comm);
    if (t->comm == SELF)
        CALL(MPI_Comm_dup, MPI_COMM_SELF, &t->to.comm);
    t->from = (struct address){t->wildcard & 1 ? MPI_ANY_SOURCE : t->to.peer,
                               t->wildcard & 2 ? MPI_ANY_TAG : t->to.tag, t->to.comm};
}

static bool begin_variant(struct mb_case *c, const struct transfer *t)
{
    static const char *const comms[] = {"world", "reversed", "own_rank", "self"};
    static const char *const wildcards[] = {"none", "source", "tag", "both"};
    const struct call *tested = t->about_receive ? &t->receive : &t->send;
    const struct call *other = t->about_receive ? &t->send : &t->receive;
    enum mb_layout layout = t->layouts[t->about_receive ? RECEIVER : SENDER];
    return mb_mpi_variant(c, tested->name,
                          "form=%s type=%s size=%zu arrival=%s wildcard=%s comm=%s via=%s sync=%s",
                          tested->form_name,
                          layout == NO_LAYOUT ? mb_basic_info(t->content.basic)->name
                                              : mb_layout_name(layout),
                          content_size(t->content), t->unexpected ? "unexpected" : "expected",
                          wildcards[t->wildcard], comms[t->comm], other->name, t->how->name) &&
           mb_mpi_needs(c, other->name);
}

/* number counts the send calls and then the receive calls. */
static void transfer(struct mb_case *c, struct transfer t, uint64_t *stream, int number)
{
    if (!choose(&t, stream, number) || !begin_variant(c, &t))
        return;
    bool sends = t.comm >= OWN_RANK || mb_case_rank(c) == SENDER;
    bool receives = t.comm >= OWN_RANK || mb_case_rank(c) == RECEIVER;
    bool attaches = sends && t.send.mode == BUFFERED;
    int spare = (int)(mb_case_random(c) % 3), rounds = 1;
    if ((t.about_receive ? t.receive : t.send).form == PERSISTENT)
        rounds = content_size(t.content) == 8 && !mb_case_view(c)->quick ? 20 : 4;
    address(c, &t);
    t.sending = t.receiving = MPI_REQUEST_NULL;
    if (sends)
        t.out = data_make(c, t.content, t.layouts[SENDER], 0);
    if (receives)
        t.in = data_make(c, t.content, t.layouts[RECEIVER], spare);
    if (attaches)
        attach_buffer(c, rounds * buffered_size(c, &t.out));
    for (int round = 0; round < rounds; round++)
        run_round(c, &t, round);
    free_request(c, &t.sending);
    free_request(c, &t.receiving);
    if (attaches)
        detach_buffer(c);
    data_free_type(c, &t.out);
    data_free_type(c, &t.in);
    if (t.comm == REVERSED || t.comm == SELF)
        CALL(MPI_Comm_free, &t.to.comm);
}

/* --quick keeps one step in so many for each call. */
static bool kept(struct mb_case *c, size_t step, int call, size_t one_in)
{
    return !mb_case_view(c)->quick || (step + call) % one_in == 0;
}

static void sweep_sizes(struct mb_case *c, int first_call, int calls)
{
    const struct mb_case_view *view = mb_case_view(c);
    size_t sizes[MB_MPI_SIZES];
    size_t count = mb_mpi_sizes(c, view->thorough ? 16 * MOST_BYTES : MOST_BYTES + 8, sizes);
    uint64_t stream = mb_case_random(c);
    for (int call = first_call; call < first_call + calls; call++) {
        for (size_t i = 0; i < 2 * count; i++) {
            struct transfer t = {.unexpected = i % 2, .layouts = {NO_LAYOUT, NO_LAYOUT}, .tag = -1};
            t.content = content_of(&stream, sizes[i / 2]);
            if (kept(c, i, call, 3))
                transfer(c, t, &stream, call);
        }
    }
}

MB_MPI_BODY(sends)
{
    sweep_sizes(c, 0, SEND_CALLS);
}

MB_MPI_BODY(receives)
{
    sweep_sizes(c, SEND_CALLS, RECEIVE_CALLS);
}

MB_MPI_BODY(layouts)
{
    uint64_t stream = mb_case_random(c);
    for (int call = 0; call < SEND_CALLS + RECEIVE_CALLS; call++) {
        unsigned turn = draw(&stream, 4);
        for (enum mb_layout layout = 0; layout < MB_LAYOUTS; layout++) {
            static const int64_t elements[] = {6, 200, 6, 9000};
            struct transfer t = {.unexpected = draw(&stream, 2), .tag = -1};
            t.content.basic = draw(&stream, 2) ? MB_BASIC_INT : MB_BASIC_INT64_T;
            t.content.items = 1 + draw(&stream, 3);
            t.content.elements = elements[(layout + turn) % 4] + draw(&stream, 7);
            t.layouts[call < SEND_CALLS ? SENDER : RECEIVER] = layout;
            t.layouts[call < SEND_CALLS ? RECEIVER : SENDER] = draw(&stream, MB_LAYOUTS + 1);
            t.unexpected &= call >= SEND_CALLS || send_call(call).mode != READY;
            if (kept(c, layout, call, MB_LAYOUTS))
                transfer(c, t, &stream, call);
        }
    }
}

MB_MPI_BODY(envelopes)
{
    uint64_t stream = mb_case_random(c);
    int *bound = NULL, found = 0;
    CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
    int most = found && *bound > 32767 ? *bound : 32767;
    for (int call = 0; call < SEND_CALLS + RECEIVE_CALLS; call++) {
        for (int i = 0; i < 16; i++) {
            const int tags[] = {most, most / 2 + 1, (int)draw(&stream, most), 0};
            struct transfer t = {
                .unexpected = i & 1, .comm = i / 4, .layouts = {NO_LAYOUT, NO_LAYOUT}};
            t.tag = tags[(i + i / 4) % 4];
            t.content = content_of(&stream, i & 2 ? 70000 : draw(&stream, 100));
            if (kept(c, i, call, 7))
                transfer(c, t, &stream, call);
        }
    }
}
