/* The cases, rules and planted faults of site/coll/. */
#include "conformance/cases/mpi/declare.h"

MB_RULES(
    MB_MPI_RULE(coll, results, "6.4 to §6.13", "1.0",
                "In every form, in place or not, a collective puts the blocks or the reduction "
                "that its definition names in each receive buffer, and changes nothing else."),
    MB_MPI_RULE(coll, signatures, "6.1", "1.0",
                "The ranks of a collective that moves data may use any datatypes whose signatures "
                "match, and holes stay as they were."),
    MB_MPI_RULE(coll, lists, "6.5 to §6.10", "1.0",
                "A collective with lists of counts and displacements uses each block where the "
                "lists say that it is."),
    MB_MPI_RULE(coll, ignored, "6.1", "1.0",
                "A collective makes no use of an argument that is not significant on the calling "
                "rank, nor of a buffer with no elements."),
    MB_MPI_RULE(coll, operators, "6.9.2", "1.0",
                "Each predefined operator gives the right value on every datatype that it allows, "
                "and MPI_MINLOC and MPI_MAXLOC settle a tie by the lower index."),
    MB_MPI_RULE(coll, user_operators, "6.9.5", "1.0",
                "A user's operator gets the datatype of the call, and its operands in rank order "
                "unless it commutes."),
    MB_MPI_RULE(coll, displaced, "6.9.5", "1.0",
                "A reduction with a user's operator works on a datatype whose data or lower bound "
                "lies before or after its address."),
    MB_MPI_RULE(coll, local, "6.9.7", "2.2",
                "MPI_Reduce_local combines two buffers into the second, and MPI_Op_commutative "
                "tells whether an operator commutes."),
    MB_MPI_RULE(coll, identical, "6.9.6", "1.0",
                "All ranks of an allreduce get the same result, even where it is rounded."),
    MB_MPI_RULE(coll, inter, "6.2.3", "2.0",
                "On an intercommunicator, a collective gives each group the data of the other."),
    MB_MPI_RULE(coll, outstanding, "6.12", "3.0",
                "Collectives that overlap in time are not confused with each other or with "
                "messages, and may be completed in any order."),
    MB_MPI_RULE(coll, starts_are_local, "6.12", "3.0",
                "Starting a non-blocking or persistent collective waits for no other rank."),
    MB_MPI_RULE(coll, start_order, "6.13", "4.0",
                "Each rank may start its persistent collectives in an order of its own."),
    MB_MPI_RULE(coll, restarts, "6.13", "4.0",
                "A persistent collective may be started any number of times, uses what its buffers "
                "hold at each start, and is idle in between."),
    MB_MPI_RULE(coll, freed_handles, "2.5.1", "3.0",
                "A collective that has been begun or initialised is not harmed when its datatypes "
                "or its operator are freed."),
    MB_MPI_RULE(coll, barrier, "6.3", "1.0",
                "No rank completes a barrier before every rank of its group, or of the other group "
                "of an intercommunicator, has entered it."))

MB_MPI_CASE(coll, sizes, .rule = "mpi_coll.results")
MB_MPI_CASE(coll, ranks, .rule = "mpi_coll.results", .ranks = 9)
MB_MPI_CASE(coll, hosts, .rule = "mpi_coll.results", .ranks = 4, .takes_all_ranks = true)
MB_MPI_CASE(coll, algorithms, .rule = "mpi_coll.results", .ranks = 4)
MB_MPI_CASE(coll, basic_types, .rule = "mpi_coll.signatures")
MB_MPI_CASE(coll, layouts, .rule = "mpi_coll.signatures")
MB_MPI_CASE(coll, lists, .rule = "mpi_coll.lists", .ranks = 4)
MB_MPI_CASE(coll, far_displacements, .rule = "mpi_coll.lists")
MB_MPI_CASE(coll, ignored_arguments, .rule = "mpi_coll.ignored", .ranks = 4)
MB_MPI_CASE(coll, operators, .rule = "mpi_coll.operators")
MB_MPI_CASE(coll, operators_chained, .rule = "mpi_coll.operators", .ranks = 4)
MB_MPI_CASE(coll, user_operators, .rule = "mpi_coll.user_operators", .ranks = 4)
#define DISPLACED .rule = "mpi_coll.displaced", .ranks = 4, .slow = true
MB_MPI_CASE(coll, displaced_reduce, DISPLACED)
MB_MPI_CASE(coll, displaced_allreduce, DISPLACED)
MB_MPI_CASE(coll, displaced_reduce_scatter, DISPLACED)
MB_MPI_CASE(coll, displaced_scan, DISPLACED)
MB_MPI_CASE(coll, local, .rule = "mpi_coll.local")
MB_MPI_CASE(coll, identical_results, .rule = "mpi_coll.identical", .ranks = 9)
MB_MPI_CASE(coll, intercommunicators, .rule = "mpi_coll.inter", .ranks = 4)
MB_MPI_CASE(coll, outstanding, .rule = "mpi_coll.outstanding", .ranks = 4)
MB_MPI_CASE(coll, starts_are_local, .rule = "mpi_coll.starts_are_local")
MB_MPI_CASE(coll, start_order, .rule = "mpi_coll.start_order", .ranks = 4)
MB_MPI_CASE(coll, restarts, .rule = "mpi_coll.restarts")
MB_MPI_CASE(coll, freed_handles, .rule = "mpi_coll.freed_handles")
MB_MPI_CASE(coll, barrier, .rule = "mpi_coll.barrier", .ranks = 9)

