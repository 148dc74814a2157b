/* Names of constructors, and trees as text. */
#include "conformance/cases/mpi/model/typemap.h"
#include "impl/util/compiler.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const struct kind {
    const char *name;
    const char *function;
} kinds[MB_TYPEMAP_KINDS] = {
    [MB_TYPEMAP_BASIC] = {"basic", NULL},
    [MB_TYPEMAP_DUP] = {"dup", "MPI_Type_dup"},
    [MB_TYPEMAP_CONTIGUOUS] = {"contiguous", "MPI_Type_contiguous"},
    [MB_TYPEMAP_VECTOR] = {"vector", "MPI_Type_vector"},
    [MB_TYPEMAP_HVECTOR] = {"hvector", "MPI_Type_create_hvector"},
    [MB_TYPEMAP_INDEXED] = {"indexed", "MPI_Type_indexed"},
    [MB_TYPEMAP_HINDEXED] = {"hindexed", "MPI_Type_create_hindexed"},
    [MB_TYPEMAP_INDEXED_BLOCK] = {"indexed_block", "MPI_Type_create_indexed_block"},
    [MB_TYPEMAP_HINDEXED_BLOCK] = {"hindexed_block", "MPI_Type_create_hindexed_block"},
    [MB_TYPEMAP_STRUCT] = {"struct", "MPI_Type_create_struct"},
    [MB_TYPEMAP_SUBARRAY] = {"subarray", "MPI_Type_create_subarray"},
    [MB_TYPEMAP_DARRAY] = {"darray", "MPI_Type_create_darray"},
    [MB_TYPEMAP_RESIZED] = {"resized", "MPI_Type_create_resized"},
};

const char *mb_typemap_kind_name(enum mb_typemap_kind kind)
{
    return kinds[kind].name;
}

const char *mb_typemap_function(enum mb_typemap_kind kind)
{
    return kinds[kind].function;
}

struct text {
    char *at;
    size_t room;
};

static MB_PRINTF(2, 3) void say(struct text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t len = mb_min((size_t)vsnprintf(text->at, text->room, format, args), text->room - 1);
    va_end(args);
    text->at += len;
    text->room -= len;
}

static void say_dims(struct text *text, const struct mb_typemap_node *node)
{
    static const char *const distribs[] = {"none", "block", "cyclic"};
    for (const struct mb_typemap_dim *dim = node->dims; dim < node->dims + node->count; dim++)
        if (node->kind == MB_TYPEMAP_SUBARRAY)
            say(text, "%" PRId64 "@%" PRId64 "/%" PRId64 ",", dim->subsize, dim->start, dim->size);
        else
            say(text, "%" PRId64 ":%s%.0d/%d,", dim->size, distribs[dim->distrib], dim->darg,
                dim->psize);
    if (node->kind == MB_TYPEMAP_DARRAY)
        say(text, "rank%d,", node->rank);
    say(text, node->fortran_order ? "F," : "C,");
}

/* A block of a list is LENGTH@DISPLACEMENT. */
static void say_node(struct text *text, const struct mb_typemap *type, int number)
{
    const struct mb_typemap_node *node = &type->nodes[number];
    enum mb_typemap_kind kind = node->kind;
    if (kind == MB_TYPEMAP_BASIC) {
        say(text, "%s", mb_basic_info(node->basic)->name);
        return;
    }
    say(text, "%s%s(", kinds[kind].name, node->large ? "_c" : "");
    if (kind == MB_TYPEMAP_CONTIGUOUS)
        say(text, "%" PRId64 ",", node->count);
    else if (kind == MB_TYPEMAP_VECTOR || kind == MB_TYPEMAP_HVECTOR)
        say(text, "%" PRId64 ",%" PRId64 ",%" PRId64 ",", node->count, node->length, node->stride);
    else if (kind == MB_TYPEMAP_RESIZED)
        say(text, "%" PRId64 ",%" PRId64 ",", node->lb, node->extent);
    else if (kind == MB_TYPEMAP_SUBARRAY || kind == MB_TYPEMAP_DARRAY)
        say_dims(text, node);
    else if (kind != MB_TYPEMAP_DUP)
        for (int i = 0; i < node->count; i++) {
            bool alike = kind == MB_TYPEMAP_INDEXED_BLOCK || kind == MB_TYPEMAP_HINDEXED_BLOCK;
            say(text, "%" PRId64 "@%" PRId64 ",", alike ? node->length : node->lengths[i],
                node->displs[i]);
        }
    for (int i = 0; i < mb_typemap_olds(node); i++) {
        say(text, "%s", i == 0 ? "" : ",");
        say_node(text, type, node->old[i]);
    }
    say(text, ")");
}

void mb_typemap_describe(const struct mb_typemap *type, char *text, size_t room)
{
    say_node(&(struct text){text, room}, type, type->count - 1);
}
