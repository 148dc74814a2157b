/* What only our library promises: no crash on a stale handle, and no pretending. */
#include "check.h"
#include <stddef.h>

static void stale_handles_and_absent_calls_are_errors(void)
{
    MPI_Comm comm;
    char port[MPI_MAX_PORT_NAME];
    MPI_File file;
    MPI_Request request = (MPI_Request)&comm;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    CHECK(MPI_Barrier(stale) == MPI_ERR_COMM);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_ERR_REQUEST);
    CHECK(MPI_Send(&rank, 1, (MPI_Datatype)WORLD, 0, 0, WORLD) == MPI_ERR_TYPE);
    CHECK(MPI_Bsend(&rank, 1, MPI_INT, 0, 0, WORLD) == MPI_ERR_BUFFER);
    comm = WORLD;
    CHECK(MPI_Cart_create(WORLD, 1, (int[]){size + 1}, (int[]){0}, 0, &comm) == MPI_ERR_ARG);
    CHECK(comm == MPI_COMM_NULL);
    CHECK(MPI_Open_port(MPI_INFO_NULL, port) == MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK(MPI_File_open(MPI_COMM_SELF, "x", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) ==
          MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK(MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0}) == MPI_T_ERR_CANNOT_INIT);
    CHECK(MPI_T_cvar_get_num(&(int){0}) == MPI_T_ERR_NOT_INITIALIZED);
}

static void a_request_that_is_listed_twice_is_completed_once(void)
{
    int got = -1;
    MPI_Request requests[3];
    MPI_Irecv(&got, 1, MPI_INT, left, 0, WORLD, &requests[0]);
    MPI_Send(&rank, 1, MPI_INT, right, 0, WORLD);
    requests[1] = requests[0];
    requests[2] = (MPI_Request)&got;
    CHECK(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE) == MPI_ERR_REQUEST);
    CHECK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    CHECK(got == left && requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
}

static void a_freed_handle_names_no_later_object(void)
{
    MPI_Comm first_comm = MPI_COMM_NULL;
    MPI_Datatype first_type = MPI_DATATYPE_NULL;
    MPI_Request first_request = MPI_REQUEST_NULL;
    int last_key = MPI_KEYVAL_INVALID;
    int last_number = 0;
    int value = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int round = 0; round < 40; round++) {
        MPI_Comm comm;
        MPI_Datatype type;
        MPI_Request request;
        int key;
        MPI_Comm_dup(WORLD, &comm);
        MPI_Type_contiguous(2, MPI_INT, &type);
        MPI_Irecv(&value, 1, MPI_INT, rank, 0, comm, &request);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
        if (round == 0) {
            first_comm = comm;
            first_type = type;
            first_request = request;
        } else {
            CHECK(MPI_Comm_size(first_comm, &value) == MPI_ERR_COMM);
            CHECK(MPI_Type_size(first_type, &value) == MPI_ERR_TYPE);
            CHECK(MPI_Cancel(&first_request) == MPI_ERR_REQUEST);
            CHECK(MPI_Comm_set_attr(comm, last_key, NULL) == MPI_ERR_KEYVAL);
            CHECK(MPI_Comm_size(MPI_Comm_fromint(last_number), &value) == MPI_ERR_COMM);
        }
        last_key = key;
        last_number = MPI_Comm_toint(comm);
        CHECK(MPI_Comm_fromint(last_number) == comm);
        CHECK(MPI_Request_fromint(MPI_Request_toint(request)) == request);
        CHECK(MPI_Comm_set_attr(comm, key, NULL) == MPI_SUCCESS);
        MPI_Send(&round, 1, MPI_INT, rank, 0, comm);
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && value == round);
        MPI_Comm_free_keyval(&key);
        MPI_Type_free(&type);
        MPI_Comm_free(&comm);
    }
    CHECK(MPI_Comm_fromint(MPI_Comm_toint(WORLD)) == WORLD);
}

