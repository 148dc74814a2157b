/* Part of <mpi.h>: calls that exist only so that programs link. Each raises
 * MPI_ERR_UNSUPPORTED_OPERATION, on the communicator that is given after its name. */

/* Windows */
MB_MPI_ABSENT(Win_create, comm, (void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
    MPI_Win *win))
MB_MPI_ABSENT(Win_allocate, comm, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
    void *base, MPI_Win *win))
MB_MPI_ABSENT(Win_allocate_shared, comm, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
    void *base, MPI_Win *win))
MB_MPI_ABSENT(Win_create_dynamic, comm, (MPI_Info info, MPI_Comm comm, MPI_Win *win))
MB_MPI_ABSENT(Win_shared_query, MPI_COMM_NULL, (MPI_Win win, int rank, MPI_Aint *size, int *unit,
    void *base))
MB_MPI_ABSENT(Win_attach, MPI_COMM_NULL, (MPI_Win win, void *base, MPI_Aint size))
MB_MPI_ABSENT(Win_detach, MPI_COMM_NULL, (MPI_Win win, const void *base))
MB_MPI_ABSENT(Win_free, MPI_COMM_NULL, (MPI_Win *win))
MB_MPI_ABSENT(Win_fence, MPI_COMM_NULL, (int mode, MPI_Win win))
MB_MPI_ABSENT(Win_lock_all, MPI_COMM_NULL, (int mode, MPI_Win win))
MB_MPI_ABSENT(Win_lock, MPI_COMM_NULL, (int kind, int rank, int mode, MPI_Win win))
MB_MPI_ABSENT(Win_unlock, MPI_COMM_NULL, (int rank, MPI_Win win))
MB_MPI_ABSENT(Win_flush, MPI_COMM_NULL, (int rank, MPI_Win win))
MB_MPI_ABSENT(Win_flush_local, MPI_COMM_NULL, (int rank, MPI_Win win))
MB_MPI_ABSENT(Win_unlock_all, MPI_COMM_NULL, (MPI_Win win))
MB_MPI_ABSENT(Win_flush_all, MPI_COMM_NULL, (MPI_Win win))
MB_MPI_ABSENT(Win_flush_local_all, MPI_COMM_NULL, (MPI_Win win))
MB_MPI_ABSENT(Win_sync, MPI_COMM_NULL, (MPI_Win win))
MB_MPI_ABSENT(Win_complete, MPI_COMM_NULL, (MPI_Win win))
MB_MPI_ABSENT(Win_wait, MPI_COMM_NULL, (MPI_Win win))
MB_MPI_ABSENT(Win_post, MPI_COMM_NULL, (MPI_Group group, int mode, MPI_Win win))
MB_MPI_ABSENT(Win_start, MPI_COMM_NULL, (MPI_Group group, int mode, MPI_Win win))
MB_MPI_ABSENT(Win_test, MPI_COMM_NULL, (MPI_Win win, int *flag))
MB_MPI_ABSENT(Win_create_keyval, MPI_COMM_NULL, (MPI_Win_copy_attr_function *on_copy,
    MPI_Win_delete_attr_function *on_delete, int *key, void *state))
MB_MPI_ABSENT(Win_free_keyval, MPI_COMM_NULL, (int *key))
MB_MPI_ABSENT(Win_set_attr, MPI_COMM_NULL, (MPI_Win win, int key, void *value))
MB_MPI_ABSENT(Win_delete_attr, MPI_COMM_NULL, (MPI_Win win, int key))
MB_MPI_ABSENT(Win_get_attr, MPI_COMM_NULL, (MPI_Win win, int key, void *value, int *flag))
MB_MPI_ABSENT(Win_get_group, MPI_COMM_NULL, (MPI_Win win, MPI_Group *group))
MB_MPI_ABSENT(Win_set_errhandler, MPI_COMM_NULL, (MPI_Win win, MPI_Errhandler handler))
MB_MPI_ABSENT(Put, MPI_COMM_NULL, (const void *buf, int count, MPI_Datatype type, int target,
    MPI_Aint target_displ, int target_count, MPI_Datatype target_type, MPI_Win win))
MB_MPI_ABSENT(Get, MPI_COMM_NULL, (void *buf, int count, MPI_Datatype type, int target,
    MPI_Aint target_displ, int target_count, MPI_Datatype target_type, MPI_Win win))
