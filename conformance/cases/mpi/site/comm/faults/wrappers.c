/* Planted faults in groups, communicators and the environment. */
#include "conformance/cases/mpi/site/faults.h"
#include <string.h>

static bool is_inter(MPI_Comm comm)
{
    int inter;
    PMPI_Comm_test_inter(comm, &inter);
    return inter;
}

int MPI_Group_intersection(MPI_Group one, MPI_Group other, MPI_Group *result)
{
    return PLANTED(second_order) ? PMPI_Group_intersection(other, one, result)
                                 : PMPI_Group_intersection(one, other, result);
}

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *made)
{
    if (PLANTED(short_colours) && colour != MPI_UNDEFINED)
        colour &= 0xffff;
    if (PLANTED(seven_ranks) && size_of(comm) == 7)
        key = -rank_in(comm);
    int code = PMPI_Comm_split(comm, colour, key, made);
    if (PLANTED(lost_handler) && *made != MPI_COMM_NULL)
        PMPI_Comm_set_errhandler(*made, MPI_ERRORS_RETURN);
    return code;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made)
{
    return PMPI_Comm_split_type(comm, type, PLANTED(ignored_key) ? 0 : key, info, made);
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made)
{
    if (PLANTED(parent_order)) {
        MPI_Group all;
        PMPI_Comm_group(comm, &all);
        PMPI_Group_intersection(all, group, &group);
    }
    return PMPI_Comm_create_group(comm, group, tag, made);
}

int MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *made)
{
    if (PLANTED(merged_dup) && is_inter(comm))
        return PMPI_Intercomm_merge(comm, 0, made);
    if (PLANTED(stray_message) && rank_in(comm) == 0)
        PMPI_Send(&(int){0}, 1, MPI_INT, 1, 0, comm);
    if (PLANTED(lost_attributes))
        return PMPI_Comm_split(comm, 0, 0, made);
    return PMPI_Comm_dup_with_info(comm, info, made);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *made, MPI_Request *request)
{
    if (PLANTED(blocking_idup))
        PMPI_Barrier(comm);
    return PMPI_Comm_idup(comm, made, request);
}

int MPI_Comm_compare(MPI_Comm one, MPI_Comm other, int *result)
{
    int code = PMPI_Comm_compare(one, other, result);
    if (PLANTED(order_unseen) && *result == MPI_SIMILAR && is_inter(one))
        *result = MPI_CONGRUENT;
    return code;
}

int MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm *made)
{
    return PMPI_Intercomm_merge(comm, PLANTED(high_first) ? !high : high, made);
}

static MPI_Comm spare;
static bool has_spare;
static MPI_Request *latest_receive;

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    latest_receive = type == MPI_BYTE ? request : NULL;
    return PMPI_Irecv(buf, count, type, source, tag, comm, request);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    if (PLANTED(dropped_receive) && latest_receive != NULL)
        PMPI_Request_free(latest_receive);
    latest_receive = NULL;
    if (!PLANTED(reused_context))
        return PMPI_Comm_free(comm);
    spare = *comm;
    has_spare = true;
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *made)
{
    if (has_spare) {
        has_spare = false;
        *made = spare;
        return MPI_SUCCESS;
    }
    int code = PMPI_Comm_dup(comm, made);
    if (PLANTED(lost_handler))
        PMPI_Comm_set_errhandler(*made, MPI_ERRORS_RETURN);
    return code;
}

int MPI_Comm_set_attr(MPI_Comm comm, int keyval, void *value)
{
    if (PLANTED(self_not_freed) && comm == MPI_COMM_SELF)
        comm = MPI_COMM_WORLD;
    return PMPI_Comm_set_attr(comm, keyval, value);
}

int MPI_Comm_set_name(MPI_Comm comm, const char *name)
{
    return PMPI_Comm_set_name(comm, name + (PLANTED(trimmed_name) ? strspn(name, " ") : 0));
}

int MPI_Info_get_valuelen(MPI_Info info, const char *key, int *len, int *found)
{
    int code = PMPI_Info_get_valuelen(info, key, len, found);
    if (PLANTED(byte_length) && *found)
        *len %= 128;
    return code;
}

int MPI_Comm_get_info(MPI_Comm comm, MPI_Info *info)
{
    int code = PMPI_Comm_get_info(comm, info);
    if (PLANTED(invented_hint))
        PMPI_Info_set(*info, "mpi_assert_no_any_source", "true");
    return code;
}

int MPI_Error_class(int code, int *class)
{
    int result = PMPI_Error_class(code, class);
    if (PLANTED(own_class) && code > MPI_ERR_LASTCODE)
        *class = code;
    if (PLANTED(vague_class) && *class == MPI_ERR_ROOT)
        *class = MPI_ERR_ARG;
    return result;
}

int MPI_Get_processor_name(char *name, int *len)
{
    int code = PMPI_Get_processor_name(name, len);
    *len += PLANTED(counted_null);
    return code;
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *base)
{
    int code = PMPI_Alloc_mem(size + (PLANTED(unaligned_memory) ? 4 : 0), info, base);
    *(char **)base += PLANTED(unaligned_memory) ? 4 : 0;
    return code;
}

int MPI_Free_mem(void *base)
{
    return PMPI_Free_mem((char *)base - (PLANTED(unaligned_memory) ? 4 : 0));
}

#ifdef MPI_SESSION_NULL
int MPI_Group_from_session_pset(MPI_Session session, const char *name, MPI_Group *group)
{
    return PMPI_Group_from_session_pset(session, PLANTED(one_set) ? "mpi://WORLD" : name, group);
}
#endif
