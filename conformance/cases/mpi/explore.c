/* The rules and the planted faults of the generator, whose case is in conformance/generator. */
#include "conformance/cases/mpi/declare.h"

MB_RULES(MB_MPI_RULE(explore, requests, "3.7", "1.0",
                     "In any correct program, each message reaches its receive with the right data "
                     "and status, whatever else is pending."),
         MB_MPI_RULE(explore, datatypes, "5.1.11", "1.0",
                     "In any correct program, a message moves the elements that its two type maps "
                     "name, and changes no other byte."),
         MB_MPI_RULE(explore, collectives, "6.1", "1.0",
                     "In any correct program, a collective ends and leaves each buffer as its "
                     "definition says, whatever else is pending."),
         MB_MPI_RULE(explore, communicators, "7.4", "1.0",
                     "In any correct program, communicators can be made and freed while other "
                     "operations are pending."),
         MB_MPI_RULE(explore, windows, "12.7", "2.0",
                     "In any correct program, accesses that do not conflict have taken effect, and "
                     "changed no other byte, once their epoch is closed."))

#define FAULT(id, sentence) MB_MPI_FAULT(explore, id, "mpi_explore/random_programs", sentence)

static struct mb_fault faults[] = {
    FAULT(short_behind_receive, "MPI_Sendrecv sends an item less while a receive is pending"),
    FAULT(hang_behind_receive, "MPI_Sendrecv_replace hangs while a receive is pending"),
    FAULT(reduction_over_receive,
          "a blocking reduction gets a bit wrong while a receive is pending"),
    FAULT(freed_type_tag, "a receive whose datatype was freed meanwhile reports no tag"),
    FAULT(free_over_send, "MPI_Comm_free aborts while a synchronous send is pending"),
    FAULT(stride_lost, "MPI_Type_create_hvector of a derived type takes a negative stride for 0"),
    FAULT(count_of_derived, "MPI_Get_count gives one less for over 100 items of a derived type"),
    FAULT(operator_commutes, "MPI_Op_create takes every operator for a commutative one"),
    FAULT(gatherv_in_order, "MPI_Igatherv puts its blocks one after another"),
    FAULT(split_ignores_key,
          "MPI_Comm_split of another communicator than the world ignores the key"),
    FAULT(rput_lost, "MPI_Rput of a derived type does nothing"),
    FAULT(swap_refused, "MPI_Compare_and_swap on a dynamic window never swaps"),
};
MB_FAULTS(faults)
