/* The cases, rules and planted faults of site/comm/. */
#include "conformance/cases/mpi/declare.h"

MB_RULES(
    MB_MPI_RULE(comm, groups, "7.3", "1.0",
                "Each group constructor gives the members that its definition names, in that "
                "order, and groups are compared and translated by their members."),
    MB_MPI_RULE(comm, constructors, "7.4.2", "1.0",
                "A new communicator has the groups that its constructor's arguments name, in that "
                "order, and any other rank gets MPI_COMM_NULL."),
    MB_MPI_RULE(comm, split_type, "7.4.2", "3.0",
                "MPI_Comm_split_type divides the ranks that take part into disjoint "
                "communicators, in the order of their keys."),
    MB_MPI_RULE(comm, compare, "7.4.1", "1.0",
                "MPI_Comm_compare tells identical, congruent, similar and unequal communicators "
                "apart."),
    MB_MPI_RULE(comm, inter, "7.6.2", "1.0",
                "An intercommunicator joins the groups of its two leaders, and merging it puts "
                "the low group first."),
    MB_MPI_RULE(comm, contexts, "7.2.2", "1.0",
                "A message is received only on its own communicator, and making a communicator "
                "neither takes nor adds one."),
    MB_MPI_RULE(comm, idup, "7.4.2", "3.0",
                "Starting a non-blocking duplication waits for no other rank, and it may overlap "
                "others and collectives."),
    MB_MPI_RULE(comm, free, "7.4.3", "1.0",
                "Freeing a communicator releases it, and operations that use it go on working."),
    MB_MPI_RULE(comm, attributes, "7.7.2", "1.0",
                "A communicator keeps its attributes, only duplication copies them, and each "
                "callback runs once with the attribute's own arguments."),
    MB_MPI_RULE(comm, finalize, "11.2.4", "2.2",
                "MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the latest "
                "first."),
    MB_MPI_RULE(comm, names, "7.8", "2.0",
                "A communicator has the name that it was last given, cut to fit, and passes it to "
                "no other."),
    MB_MPI_RULE(comm, info, "10", "2.0",
                "An info object holds the last value of each key, and gives as much of it as "
                "fits."),
    MB_MPI_RULE(comm, hints, "7.4.4", "3.0",
                "A communicator reports no assertion that was not made on it, and keeps the hints "
                "that a call does not name."),
    MB_MPI_RULE(comm, error_handlers, "9.3.1", "1.0",
                "A communicator calls the error handler that it was last given. A duplicate and a "
                "merged intercommunicator begin with their parent's."),
    MB_MPI_ADVISORY(comm, inherited_handlers, "9.3.1", "1.0",
                    "Every new communicator begins with its parent's error handler."),
    MB_MPI_RULE(comm, error_codes, "9.4 and §9.5.1", "2.0",
                "Each error code has its class and its string, and so have those that a program "
                "adds."),
    MB_MPI_RULE(comm, environment, "9.1 and §9.6", "1.0",
                "A library reports its version, processor, state and greatest tag truly, and its "
                "clock counts seconds."),
    MB_MPI_RULE(comm, memory, "9.2", "2.0",
                "MPI_Alloc_mem gives usable memory, aligned for every predefined datatype."),
    MB_MPI_ADVISORY(comm, aligned_memory, "9.2", "4.0",
                    "MPI_Alloc_mem follows the hint mpi_minimum_memory_alignment."),
    MB_MPI_RULE(comm, sessions, "11.3", "4.0",
                "A session has the process sets mpi://WORLD and mpi://SELF, and their groups make "
                "working communicators."),
    MB_MPI_ADVISORY(comm, erroneous_stale_message, "7.4.3", "1.0",
                    "A message that was never received does not show on a later communicator."),
    MB_MPI_ADVISORY(comm, erroneous_arguments, "9.3 and §9.4", "1.0",
                    "A call with an invalid argument raises an error of that argument's class on "
                    "its communicator, which stays usable."))