MB_MPI_ABSENT(Rput, MPI_COMM_NULL, (const void *buf, int count, MPI_Datatype type, int target,
    MPI_Aint target_displ, int target_count, MPI_Datatype target_type, MPI_Win win,
    MPI_Request *request))
MB_MPI_ABSENT(Rget, MPI_COMM_NULL, (void *buf, int count, MPI_Datatype type, int target,
    MPI_Aint target_displ, int target_count, MPI_Datatype target_type, MPI_Win win,
    MPI_Request *request))
MB_MPI_ABSENT(Accumulate, MPI_COMM_NULL, (const void *buf, int count, MPI_Datatype type, int target,
    MPI_Aint target_displ, int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win))
MB_MPI_ABSENT(Raccumulate, MPI_COMM_NULL, (const void *buf, int count, MPI_Datatype type,
    int target, MPI_Aint target_displ, int target_count, MPI_Datatype target_type, MPI_Op op,
    MPI_Win win, MPI_Request *request))
MB_MPI_ABSENT(Get_accumulate, MPI_COMM_NULL, (const void *buf, int count, MPI_Datatype type,
    void *result, int result_count, MPI_Datatype result_type, int target, MPI_Aint target_displ,
    int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win))
MB_MPI_ABSENT(Fetch_and_op, MPI_COMM_NULL, (const void *buf, void *result, MPI_Datatype type,
    int target, MPI_Aint target_displ, MPI_Op op, MPI_Win win))
MB_MPI_ABSENT(Compare_and_swap, MPI_COMM_NULL, (const void *buf, const void *expected, void *result,
    MPI_Datatype type, int target, MPI_Aint target_displ, MPI_Win win))

/* Files */
MB_MPI_ABSENT(File_open, comm, (MPI_Comm comm, const char *name, int mode, MPI_Info info,
    MPI_File *file))
MB_MPI_ABSENT(File_close, MPI_COMM_NULL, (MPI_File *file))
MB_MPI_ABSENT(File_delete, MPI_COMM_NULL, (const char *name, MPI_Info info))
MB_MPI_ABSENT(File_sync, MPI_COMM_NULL, (MPI_File file))
MB_MPI_ABSENT(File_set_errhandler, MPI_COMM_NULL, (MPI_File file, MPI_Errhandler handler))
MB_MPI_ABSENT(File_get_size, MPI_COMM_NULL, (MPI_File file, MPI_Offset *size))
MB_MPI_ABSENT(File_set_size, MPI_COMM_NULL, (MPI_File file, MPI_Offset size))
MB_MPI_ABSENT(File_seek, MPI_COMM_NULL, (MPI_File file, MPI_Offset offset, int whence))
MB_MPI_ABSENT(File_set_view, MPI_COMM_NULL, (MPI_File file, MPI_Offset displ,
    MPI_Datatype element_type, MPI_Datatype file_type, const char *format, MPI_Info info))
MB_MPI_ABSENT(File_read, MPI_COMM_NULL, (MPI_File file, void *buf, int count, MPI_Datatype type,
    MPI_Status *status))
MB_MPI_ABSENT(File_read_all, MPI_COMM_NULL, (MPI_File file, void *buf, int count, MPI_Datatype type,
    MPI_Status *status))
MB_MPI_ABSENT(File_write, MPI_COMM_NULL, (MPI_File file, const void *buf, int count,
    MPI_Datatype type, MPI_Status *status))
MB_MPI_ABSENT(File_write_all, MPI_COMM_NULL, (MPI_File file, const void *buf, int count,
    MPI_Datatype type, MPI_Status *status))
MB_MPI_ABSENT(File_read_at, MPI_COMM_NULL, (MPI_File file, MPI_Offset offset, void *buf, int count,
    MPI_Datatype type, MPI_Status *status))
MB_MPI_ABSENT(File_read_at_all, MPI_COMM_NULL, (MPI_File file, MPI_Offset offset, void *buf,
    int count, MPI_Datatype type, MPI_Status *status))
MB_MPI_ABSENT(File_write_at, MPI_COMM_NULL, (MPI_File file, MPI_Offset offset, const void *buf,
    int count, MPI_Datatype type, MPI_Status *status))