static void a_freed_communicators_message_reaches_no_successor(void)
{
    for (int round = 0; round < 4; round++) {
        MPI_Comm comm;
        int got = -1;
        MPI_Comm_dup(WORLD, &comm);
        MPI_Send(&round, 1, MPI_INT, right, 0, comm);
        MPI_Send(&round, 1, MPI_INT, right, 0, comm);
        MPI_Recv(&got, 1, MPI_INT, left, 0, comm, MPI_STATUS_IGNORE);
        CHECK(got == round);
        MPI_Probe(left, 0, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
    }
}

static void an_attribute_outlives_its_freed_key(void)
{
    int key, flag = 0;
    void *value = NULL;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    int freed = key;
    MPI_Comm_set_attr(WORLD, key, &flag);
    MPI_Comm_free_keyval(&key);
    CHECK(MPI_Comm_get_attr(WORLD, freed, &value, &flag) == MPI_SUCCESS && value == &flag);
    CHECK(MPI_Comm_delete_attr(WORLD, freed) == MPI_SUCCESS);
    CHECK(MPI_Comm_delete_attr(WORLD, freed) == MPI_ERR_KEYVAL);
}

static void a_partition_arrives_before_the_others_are_ready(void)
{
    int *sent = series(6, 10 * rank);
    int got[12] = {0};
    int flag = 0;
    MPI_Datatype spaced;
    MPI_Request both[2];
    MPI_Status statuses[2];
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Precv_init(got, 2, 3, spaced, left, 5, WORLD, MPI_INFO_NULL, &both[0]);
    MPI_Psend_init(sent, 3, 2, MPI_INT, right, 5, WORLD, MPI_INFO_NULL, &both[1]);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(2, both);
        MPI_Pready_range(1, 2, both[1]);
        for (flag = 0; !flag;)
            MPI_Parrived(both[0], 1, &flag);
        CHECK(got[6] == 10 * left + 3 && got[10] == 10 * left + 5);
        got[6] = -1;
        MPI_Parrived(both[0], 0, &flag);
        CHECK(!flag);
        MPI_Barrier(WORLD);
        MPI_Pready(0, both[1]);
        MPI_Waitall(2, both, statuses);
        CHECK(got[4] == 10 * left + 2 && got[5] == 0 && got[6] == -1);
        CHECK(statuses[0].MPI_SOURCE == left && statuses[0].MPI_TAG == 5);
    }
    MPI_Request_free(&both[0]);
    MPI_Request_free(&both[1]);
    MPI_Type_free(&spaced);
    free(sent);
}

/* Each rank sends to itself, so that a message stays in the buffer until it is received. */
static void a_flush_waits_only_for_its_own_buffers_earlier_messages(void)
{
    enum { LONG = 1 << 18 };
    int *numbers = series(LONG, 0);
    int flag = 1;
    void *address = NULL;
    MPI_Comm comm;
    MPI_Request flush;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(numbers, LONG, MPI_INT, rank, 0, comm);
    MPI_Comm_iflush_buffer(comm, &flush);
    MPI_Bsend(numbers, LONG, MPI_INT, rank, 1, comm);
    MPI_Buffer_flush();
    MPI_Recv(numbers, LONG, MPI_INT, rank, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Recv(numbers, LONG, MPI_INT, rank, 1, comm, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(comm, &address, &flag);
    CHECK(address == MPI_BUFFER_AUTOMATIC && is_series(numbers, LONG, 0));
    MPI_Comm_disconnect(&comm);
    free(numbers);
}

static void an_added_error_is_removed_from_the_inside_out(void)
{
    int class, code;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "mine");
    CHECK(MPI_Remove_error_class(class) == MPI_ERR_ARG &&
          MPI_Remove_error_code(code) == MPI_ERR_ARG);
    CHECK(MPI_Remove_error_string(code) == MPI_SUCCESS &&
          MPI_Remove_error_code(code) == MPI_SUCCESS);
    CHECK(MPI_Remove_error_class(class) == MPI_SUCCESS &&
          MPI_Error_class(code, &class) == MPI_ERR_ARG);
}

static void external32_has_the_standards_bytes(void)
{
    static const unsigned char right_bytes[22] = {255,  255,  255,      254, 0x3f,
                                                  0xff, 0x80, [20] = 1, 2};
    struct record {
        long narrowed;
        long double widened;
        short swapped;
    } given = {-2, 1.5L, 258}, got = {0};
    MPI_Aint places[] = {0, offsetof(struct record, widened), offsetof(struct record, swapped)};
    unsigned char bytes[sizeof right_bytes];
    MPI_Aint at = 0;
    MPI_Datatype type;
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, places,
                           (MPI_Datatype[]){MPI_LONG, MPI_LONG_DOUBLE, MPI_SHORT}, &type);
    MPI_Type_commit(&type);
    MPI_Pack_external("external32", &given, 1, type, bytes, sizeof bytes, &at);
    CHECK(at == sizeof bytes && memcmp(bytes, right_bytes, sizeof bytes) == 0);
    MPI_Unpack_external("external32", bytes, sizeof bytes, &(MPI_Aint){0}, &got, 1, type);
    CHECK(got.narrowed == -2 && got.widened == 1.5L && got.swapped == 258);
    MPI_Type_free(&type);
}

