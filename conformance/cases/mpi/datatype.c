/* The cases, rules and planted faults of site/datatype/. */
#include "conformance/cases/mpi/declare.h"

#define RULE(...) MB_MPI_RULE(datatype, __VA_ARGS__)
#define CASE(id, its_rule) MB_MPI_CASE(datatype, id, .rule = "mpi_datatype." #its_rule)
#define FAULT(id, its_case, sentence)                                                              \
    MB_MPI_FAULT(datatype, id, "mpi_datatype/" #its_case, sentence)

MB_RULES(
    RULE(predefined, "3.2.2", "1.0",
         "A predefined datatype has the size of its type in the language, and carries its values."),
    RULE(bounds, "5.1.7", "2.0",
         "The size, the bounds and the true bounds of a datatype are those of its type map."),
    RULE(padding, "5.1.6", "1.0",
         "Markers decide the bounds of a datatype that has any; otherwise its extent is rounded up "
         "to the alignment of its elements."),
    RULE(huge, "5.1.5", "3.0",
         "A size that no int can hold is MPI_UNDEFINED as an int, and exact as an MPI_Count."),
    RULE(contents, "5.1.13", "2.0",
         "Decoding a datatype gives the constructor and the arguments that made it."),
    RULE(transfer, "5.1.11", "1.0",
         "Each element of a message goes from its place in the sender's type map to its place in "
         "the receiver's, and no other byte changes."),
    RULE(partial, "5.1.11", "1.0",
         "A message may end at any element of the receive buffer, and its status counts its "
         "elements, and its items if they are whole."),
    RULE(set_elements, "13.3", "2.0",
         "A status gives back the number of elements that was set in it, and a count that fits."),
    RULE(pack, "5.2", "1.0",
         "Packed elements take no more room than MPI_Pack_size tells, and come back by unpacking "
         "or by a receive with any layout of their signature."),
    RULE(external32, "14.5.2", "2.0",
         "In external32, elements follow one another in the standard's sizes, as big-endian "
         "integers and IEEE numbers."),
    RULE(lifetime, "5.1.9", "1.0",
         "Freeing a datatype makes its handle null, and affects neither an operation that uses it "
         "nor a type that was built from it."),
    RULE(addresses, "5.1.5", "2.0",
         "Addresses differ as their places do, and with MPI_BOTTOM a datatype may hold them as its "
         "displacements."),
    RULE(names, "7.8", "2.0",
         "A datatype's name is the last that was set, or else its own if it is predefined, or else "
         "empty."),
    RULE(attributes, "7.7.4", "2.0",
         "A datatype keeps its attributes, and calls their functions once for each duplicate and "
         "each deletion."),
    RULE(fortran_kinds, "19.1.9", "2.0",
         "The datatype for a Fortran precision and range, or for a class and size, matches such "
         "variables."),
    RULE(value_index, "6.9.4", "4.1",
         "The datatype for a value and an index is the named pair if there is one, and otherwise "
         "null or laid out as their struct."))

CASE(predefined, predefined)
CASE(bounds, bounds)
CASE(padding, padding)
CASE(huge, huge)
CASE(contents, contents)
CASE(layouts, transfer)
CASE(self, transfer)
CASE(sizes, transfer)
CASE(long_lists, transfer)
CASE(partial, partial)
CASE(set_elements, set_elements)
CASE(pack, pack)
CASE(external32, external32)
CASE(lifetime, lifetime)
CASE(addresses, addresses)
CASE(names, names)
CASE(attributes, attributes)
CASE(fortran_kinds, fortran_kinds)
CASE(value_index, value_index)

static struct mb_fault faults[] = {
    FAULT(narrow_wchar, predefined, "a send of MPI_WCHAR takes two bytes for each character"),
    FAULT(empty_block_bounds, bounds,
          "an empty first block of an indexed type sets its lower bound"),
    FAULT(true_lb_clamped, bounds, "a true lower bound is never negative"),
    FAULT(short_padding, padding, "a struct is padded to a multiple of 8 bytes at the most"),
    FAULT(size_wraps, huge, "MPI_Type_size gives the low bits of a size that does not fit"),
    FAULT(default_darg_lost, contents,
          "decoding a distributed array gives 1 for a default argument"),
    FAULT(sorted_blocks, layouts, "MPI_Type_create_indexed_block sorts its displacements"),
    FAULT(grid_order, layouts, "a distributed array in Fortran's order has a column-major grid"),
    FAULT(self_copies_holes, self, "a receive from the rank itself takes a vector for contiguous"),
    FAULT(resumes_late, sizes,
          "a large send of MPI_SHORT_INT garbles the element that straddles 32 KiB"),
    FAULT(short_block_count, long_lists, "a list of over 4096 blocks loses its last"),
    FAULT(whole_items_only, partial, "MPI_Get_elements leaves out an item that is not whole"),
    FAULT(set_elements_narrow, set_elements, "MPI_Status_set_elements_x keeps 31 bits"),
    FAULT(unpack_stands_still, pack, "MPI_Unpack of several structs moves on by only one"),
    FAULT(complex_swapped_whole, external32, "external32 exchanges the parts of a complex number"),
    FAULT(free_keeps_handle, lifetime, "freeing a subarray leaves its handle as it was"),
    FAULT(address_rounded, addresses, "MPI_Get_address rounds an odd address down"),
    FAULT(name_cut, names, "a datatype's name is cut to 31 characters"),
    FAULT(copy_ignored, attributes, "MPI_Type_dup copies an attribute without its function"),
    FAULT(range_ignored, fortran_kinds, "MPI_Type_create_f90_real looks at the precision alone"),
    FAULT(long_pair_mistaken, value_index, "the pair for a long and an int is MPI_2INT"),
};
MB_FAULTS(faults)
