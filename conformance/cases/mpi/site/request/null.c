/* MPI_PROC_NULL as a peer. */
#include "conformance/cases/mpi/site/request/calls.h"

static void use_null(struct mb_case *c, const struct call *call, bool sends,
                     const struct completion *how)
{
    if (!mb_mpi_variant(c, call->name, "form=%s sync=%s", call->form_name,
                        call->form == BLOCKING ? "none" : how->name) ||
        !mb_mpi_needs(c, how->name))
        return;
    struct address nobody = {MPI_PROC_NULL, (int)mb_case_spread(c, 0, 32767), mb_mpi_world()};
    struct data data = data_bytes(c, mb_case_spread(c, 1, 100000), 0);
    MPI_Request request = MPI_REQUEST_NULL;
    if (call->mode == BUFFERED)
        attach_buffer(c, 3 * buffered_size(c, &data));
    for (int round = 0; round < 3; round++) {
        MPI_Status status = unset_status();
        if (sends)
            begin_send(c, call, &data, nobody, &request);
        else
            begin_receive(c, call, &data, nobody, &request, &status);
        if (how->style == PEEKS) {
            struct outcome out = {.indices = &(int){0}, .statuses = &status};
            complete_some(c, how, 1, &request, &out);
            mb_mpi_check(c, how->name, out.code);
            mb_case_expect_equal(c, "outcount", "completed requests", out.count, 1);
            mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
        } else {
            finish(c, how, call->form, &request, &status);
        }
        if (!sends)
            expect_null_status(c, &status);
    }
    mb_case_expect_untouched(c, data.buf, data.room);
    free_request(c, &request);
    if (call->mode == BUFFERED)
        detach_buffer(c);
    int stray = 0;
    mb_case_barrier(c);
    CALL(MPI_Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, nobody.comm, &stray, MPI_STATUS_IGNORE);
    mb_case_expect(c, "stray", !stray, "no message", "one arrived");
}

static void probe_null(struct mb_case *c)
{
    static const char *const names[] = {"MPI_Probe", "MPI_Iprobe", "MPI_Mprobe", "MPI_Improbe"};
    for (int i = 0; i < 4; i++) {
        if (!mb_mpi_variant(c, names[i], "form=%s", i % 2 ? "nonblocking" : "blocking"))
            continue;
        MPI_Comm comm = mb_mpi_world();
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status = unset_status();
        int flag = i % 2 == 0;
        switch (i) {
        case 0: CALL(MPI_Probe, MPI_PROC_NULL, 7, comm, &status); break;
        case 1: CALL(MPI_Iprobe, MPI_PROC_NULL, 7, comm, &flag, &status); break;
        case 2: CALL(MPI_Mprobe, MPI_PROC_NULL, 7, comm, &message, &status); break;
        default: CALL(MPI_Improbe, MPI_PROC_NULL, 7, comm, &flag, &message, &status); break;
        }
        if (mb_case_expect(c, "flag", flag, "a flag", "none"))
            expect_null_status(c, &status);
        if (i >= 2)
            mb_case_expect(c, "message", message == MPI_MESSAGE_NO_PROC, "MPI_MESSAGE_NO_PROC",
                           "another handle");
    }
}

MB_MPI_BODY(null_process)
{
    for (int i = 0; i < RECEIVE_CALLS + SEND_CALLS; i++) {
        bool sends = i >= RECEIVE_CALLS;
        struct call call = sends ? send_call(i - RECEIVE_CALLS) : receive_call(i);
        int ways = call.form == BLOCKING ? 1 : COMPLETION_CALLS;
        for (int how = 0; how < ways; how++)
            if (ways == 1 || !mb_case_view(c)->quick || (how + i) % 4 == 0)
                use_null(c, &call, sends, &completions[how]);
    }
    probe_null(c);
}
