/* The words for engines, collectives, types and operators. */
#include "impl/util/compiler.h"
#include <matchbench/coll.h>

static const char *pick(const char *const *names, size_t count, size_t index)
{
    return index < count ? names[index] : NULL;
}

const char *mb_engine_name(enum mb_engine engine)
{
    static const char *const names[] = {"host", "thread", "chain", "trigger", "native"};
    return pick(names, MB_COUNT(names), engine);
}

const char *mb_coll_kind_name(enum mb_coll_kind kind)
{
    static const char *const names[] = {
        "barrier",   "bcast",           "reduce", "allreduce", "gather",  "scatter",  "allgather",
        "alltoall",  "reduce_scatter",  "scan",   "exscan",    "gatherv", "scatterv", "allgatherv",
        "alltoallv", "reduce_scatterv",
    };
    return pick(names, MB_COUNT(names), kind);
}

const char *mb_type_name(enum mb_type type)
{
    static const char *const names[] = {"int8",   "uint8", "int16",  "uint16", "int32",
                                        "uint32", "int64", "uint64", "float",  "double"};
    return pick(names, MB_COUNT(names), type);
}

const char *mb_op_name(enum mb_op op)
{
    static const char *const names[] = {"sum",  "prod", "min", "max",  "band", "bor",
                                        "bxor", "land", "lor", "lxor", "user"};
    return pick(names, MB_COUNT(names), op);
}
