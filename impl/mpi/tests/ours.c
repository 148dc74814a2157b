/* What only our library promises: no crash on a stale handle, and no pretending. */
#include "check.h"

static void stale_handles_and_absent_calls_are_errors(void)
{
    MPI_Comm comm;
    MPI_Win win;
    MPI_Request request = (MPI_Request)&comm;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    CHECK(MPI_Barrier(stale) == MPI_ERR_COMM);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_ERR_REQUEST);
    CHECK(MPI_Send(&rank, 1, (MPI_Datatype)WORLD, 0, 0, WORLD) == MPI_ERR_TYPE);
    CHECK(MPI_Bsend(&rank, 1, MPI_INT, 0, 0, WORLD) == MPI_ERR_BUFFER);
    CHECK(MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win) == MPI_ERR_UNSUPPORTED_OPERATION);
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
             a_freed_handle_names_no_later_object, persistent_collectives_start_in_any_order,
             a_profiler_sees_the_programs_calls_and_no_others)