static void a_block_may_lie_one_byte_past_the_bottom(void)
{
    char bytes[2] = {3, 4}, got = 0;
    MPI_Aint address;
    MPI_Datatype absolute;
    MPI_Get_address(bytes, &address);
    MPI_Type_create_hindexed(1, (int[]){1}, &address, MPI_CHAR, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Scatterv(MPI_BOTTOM, (int[]){1}, (int[]){1}, absolute, &got, 1, MPI_CHAR, 0, MPI_COMM_SELF);
    CHECK(got == 4);
    MPI_Type_free(&absolute);
}

enum { PERSISTENT = 300 }; /* more than MB_COLL_TASKS would let run at once */

/* The standard promises this too, but the test programs must also pass on MPICH 4.0. */
static void persistent_collectives_start_in_any_order(void)
{
    static int given[PERSISTENT], got[PERSISTENT];
    MPI_Request requests[PERSISTENT], turned[PERSISTENT], between;
    for (int i = 0; i < PERSISTENT; i++) {
        if (i % 2 == 0)
            MPI_Allreduce_init(&given[i], &got[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL,
                               &requests[i]);
        else
            MPI_Scan_init(&given[i], &got[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL,
                          &requests[i]);
    }
    for (int round = 0; round < 2; round++) {
        int posted = 0;
        int blocking = 0;
        for (int i = 0; i < PERSISTENT; i++) {
            given[i] = i + round;
            turned[i] = requests[rank % 2 == round ? i : PERSISTENT - 1 - i];
        }
        int early = rank * PERSISTENT / size;
        MPI_Startall(early, turned);
        MPI_Iallreduce(&(int){-1}, &posted, 1, MPI_INT, MPI_SUM, WORLD, &between);
        MPI_Allreduce(&(int){-2}, &blocking, 1, MPI_INT, MPI_SUM, WORLD);
        MPI_Startall(PERSISTENT - early, turned + early);
        MPI_Waitall(PERSISTENT, requests, MPI_STATUSES_IGNORE);
        MPI_Wait(&between, MPI_STATUS_IGNORE);
        CHECK(posted == -size && blocking == -2 * size);
        for (int i = 0; i < PERSISTENT; i++)
            CHECK(got[i] == given[i] * (i % 2 == 0 ? size : rank + 1));
    }
    for (int i = 0; i < PERSISTENT; i++)
        MPI_Request_free(&requests[i]);
}

static int barriers;

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

static void a_profiler_sees_the_programs_calls_and_no_others(void)
{
    MPI_Comm copy;
    int before = barriers;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
    CHECK(barriers == before + 1);
}

MB_UNIT_MAIN(MPI_THREAD_SINGLE, stale_handles_and_absent_calls_are_errors,
             a_request_that_is_listed_twice_is_completed_once, a_freed_handle_names_no_later_object,
             a_freed_communicators_message_reaches_no_successor,
             an_attribute_outlives_its_freed_key, a_partition_arrives_before_the_others_are_ready,
             a_flush_waits_only_for_its_own_buffers_earlier_messages,
             an_added_error_is_removed_from_the_inside_out, external32_has_the_standards_bytes,
             a_block_may_lie_one_byte_past_the_bottom, persistent_collectives_start_in_any_order,
             a_profiler_sees_the_programs_calls_and_no_others)
