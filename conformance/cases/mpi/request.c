/* The cases, rules and planted faults of site/request/. */
#include "conformance/cases/mpi/declare.h"

MB_RULES(
    MB_MPI_RULE(request, sends, "3.4", "1.0",
                "A send of any mode and form delivers what its buffer held when it started. A "
                "synchronous one waits for its receive, and a buffered one does not."),
    MB_MPI_RULE(request, receives, "3.2.4", "1.0",
                "A receive of any form writes its message and nothing more, and its status gives "
                "the source, the tag and the count."),
    MB_MPI_RULE(
        request, layouts, "3.3.1", "1.0",
        "A send and a receive of any form may lay out the same sequence of types differently."),
    MB_MPI_RULE(request, envelopes, "3.2.3", "1.0",
                "Every tag up to MPI_TAG_UB is carried whole, ranks are the communicator's, and a "
                "process may send to itself."),
    MB_MPI_RULE(request, order, "3.5", "1.0",
                "Messages of one sender match in the order in which their sends and receives were "
                "started, whatever their modes and forms."),
    MB_MPI_RULE(request, buffers, "3.6", "1.0",
                "Buffered sends fit in the space that the standard's model needs, flushing or "
                "detaching empties it, and detaching returns its address and size."),
    MB_MPI_RULE(request, sendrecv, "3.2.7", "1.0",
                "A send-receive of any form acts as a send beside a receive, and has the status of "
                "the receive."),
    MB_MPI_RULE(request, completion, "3.7.5", "1.0",
                "The wait and test calls give each finished request once, with its status, and "
                "treat null and inactive requests as having an empty one."),
    MB_MPI_ADVISORY(request, erroneous_truncation, "3.7.5", "1.0",
                    "A call that completes a truncated receive reports the error, in the status if "
                    "it takes several, and keeps a persistent request."),
    MB_MPI_RULE(request, freed, "3.7.3", "1.0",
                "A send whose request is freed while it is active still delivers its message."),
    MB_MPI_RULE(request, probes, "3.8", "1.0",
                "A probe gives the status of the message that a receive would get, and a matched "
                "probe keeps that message from all others."),
    MB_MPI_RULE(request, cancel, "3.8.4", "1.0",
                "A cancelled operation either takes full effect or has none, its status says "
                "which, and a persistent request can be started again."),
    MB_MPI_RULE(request, null_process, "3.10", "1.0",
                "Communication with MPI_PROC_NULL has no effect, and the status of a receive or "
                "probe has that source, MPI_ANY_TAG and a count of 0."),
    MB_MPI_RULE(request, partitioned, "4.2", "4.0",
                "Partitions may be marked ready in any order and be counted differently at the two "
                "ends, and one that MPI_Parrived reports holds its data."),
    MB_MPI_RULE(request, generalized, "13.2", "2.0",
                "A generalized request completes only when the user says so, and its callbacks run "
                "when the standard says, free_fn just once."),
    MB_MPI_RULE(request, status, "13.3", "2.0",
                "What is set in a status is what the calls that read it give."),
    MB_MPI_RULE(request, large, "3.2.2", "1.0",
                "A message of more than 2 GiB arrives whole, and its count is right or, where an "
                "int cannot hold it, MPI_UNDEFINED."))

MB_MPI_CASE(request, sends, .rule = "mpi_request.sends")
MB_MPI_CASE(request, receives, .rule = "mpi_request.receives")
MB_MPI_CASE(request, layouts, .rule = "mpi_request.layouts")
MB_MPI_CASE(request, envelopes, .rule = "mpi_request.envelopes")
MB_MPI_CASE(request, order, .rule = "mpi_request.order")
MB_MPI_CASE(request, buffers, .rule = "mpi_request.buffers")
MB_MPI_CASE(request, sendrecv, .rule = "mpi_request.sendrecv")
MB_MPI_CASE(request, sendrecv_ring, .rule = "mpi_request.sendrecv", .ranks = 4,
            .takes_all_ranks = true)