MB_MPI_CASE(comm, groups, .rule = "mpi_comm.groups", .ranks = 9)
MB_MPI_CASE(comm, split, .rule = "mpi_comm.constructors", .ranks = 4)
MB_MPI_CASE(comm, create, .rule = "mpi_comm.constructors", .ranks = 4)
MB_MPI_CASE(comm, dup, .rule = "mpi_comm.constructors", .ranks = 4)
MB_MPI_CASE(comm, many_ranks, .rule = "mpi_comm.constructors", .ranks = 9)
MB_MPI_CASE(comm, split_type, .rule = "mpi_comm.split_type", .ranks = 4)
MB_MPI_CASE(comm, compare, .rule = "mpi_comm.compare", .ranks = 4)
MB_MPI_CASE(comm, intercommunicators, .rule = "mpi_comm.inter", .ranks = 4)
MB_MPI_CASE(comm, contexts, .rule = "mpi_comm.contexts")
MB_MPI_CASE(comm, overlapping_dups, .rule = "mpi_comm.idup", .ranks = 4)
MB_MPI_CASE(comm, free, .rule = "mpi_comm.free")
MB_MPI_CASE(comm, attributes, .rule = "mpi_comm.attributes")
MB_MPI_CASE(comm, finalize, .rule = "mpi_comm.finalize", .fresh_ranks = true)
MB_MPI_CASE(comm, names, .rule = "mpi_comm.names")
MB_MPI_CASE(comm, info, .rule = "mpi_comm.info")
MB_MPI_CASE(comm, hints, .rule = "mpi_comm.hints")
MB_MPI_CASE(comm, error_handlers, .rule = "mpi_comm.error_handlers")
MB_MPI_CASE(comm, inherited_handlers, .rule = "mpi_comm.inherited_handlers")
MB_MPI_CASE(comm, error_codes, .rule = "mpi_comm.error_codes")
MB_MPI_CASE(comm, environment, .rule = "mpi_comm.environment")
MB_MPI_CASE(comm, memory, .rule = "mpi_comm.memory")
MB_MPI_CASE(comm, aligned_memory, .rule = "mpi_comm.aligned_memory")
MB_MPI_CASE(comm, sessions, .rule = "mpi_comm.sessions", .ranks = 4)
MB_MPI_CASE(comm, stale_message, .rule = "mpi_comm.erroneous_stale_message", .fresh_ranks = true)
MB_MPI_CASE(comm, bad_arguments, .rule = "mpi_comm.erroneous_arguments")

#define FAULT(id, cases, sentence) MB_MPI_FAULT(comm, id, cases, sentence)

static struct mb_fault faults[] = {
    FAULT(second_order, "mpi_comm/groups", "MPI_Group_intersection has the second group's order"),
    FAULT(short_colours, "mpi_comm/split", "MPI_Comm_split sees only 16 bits of a colour"),
    FAULT(parent_order, "mpi_comm/create", "MPI_Comm_create_group has its parent's order"),
    FAULT(merged_dup, "mpi_comm/dup", "MPI_Comm_dup_with_info merges an intercommunicator"),
    FAULT(seven_ranks, "mpi_comm/many_ranks", "MPI_Comm_split on seven ranks reverses ties"),
    FAULT(ignored_key, "mpi_comm/split_type", "MPI_Comm_split_type ignores its key"),
    FAULT(order_unseen, "mpi_comm/compare",
          "MPI_Comm_compare ignores the order in an intercommunicator"),
    FAULT(high_first, "mpi_comm/intercommunicators",
          "MPI_Intercomm_merge puts the high group first"),
    FAULT(stray_message, "mpi_comm/contexts",
          "MPI_Comm_dup_with_info sends a message that the program can receive"),
    FAULT(blocking_idup, "mpi_comm/overlapping_dups", "MPI_Comm_idup waits for the other ranks"),
    FAULT(dropped_receive, "mpi_comm/free", "MPI_Comm_free frees a pending receive"),
    FAULT(lost_attributes, "mpi_comm/attributes", "MPI_Comm_dup_with_info copies no attribute"),
    FAULT(self_not_freed, "mpi_comm/finalize",
          "attributes of MPI_COMM_SELF are kept on MPI_COMM_WORLD"),
    FAULT(trimmed_name, "mpi_comm/names", "MPI_Comm_set_name drops leading spaces"),
    FAULT(byte_length, "mpi_comm/info", "MPI_Info_get_valuelen counts in seven bits"),
    FAULT(invented_hint, "mpi_comm/hints", "MPI_Comm_get_info always reports an assertion"),
    FAULT(lost_handler, "mpi_comm/error_handlers,mpi_comm/inherited_handlers",
          "MPI_Comm_dup and MPI_Comm_split leave out the error handler"),
    FAULT(own_class, "mpi_comm/error_codes", "an added error code is its own class"),
    FAULT(counted_null, "mpi_comm/environment",
          "MPI_Get_processor_name counts the terminating null"),
    FAULT(unaligned_memory, "mpi_comm/memory,mpi_comm/aligned_memory",
          "MPI_Alloc_mem aligns to only 4 bytes"),
    FAULT(one_set, "mpi_comm/sessions", "every process set has the group of mpi://WORLD"),
    FAULT(reused_context, "mpi_comm/attributes,mpi_comm/stale_message",
          "MPI_Comm_dup reuses a freed communicator with its messages"),
    FAULT(vague_class, "mpi_comm/error_codes,mpi_comm/bad_arguments",
          "an invalid root has the class MPI_ERR_ARG"),
};
MB_FAULTS(faults)