MB_MPI_ABSENT(File_write_at_all, MPI_COMM_NULL, (MPI_File file, MPI_Offset offset, const void *buf,
    int count, MPI_Datatype type, MPI_Status *status))

/* Sessions */
MB_MPI_ABSENT(Session_init, MPI_COMM_NULL, (MPI_Info info, MPI_Errhandler handler,
    MPI_Session *session))
MB_MPI_ABSENT(Session_finalize, MPI_COMM_NULL, (MPI_Session *session))
MB_MPI_ABSENT(Group_from_session_pset, MPI_COMM_NULL, (MPI_Session session, const char *name,
    MPI_Group *group))
MB_MPI_ABSENT(Comm_create_from_group, MPI_COMM_NULL, (MPI_Group group, const char *label,
    MPI_Info info, MPI_Errhandler handler, MPI_Comm *new_comm))

/* Spawning, and intercommunicators */
MB_MPI_ABSENT(Comm_spawn, comm, (const char *command, char *argv[], int most, MPI_Info info,
    int root, MPI_Comm comm, MPI_Comm *new_comm, int codes[]))
MB_MPI_ABSENT(Comm_spawn_multiple, comm, (int count, char *commands[], char **argvs[],
    const int most[], const MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm *new_comm,
    int codes[]))
MB_MPI_ABSENT(Open_port, MPI_COMM_NULL, (MPI_Info info, char *port))
MB_MPI_ABSENT(Close_port, MPI_COMM_NULL, (const char *port))
MB_MPI_ABSENT(Comm_accept, comm, (const char *port, MPI_Info info, int root, MPI_Comm comm,
    MPI_Comm *new_comm))
MB_MPI_ABSENT(Comm_connect, comm, (const char *port, MPI_Info info, int root, MPI_Comm comm,
    MPI_Comm *new_comm))
MB_MPI_ABSENT(Comm_disconnect, MPI_COMM_NULL, (MPI_Comm *old_comm))
MB_MPI_ABSENT(Intercomm_create, comm, (MPI_Comm comm, int leader, MPI_Comm peer_comm,
    int remote_leader, int tag, MPI_Comm *new_comm))
MB_MPI_ABSENT(Intercomm_merge, comm, (MPI_Comm comm, int high, MPI_Comm *new_comm))
MB_MPI_ABSENT(Comm_remote_size, comm, (MPI_Comm comm, int *size))
MB_MPI_ABSENT(Comm_remote_group, comm, (MPI_Comm comm, MPI_Group *group))
MB_MPI_ABSENT(Comm_idup, comm, (MPI_Comm comm, MPI_Comm *new_comm, MPI_Request *request))
MB_MPI_ABSENT(Comm_idup_with_info, comm, (MPI_Comm comm, MPI_Info info, MPI_Comm *new_comm,
    MPI_Request *request))

/* Graph topologies and neighbourhood collectives */
MB_MPI_ABSENT(Graph_create, comm, (MPI_Comm comm, int nodes, const int index[], const int edges[],
    int reorder, MPI_Comm *new_comm))
MB_MPI_ABSENT(Graph_map, comm, (MPI_Comm comm, int nodes, const int index[], const int edges[],
    int *rank))
MB_MPI_ABSENT(Graph_get, comm, (MPI_Comm comm, int index_room, int edge_room, int index[],
    int edges[]))
MB_MPI_ABSENT(Graphdims_get, comm, (MPI_Comm comm, int *nodes, int *edges))
MB_MPI_ABSENT(Graph_neighbors_count, comm, (MPI_Comm comm, int rank, int *count))
MB_MPI_ABSENT(Graph_neighbors, comm, (MPI_Comm comm, int rank, int room, int neighbors[]))
MB_MPI_ABSENT(Dist_graph_create, comm, (MPI_Comm comm, int n, const int sources[],
    const int degrees[], const int dests[], const int *weights, MPI_Info info, int reorder,
    MPI_Comm *new_comm))
MB_MPI_ABSENT(Dist_graph_create_adjacent, comm, (MPI_Comm comm, int in_degree, const int sources[],
    const int *source_weights, int out_degree, const int dests[], const int *dest_weights,
    MPI_Info info, int reorder, MPI_Comm *new_comm))
MB_MPI_ABSENT(Dist_graph_neighbors_count, comm, (MPI_Comm comm, int *in_degree, int *out_degree,
    int *weighted))
