/* The cases, rules and planted faults of site/window/. */
#include "conformance/cases/mpi/declare.h"

#define RULE(...) MB_MPI_RULE(window, __VA_ARGS__)

MB_RULES(
    RULE(fence, "12.5.1", "2.0",
         "Accesses between two fences reach a window only after its owner's first fence, and are "
         "complete after the second, whatever true assertions the fences make."),
    RULE(post_start, "12.5.2", "2.0",
         "Accesses after MPI_Win_start reach a window only once it is posted, are complete at the "
         "origin after MPI_Win_complete, and at the target when its wait or test ends."),
    RULE(lock, "12.5.3", "2.0",
         "Accesses under a lock are complete at both ends when it is unlocked, and at the origin "
         "when their requests are."),
    RULE(flush, "12.5.4", "3.0",
         "A flush completes earlier accesses at both ends, and a local flush at the origin."),
    RULE(successions, "12.5", "2.0",
         "An epoch of any kind may follow one of any other, whose assertions do not outlast it."),
    RULE(null_target, "12.3", "2.1",
         "An access whose target is MPI_PROC_NULL succeeds and changes no memory."),
    RULE(moves, "12.3", "2.0",
         "An access moves the elements that its datatypes name, of any number and layout, and "
         "changes no other byte."),
    RULE(many_accesses, "12.5", "2.0",
         "An epoch may hold any number of accesses, and every one of them takes effect."),
    RULE(operators, "12.3.4", "2.0",
         "An accumulate applies any predefined operator to each type that allows it, and one that "
         "fetches gives the values from before."),
    RULE(
        compare_and_swap, "12.3.4.4", "3.0",
        "MPI_Compare_and_swap gives the old value, and replaces it just when it is the same as the "
        "one to compare."),
    RULE(hints, "12.2.1", "2.0", "True hints do not change what a window's accesses do."),
    RULE(placement, "12.2.1", "2.0",
         "Each rank chooses its own window's address, size and unit, and an access lands so many "
         "of the target's units past the target's base."),
    RULE(groups, "12.2", "2.0",
         "Any intracommunicator may make a window, in which any ranks may access any others, with "
         "one kind of epoch after another."),
    RULE(atomicity, "12.7.1", "2.0",
         "Concurrent accumulates of one type and operator act on each element one at a time."),
    RULE(ordering, "12.7.2", "3.0",
         "By default, one origin's accumulates to one place read and write it in the order of the "
         "calls."),
    RULE(exclusion, "12.5.3", "2.0",
         "While one rank holds an exclusive lock on a window, no other accesses it under a lock."),
    RULE(free_waits, "12.2.5", "2.0",
         "MPI_Win_free does not return while other ranks may still access the window under a "
         "lock."),
    RULE(shared, "12.2.3", "3.0",
         "MPI_Win_shared_query gives each rank's memory for loads and stores, and by default a "
         "shared window's segments follow one another in rank order."),
    RULE(dynamic, "12.2.4", "3.0",
         "Memory that is attached to a dynamic window is reached by its address, as regions come "
         "and go."),
    RULE(attributes, "12.2.6", "2.0",
         "A window tells its base, size, unit, flavor, memory model and group, and since MPI 4.0 "
         "memory that it allocated is aligned for every predefined type."),
    RULE(keys, "7.7.3", "2.0",
         "A window keeps a program's attributes, and runs the delete function when one is replaced "
         "or deleted, or the window is freed."),
    RULE(names, "7.8", "2.0", "A window keeps a copy of the name that it was given last."),
    RULE(info, "12.2.7", "3.0",
         "MPI_Win_get_info gives a new object in which each hint has its default or the value that "
         "the program gave it."),
    RULE(handlers, "12.6.1", "2.0",
         "A new window has MPI_ERRORS_ARE_FATAL, and a handler that replaces it is called with the "
         "window and the error's code."))

#define CASE(id, ...) MB_MPI_CASE(window, id, .rule = "mpi_window." #id, __VA_ARGS__)