MB_MPI_CASE(request, completion, .rule = "mpi_request.completion")
MB_MPI_CASE(request, errors, .rule = "mpi_request.erroneous_truncation")
MB_MPI_CASE(request, freed, .rule = "mpi_request.freed")
MB_MPI_CASE(request, probes, .rule = "mpi_request.probes")
MB_MPI_CASE(request, cancel, .rule = "mpi_request.cancel")
MB_MPI_CASE(request, cancel_send, .rule = "mpi_request.cancel")
MB_MPI_CASE(request, null_process, .rule = "mpi_request.null_process")
MB_MPI_CASE(request, partitioned, .rule = "mpi_request.partitioned")
MB_MPI_CASE(request, partitioned_null, .rule = "mpi_request.null_process")
MB_MPI_CASE(request, generalized, .rule = "mpi_request.generalized")
MB_MPI_CASE(request, status, .rule = "mpi_request.status")
MB_MPI_CASE(request, large, .rule = "mpi_request.large", .slow = true)

static struct mb_fault faults[] = {
    MB_MPI_FAULT(request, ssend_init_standard, "mpi_request/sends",
                 "MPI_Ssend_init makes a standard send"),
    MB_MPI_FAULT(request, mrecv_count, "mpi_request/receives",
                 "MPI_Mrecv reports too small a count above 64 KiB"),
    MB_MPI_FAULT(request, irsend_derived, "mpi_request/layouts",
                 "MPI_Irsend leaves out the last item of a derived type"),
    MB_MPI_FAULT(request, tag_narrowed, "mpi_request/envelopes",
                 "MPI_Recv reports 15 bits of the tag"),
    MB_MPI_FAULT(request, matches_at_init, "mpi_request/order",
                 "a persistent receive takes its place in the queue when it is made"),
    MB_MPI_FAULT(request, detach_aligns, "mpi_request/buffers",
                 "MPI_Buffer_detach rounds the size down"),
    MB_MPI_FAULT(request, replace_clears, "mpi_request/sendrecv",
                 "MPI_Sendrecv_replace from MPI_PROC_NULL clears the buffer"),
    MB_MPI_FAULT(request, replace_source, "mpi_request/sendrecv_ring",
                 "MPI_Sendrecv_replace reports its destination as the source"),
    MB_MPI_FAULT(request, testany_inactive, "mpi_request/completion",
                 "MPI_Testany gives no flag when no request is active"),
    MB_MPI_FAULT(request, waitsome_index, "mpi_request/completion",
                 "MPI_Waitsome keeps 8 bits of an index"),
    MB_MPI_FAULT(request, waitall_tells_nothing, "mpi_request/completion,mpi_request/errors",
                 "MPI_Waitall fills in no status, and returns success when a request fails"),
    MB_MPI_FAULT(request, free_keeps_handle, "mpi_request/freed",
                 "MPI_Request_free leaves the handle of an unfinished request"),
    MB_MPI_FAULT(request, improbe_tag, "mpi_request/probes",
                 "MPI_Improbe reports the tag that was asked for"),
    MB_MPI_FAULT(request, cancel_sticks, "mpi_request/cancel",
                 "an inactive request stays marked as cancelled"),
    MB_MPI_FAULT(request, cancel_pretends, "mpi_request/cancel_send",
                 "a send is reported as cancelled, and is delivered too"),
    MB_MPI_FAULT(request, null_source, "mpi_request/null_process",
                 "a receive from MPI_PROC_NULL reports source 0"),
    MB_MPI_FAULT(request, parrived_early, "mpi_request/partitioned",
                 "MPI_Parrived always reports the first partition"),
    MB_MPI_FAULT(request, precv_refuses_null, "mpi_request/partitioned_null",
                 "MPI_Precv_init refuses MPI_PROC_NULL"),
    MB_MPI_FAULT(request, grequest_incomplete, "mpi_request/generalized",
                 "cancel_fn is never told that the request is complete"),
    MB_MPI_FAULT(request, elements_narrowed, "mpi_request/status",
                 "MPI_Status_set_elements_x keeps 31 bits"),
    MB_MPI_FAULT(request, length_wraps, "mpi_request/large",
                 "MPI_Send keeps 31 bits of the length in bytes"),
};
MB_FAULTS(faults)