MB_MPI_ABSENT(Dist_graph_neighbors, comm, (MPI_Comm comm, int in_room, int sources[],
    int *source_weights, int out_room, int dests[], int *dest_weights))
MB_MPI_ABSENT(Neighbor_allgather, comm, (const void *send, int send_count, MPI_Datatype send_type,
    void *recv, int recv_count, MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI_ABSENT(Ineighbor_allgather, comm, (const void *send, int send_count, MPI_Datatype send_type,
    void *recv, int recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI_ABSENT(Neighbor_alltoall, comm, (const void *send, int send_count, MPI_Datatype send_type,
    void *recv, int recv_count, MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI_ABSENT(Ineighbor_alltoall, comm, (const void *send, int send_count, MPI_Datatype send_type,
    void *recv, int recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI_ABSENT(Neighbor_allgatherv, comm, (const void *send, int send_count, MPI_Datatype send_type,
    void *recv, const int recv_counts[], const int recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm))
MB_MPI_ABSENT(Ineighbor_allgatherv, comm, (const void *send, int send_count, MPI_Datatype send_type,
    void *recv, const int recv_counts[], const int recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm, MPI_Request *request))
MB_MPI_ABSENT(Neighbor_alltoallv, comm, (const void *send, const int send_counts[],
    const int send_displs[], MPI_Datatype send_type, void *recv, const int recv_counts[],
    const int recv_displs[], MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI_ABSENT(Ineighbor_alltoallv, comm, (const void *send, const int send_counts[],
    const int send_displs[], MPI_Datatype send_type, void *recv, const int recv_counts[],
    const int recv_displs[], MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI_ABSENT(Neighbor_alltoallw, comm, (const void *send, const int send_counts[],
    const MPI_Aint send_displs[], const MPI_Datatype send_types[], void *recv,
    const int recv_counts[], const MPI_Aint recv_displs[], const MPI_Datatype recv_types[],
    MPI_Comm comm))
MB_MPI_ABSENT(Ineighbor_alltoallw, comm, (const void *send, const int send_counts[],
    const MPI_Aint send_displs[], const MPI_Datatype send_types[], void *recv,
    const int recv_counts[], const MPI_Aint recv_displs[], const MPI_Datatype recv_types[],
    MPI_Comm comm, MPI_Request *request))

/* Partitioned and generalised requests */
MB_MPI_ABSENT(Psend_init, comm, (const void *buf, int partitions, MPI_Count count,
    MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI_ABSENT(Precv_init, comm, (void *buf, int partitions, MPI_Count count, MPI_Datatype type,
    int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI_ABSENT(Pready, MPI_COMM_NULL, (int partition, MPI_Request request))
MB_MPI_ABSENT(Pready_range, MPI_COMM_NULL, (int first, int last, MPI_Request request))
MB_MPI_ABSENT(Pready_list, MPI_COMM_NULL, (int count, const int partitions[], MPI_Request request))
MB_MPI_ABSENT(Parrived, MPI_COMM_NULL, (MPI_Request request, int partition, int *flag))
MB_MPI_ABSENT(Grequest_start, MPI_COMM_NULL, (MPI_Grequest_query_function *on_query,
    MPI_Grequest_free_function *on_free, MPI_Grequest_cancel_function *on_cancel, void *state,
    MPI_Request *request))
MB_MPI_ABSENT(Buffer_iflush, MPI_COMM_NULL, (MPI_Request *request))
MB_MPI_ABSENT(Grequest_complete, MPI_COMM_NULL, (MPI_Request request))

/* Other datatypes and formats */
MB_MPI_ABSENT(Type_create_darray, MPI_COMM_NULL, (int size, int rank, int ndims, const int sizes[],
    const int distributions[], const int arguments[], const int grid[], int order,
    MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI_ABSENT(Pack_external, MPI_COMM_NULL, (const char *format, const void *buf, int count,
    MPI_Datatype type, void *packed, MPI_Aint size, MPI_Aint *position))
MB_MPI_ABSENT(Unpack_external, MPI_COMM_NULL, (const char *format, const void *packed,
    MPI_Aint size, MPI_Aint *position, void *buf, int count, MPI_Datatype type))
MB_MPI_ABSENT(Pack_external_size, MPI_COMM_NULL, (const char *format, int count, MPI_Datatype type,
    MPI_Aint *size))