#define FAULT(id, cases, sentence) MB_MPI_FAULT(coll, id, cases, sentence)

static struct mb_fault faults[] = {
    FAULT(long_broadcast, "mpi_coll/sizes",
          "MPI_Bcast of 4 KiB or more leaves out the last element"),
    FAULT(five_ranks, "mpi_coll/ranks", "MPI_Allgather on five ranks swaps the first two blocks"),
    FAULT(reordered_scan, "mpi_coll/hosts", "MPI_Scan follows the order of MPI_COMM_WORLD"),
    FAULT(inclusive_exscan, "mpi_coll/algorithms", "MPI_Exscan on four ranks is inclusive"),
    FAULT(char_gather, "mpi_coll/basic_types", "MPI_Igather takes MPI_CHAR for an empty type"),
    FAULT(flat_scatter, "mpi_coll/layouts",
          "MPI_Scatter ignores the order of a type that has no gaps"),
    FAULT(packed_gatherv, "mpi_coll/lists", "MPI_Gatherv ignores its displacements"),
    FAULT(narrow_displacements, "mpi_coll/far_displacements",
          "MPI_Allgatherv works out offsets in 32 bits"),
    FAULT(checks_ignored_type, "mpi_coll/ignored_arguments",
          "MPI_Gather checks the receive type on every rank"),
    FAULT(signed_maximum, "mpi_coll/operators",
          "MPI_Ireduce compares MPI_UNSIGNED_SHORT as signed"),
    FAULT(third_operand, "mpi_coll/operators_chained",
          "MPI_Iexscan with MPI_MAX on three ranks gives the minimum"),
    FAULT(assumes_commuting, "mpi_coll/user_operators",
          "MPI_Allreduce takes a user's operands in reverse order"),
    FAULT(displaced_reduce, "mpi_coll/displaced_reduce",
          "MPI_Reduce leaves out an item of a type that does not begin at its address"),
    FAULT(displaced_allreduce, "mpi_coll/displaced_allreduce",
          "MPI_Allreduce leaves out an item of a type that does not begin at its address"),
    FAULT(displaced_reduce_scatter, "mpi_coll/displaced_reduce_scatter",
          "MPI_Reduce_scatter_block does nothing for a type that does not begin at its address"),
    FAULT(displaced_scan, "mpi_coll/displaced_scan",
          "MPI_Scan leaves out an item of a type that does not begin at its address"),
    FAULT(vector_remainder, "mpi_coll/local",
          "MPI_Reduce_local leaves out the remainder of a long MPI_BXOR"),
    FAULT(own_rounding, "mpi_coll/identical_results",
          "MPI_Allreduce rounds a sum another way on the last rank"),
    FAULT(own_group, "mpi_coll/intercommunicators",
          "MPI_Allreduce on an intercommunicator gives a rank its own operands"),
    FAULT(stray_message, "mpi_coll/outstanding",
          "MPI_Ibarrier sends a message that the program can receive"),
    FAULT(blocking_start, "mpi_coll/starts_are_local", "MPI_Ibarrier waits for the other ranks"),
    FAULT(matched_by_start, "mpi_coll/start_order",
          "persistent allreduces are matched in the order of their starts"),
    FAULT(stale_restart, "mpi_coll/restarts",
          "a persistent allreduce does nothing at its third start"),
    FAULT(late_type, "mpi_coll/freed_handles",
          "MPI_Ibcast loses the layout of a type that is freed meanwhile"),
    FAULT(early_exit, "mpi_coll/barrier", "MPI_Barrier on two ranks does not wait"),
};
MB_FAULTS(faults)
