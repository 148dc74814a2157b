/* The cases, rules and planted faults of site/thread/. */
#include "conformance/cases/mpi/declare.h"

MB_RULES(
    MB_MPI_RULE(thread, level, "11.2.1", "2.0",
                "MPI_Query_thread gives the provided level in every thread, and MPI_Is_thread_main "
                "is true only in the one that started MPI."),
    MB_MPI_RULE(
        thread, messages, "11.6.1", "2.0",
        "Sends, receives and probes from several threads act as if they were made in some order."),
    MB_MPI_RULE(thread, waits, "11.6.1", "2.0",
                "Threads complete their own requests at the same time, and one that is blocked "
                "does not hold up the thread that will release it."),
    MB_MPI_RULE(thread, cancel, "3.8.4", "2.0",
                "A receive that one thread cancels while another delivers its message is either "
                "cancelled or filled, never both."),
    MB_MPI_RULE(thread, partitions, "4.2.1", "4.0",
                "Several threads may mark and test the partitions of one request."),
    MB_MPI_RULE(thread, collectives, "11.6.2", "2.0",
                "Threads may run collectives at the same time on different communicators."),
    MB_MPI_RULE(
        thread, objects, "11.6.1", "2.0",
        "Threads may make, use and free communicators, datatypes and attributes at the same time."),
    MB_MPI_RULE(thread, windows, "11.6.1", "2.0",
                "Threads may access one window in a shared epoch, or windows of their own, and "
                "atomic calls stay atomic."))

MB_MPI_CASE(thread, level, .rule = "mpi_thread.level", .threads = true)
MB_MPI_CASE(thread, blocking, .rule = "mpi_thread.messages", .threads = true)
MB_MPI_CASE(thread, sharing, .rule = "mpi_thread.messages", .threads = true)
MB_MPI_CASE(thread, waits, .rule = "mpi_thread.waits", .threads = true)
MB_MPI_CASE(thread, blocked, .rule = "mpi_thread.waits", .threads = true)
MB_MPI_CASE(thread, cancel, .rule = "mpi_thread.cancel", .threads = true)
MB_MPI_CASE(thread, partitions, .rule = "mpi_thread.partitions", .threads = true)
MB_MPI_CASE(thread, collectives, .rule = "mpi_thread.collectives", .threads = true)
MB_MPI_CASE(thread, communicators, .rule = "mpi_thread.objects", .threads = true)
MB_MPI_CASE(thread, datatypes, .rule = "mpi_thread.objects", .threads = true)
MB_MPI_CASE(thread, attributes, .rule = "mpi_thread.objects", .threads = true)
MB_MPI_CASE(thread, shared_window, .rule = "mpi_thread.windows", .threads = true)
MB_MPI_CASE(thread, own_windows, .rule = "mpi_thread.windows", .threads = true)

static struct mb_fault faults[] = {
    MB_MPI_FAULT(thread, all_main, "mpi_thread/level",
                 "every thread is told that it is the main one"),
    MB_MPI_FAULT(thread, shared_status, "mpi_thread/blocking,mpi_thread/sharing",
                 "threads share the status of MPI_Recv"),
    MB_MPI_FAULT(thread, probe_then_match, "mpi_thread/sharing",
                 "MPI_Mprobe probes first and matches later"),
    MB_MPI_FAULT(thread, testsome_status, "mpi_thread/waits",
                 "in other threads, MPI_Testsome mixes up two statuses"),
    MB_MPI_FAULT(thread, spurious_wakeup, "mpi_thread/blocked",
                 "in other threads, MPI_Waitsome may return with nothing"),
    MB_MPI_FAULT(thread, cancel_after_match, "mpi_thread/cancel",
                 "a cancel that comes too late sometimes reports success"),
    MB_MPI_FAULT(thread, parrived_early, "mpi_thread/partitions",
                 "in other threads, MPI_Parrived always gives a flag"),
    MB_MPI_FAULT(thread, shared_scratch, "mpi_thread/collectives",
                 "MPI_Allreduce sometimes gives an element of another call's result"),
    MB_MPI_FAULT(thread, shared_context, "mpi_thread/communicators",
                 "two threads' calls of MPI_Comm_split get one context"),
    MB_MPI_FAULT(thread, shared_stride, "mpi_thread/datatypes",
                 "threads share the stride of MPI_Type_vector"),
    MB_MPI_FAULT(thread, shared_attribute, "mpi_thread/attributes",
                 "threads share the value of MPI_Comm_set_attr"),
    MB_MPI_FAULT(thread, lost_update, "mpi_thread/shared_window",
                 "MPI_Fetch_and_op sometimes loses its update"),
    MB_MPI_FAULT(thread, lost_put, "mpi_thread/shared_window,mpi_thread/own_windows",
                 "a put from another thread is sometimes lost"),
};
MB_FAULTS(faults)