CASE(fence)
CASE(post_start)
CASE(lock)
CASE(flush)
CASE(successions)
CASE(null_target)
MB_MPI_CASE(window, sizes, .rule = "mpi_window.moves")
MB_MPI_CASE(window, layouts, .rule = "mpi_window.moves")
CASE(many_accesses)
CASE(operators)
MB_MPI_CASE(window, padded_pairs, .rule = "mpi_window.operators")
CASE(compare_and_swap)
CASE(hints)
CASE(placement)
CASE(groups, .ranks = 9)
CASE(atomicity, .takes_all_ranks = true)
CASE(ordering)
CASE(exclusion)
MB_MPI_CASE(window, contended_locks, .rule = "mpi_window.exclusion", .ranks = 4,
            .takes_all_ranks = true)
CASE(free_waits)
CASE(shared, .ranks = 4)
CASE(dynamic)
CASE(attributes)
CASE(keys)
CASE(names)
CASE(info)
CASE(handlers)

#define FAULT(id, case, sentence) MB_MPI_FAULT(window, id, "mpi_window/" case, sentence)

static struct mb_fault faults[] = {
    FAULT(asserted_fence, "fence", "a put is lost after a fence with MPI_MODE_NOPRECEDE"),
    FAULT(early_test, "post_start", "MPI_Win_test does not wait for the origins"),
    FAULT(unchecked_lock, "lock", "an accumulate is lost under a lock with MPI_MODE_NOCHECK"),
    FAULT(flush_skips_put, "flush", "a put waits for MPI_Win_unlock_all, in spite of a flush"),
    FAULT(fence_after_lock, "successions", "a put between fences is lost in a window once locked"),
    FAULT(null_get_writes, "null_target", "a get from MPI_PROC_NULL changes its buffer"),
    FAULT(long_get, "sizes", "MPI_Rget of over 512 KiB leaves out the last byte"),
    FAULT(negative_bound, "layouts",
          "an accumulate replaces if the target's type has a negative lower bound"),
    FAULT(many_gets, "many_accesses", "every 128th MPI_Rget of one element fetches nothing"),
    FAULT(signed_minimum, "operators",
          "MPI_Fetch_and_op takes the minimum of unsigned shorts as if they had signs"),
    FAULT(last_pair, "padded_pairs", "an accumulate of MPI_DOUBLE_INT leaves out the last pair"),
    FAULT(half_swap, "compare_and_swap", "a compare-and-swap of a long acts on an int"),
    FAULT(hint_halves_unit, "hints", "MPI_Win_allocate halves the unit if it is given hints"),
    FAULT(aligned_base, "placement", "MPI_Win_create rounds its base down to a multiple of 8"),
    FAULT(seventh_rank, "groups", "a put to the last rank of a window of seven is lost"),
    FAULT(torn_fetch_and_add, "atomicity", "a fetch-and-add of an int is a read and then a write"),
    FAULT(late_fetch, "ordering", "a short MPI_Get_accumulate reads after its own write"),
    FAULT(shared_for_exclusive, "exclusion,mpi_window/contended_locks", "every lock is shared"),
    FAULT(early_free, "free_waits", "MPI_Win_free reuses allocated memory before others are done"),
    FAULT(null_is_first, "shared", "MPI_Win_shared_query takes MPI_PROC_NULL for rank 0"),
    FAULT(stale_region, "dynamic", "a get leaves out its last byte once memory has been detached"),
    FAULT(shared_flavor, "attributes", "a shared window has the flavor of an allocated one"),
    FAULT(cleared_attribute, "keys", "MPI_Win_delete_attr leaves a null attribute"),
    FAULT(trimmed_name, "names", "a window's name loses its leading spaces"),
    FAULT(invented_hint, "info", "MPI_Win_get_info claims same_size, which nobody gave"),
    FAULT(inherited_handler, "handlers", "an allocated window starts with MPI_ERRORS_RETURN"),
};
MB_FAULTS(faults)
