/* Part of <mpi.h>: the calls that take counts. MB_COUNT_T is a count, MB_DISPL_T a displacement in
 * a collective, and MB_BYTES_T a distance in bytes. */

/* Point-to-point */
MB_MPI(Send, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm))
MB_MPI(Ssend, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm))
MB_MPI(Bsend, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm))
MB_MPI(Rsend, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm))
MB_MPI(Isend, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Issend, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Ibsend, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Irsend, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Send_init, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Ssend_init, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Bsend_init, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Rsend_init, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Recv, (void *buf, MB_COUNT_T count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
    MPI_Status *status))
MB_MPI(Irecv, (void *buf, MB_COUNT_T count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
    MPI_Request *request))
MB_MPI(Recv_init, (void *buf, MB_COUNT_T count, MPI_Datatype type, int source, int tag,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Mrecv, (void *buf, MB_COUNT_T count, MPI_Datatype type, MPI_Message *message,
    MPI_Status *status))
MB_MPI(Imrecv, (void *buf, MB_COUNT_T count, MPI_Datatype type, MPI_Message *message,
    MPI_Request *request))
MB_MPI(Sendrecv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, int dest,
    int send_tag, void *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, int source,
    int recv_tag, MPI_Comm comm, MPI_Status *status))
MB_MPI(Isendrecv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, int dest,
    int send_tag, void *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, int source,
    int recv_tag, MPI_Comm comm, MPI_Request *request))
MB_MPI(Sendrecv_replace, (void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int send_tag,
    int source, int recv_tag, MPI_Comm comm, MPI_Status *status))
MB_MPI(Isendrecv_replace, (void *buf, MB_COUNT_T count, MPI_Datatype type, int dest, int send_tag,
    int source, int recv_tag, MPI_Comm comm, MPI_Request *request))
MB_MPI(Buffer_attach, (void *buffer, MB_COUNT_T size))
MB_MPI(Buffer_detach, (void *buffer, MB_COUNT_T *size))
MB_MPI(Comm_attach_buffer, (MPI_Comm comm, void *buffer, MB_COUNT_T size))
MB_MPI(Comm_detach_buffer, (MPI_Comm comm, void *buffer, MB_COUNT_T *size))
MB_MPI(Session_attach_buffer, (MPI_Session session, void *buffer, MB_COUNT_T size))
MB_MPI(Session_detach_buffer, (MPI_Session session, void *buffer, MB_COUNT_T *size))
MB_MPI(Get_count, (const MPI_Status *status, MPI_Datatype type, MB_COUNT_T *count))
MB_MPI(Get_elements, (const MPI_Status *status, MPI_Datatype type, MB_COUNT_T *count))
MB_MPI(Status_set_elements, (MPI_Status *status, MPI_Datatype type, MB_COUNT_T count))

/* Datatypes */
MB_MPI(Type_contiguous, (MB_COUNT_T count, MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_vector, (MB_COUNT_T count, MB_COUNT_T length, MB_COUNT_T stride, MPI_Datatype type,
    MPI_Datatype *new_type))
MB_MPI(Type_create_hvector, (MB_COUNT_T count, MB_COUNT_T length, MB_BYTES_T stride,
    MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_indexed, (MB_COUNT_T count, const MB_COUNT_T lengths[], const MB_COUNT_T displs[],
    MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_create_hindexed, (MB_COUNT_T count, const MB_COUNT_T lengths[],
    const MB_BYTES_T displs[], MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_create_indexed_block, (MB_COUNT_T count, MB_COUNT_T length, const MB_COUNT_T displs[],
    MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_create_hindexed_block, (MB_COUNT_T count, MB_COUNT_T length, const MB_BYTES_T displs[],
    MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_create_struct, (MB_COUNT_T count, const MB_COUNT_T lengths[], const MB_BYTES_T displs[],
    const MPI_Datatype types[], MPI_Datatype *new_type))
MB_MPI(Type_create_subarray, (int ndims, const MB_COUNT_T sizes[], const MB_COUNT_T subsizes[],
    const MB_COUNT_T starts[], int order, MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_create_resized, (MPI_Datatype type, MB_BYTES_T lb, MB_BYTES_T extent,
    MPI_Datatype *new_type))
MB_MPI(Type_size, (MPI_Datatype type, MB_COUNT_T *size))
MB_MPI(Type_get_extent, (MPI_Datatype type, MB_BYTES_T *lb, MB_BYTES_T *extent))
MB_MPI(Type_get_true_extent, (MPI_Datatype type, MB_BYTES_T *lb, MB_BYTES_T *extent))
MB_MPI(Pack, (const void *buf, MB_COUNT_T count, MPI_Datatype type, void *packed, MB_COUNT_T size,
    MB_COUNT_T *position, MPI_Comm comm))
MB_MPI(Unpack, (const void *packed, MB_COUNT_T size, MB_COUNT_T *position, void *buf,
    MB_COUNT_T count, MPI_Datatype type, MPI_Comm comm))
MB_MPI(Pack_size, (MB_COUNT_T count, MPI_Datatype type, MPI_Comm comm, MB_COUNT_T *size))
MB_MPI(Type_create_darray, (int size, int rank, int ndims, const MB_COUNT_T sizes[], const int
    distributions[], const int arguments[], const int grid[], int order, MPI_Datatype type,
    MPI_Datatype *new_type))
MB_MPI(Pack_external, (const char *format, const void *buf, MB_COUNT_T count, MPI_Datatype type,
    void *packed, MB_BYTES_T size, MB_BYTES_T *position))
MB_MPI(Unpack_external, (const char *format, const void *packed, MB_BYTES_T size, MB_BYTES_T
    *position, void *buf, MB_COUNT_T count, MPI_Datatype type))
MB_MPI(Pack_external_size, (const char *format, MB_COUNT_T count, MPI_Datatype type, MB_BYTES_T
    *size))

/* Collectives */
MB_MPI(Reduce_local, (const void *in, void *inout, MB_COUNT_T count, MPI_Datatype type, MPI_Op op))
MB_MPI(Bcast, (void *buf, MB_COUNT_T count, MPI_Datatype type, int root, MPI_Comm comm))
MB_MPI(Ibcast, (void *buf, MB_COUNT_T count, MPI_Datatype type, int root, MPI_Comm comm,
    MPI_Request *request))
MB_MPI(Bcast_init, (void *buf, MB_COUNT_T count, MPI_Datatype type, int root, MPI_Comm comm,
    MPI_Info info, MPI_Request *request))
MB_MPI(Gather, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm))
MB_MPI(Igather, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm, MPI_Request *request))
MB_MPI(Gather_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm, MPI_Info info,
    MPI_Request *request))
MB_MPI(Scatter, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm))
MB_MPI(Iscatter, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm, MPI_Request *request))
MB_MPI(Scatter_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm, MPI_Info info,
    MPI_Request *request))
MB_MPI(Gatherv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    int root, MPI_Comm comm))
MB_MPI(Igatherv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    int root, MPI_Comm comm, MPI_Request *request))
MB_MPI(Gatherv_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Scatterv, (const void *send, const MB_COUNT_T send_counts[], const MB_DISPL_T send_displs[],
    MPI_Datatype send_type, void *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, int root,
    MPI_Comm comm))
MB_MPI(Iscatterv, (const void *send, const MB_COUNT_T send_counts[], const MB_DISPL_T send_displs[],
    MPI_Datatype send_type, void *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, int root,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Scatterv_init, (const void *send, const MB_COUNT_T send_counts[],
    const MB_DISPL_T send_displs[], MPI_Datatype send_type, void *recv, MB_COUNT_T recv_count,
    MPI_Datatype recv_type, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Allgather, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI(Iallgather, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI(Allgather_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Info info,
    MPI_Request *request))
MB_MPI(Alltoall, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI(Ialltoall, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI(Alltoall_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Info info,
    MPI_Request *request))
MB_MPI(Allgatherv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm))
MB_MPI(Iallgatherv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Allgatherv_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type,
    void *recv, const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[],
    MPI_Datatype recv_type, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Alltoallv, (const void *send, const MB_COUNT_T send_counts[], const MB_DISPL_T send_displs[],
    MPI_Datatype send_type, void *recv, const MB_COUNT_T recv_counts[],
    const MB_DISPL_T recv_displs[], MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI(Ialltoallv, (const void *send, const MB_COUNT_T send_counts[],
    const MB_DISPL_T send_displs[], MPI_Datatype send_type, void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Alltoallv_init, (const void *send, const MB_COUNT_T send_counts[],
    const MB_DISPL_T send_displs[], MPI_Datatype send_type, void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Alltoallw, (const void *send, const MB_COUNT_T send_counts[], const MB_DISPL_T send_displs[],
    const MPI_Datatype send_types[], void *recv, const MB_COUNT_T recv_counts[],
    const MB_DISPL_T recv_displs[], const MPI_Datatype recv_types[], MPI_Comm comm))
MB_MPI(Ialltoallw, (const void *send, const MB_COUNT_T send_counts[],
    const MB_DISPL_T send_displs[], const MPI_Datatype send_types[], void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], const MPI_Datatype recv_types[],
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Alltoallw_init, (const void *send, const MB_COUNT_T send_counts[],
    const MB_DISPL_T send_displs[], const MPI_Datatype send_types[], void *recv,
    const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], const MPI_Datatype recv_types[],
    MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Reduce, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    int root, MPI_Comm comm))
MB_MPI(Ireduce, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    int root, MPI_Comm comm, MPI_Request *request))
MB_MPI(Reduce_init, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    int root, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Allreduce, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm))
MB_MPI(Iallreduce, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Allreduce_init, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type,
    MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Scan, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm))
MB_MPI(Iscan, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Scan_init, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Exscan, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm))
MB_MPI(Iexscan, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Exscan_init, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type, MPI_Op op,
    MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Reduce_scatter_block, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type,
    MPI_Op op, MPI_Comm comm))
MB_MPI(Ireduce_scatter_block, (const void *send, void *recv, MB_COUNT_T count, MPI_Datatype type,
    MPI_Op op, MPI_Comm comm, MPI_Request *request))
MB_MPI(Reduce_scatter_block_init, (const void *send, void *recv, MB_COUNT_T count,
    MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Reduce_scatter, (const void *send, void *recv, const MB_COUNT_T counts[], MPI_Datatype type,
    MPI_Op op, MPI_Comm comm))
MB_MPI(Ireduce_scatter, (const void *send, void *recv, const MB_COUNT_T counts[], MPI_Datatype type,
    MPI_Op op, MPI_Comm comm, MPI_Request *request))
MB_MPI(Reduce_scatter_init, (const void *send, void *recv, const MB_COUNT_T counts[],
    MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request))

/* Neighbourhood collectives */
MB_MPI(Neighbor_allgather, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void
    *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI(Ineighbor_allgather, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void
    *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI(Neighbor_allgather_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type,
    void *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Info info,
    MPI_Request *request))
MB_MPI(Neighbor_allgatherv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void
    *recv, const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm))
MB_MPI(Ineighbor_allgatherv, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void
    *recv, const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype recv_type,
    MPI_Comm comm, MPI_Request *request))
MB_MPI(Neighbor_allgatherv_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type,
    void *recv, const MB_COUNT_T recv_counts[], const MB_DISPL_T recv_displs[], MPI_Datatype
    recv_type, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Neighbor_alltoall, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void
    *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI(Ineighbor_alltoall, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type, void
    *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI(Neighbor_alltoall_init, (const void *send, MB_COUNT_T send_count, MPI_Datatype send_type,
    void *recv, MB_COUNT_T recv_count, MPI_Datatype recv_type, MPI_Comm comm, MPI_Info info,
    MPI_Request *request))
MB_MPI(Neighbor_alltoallv, (const void *send, const MB_COUNT_T send_counts[], const MB_DISPL_T
    send_displs[], MPI_Datatype send_type, void *recv, const MB_COUNT_T recv_counts[], const
    MB_DISPL_T recv_displs[], MPI_Datatype recv_type, MPI_Comm comm))
MB_MPI(Ineighbor_alltoallv, (const void *send, const MB_COUNT_T send_counts[], const MB_DISPL_T
    send_displs[], MPI_Datatype send_type, void *recv, const MB_COUNT_T recv_counts[], const
    MB_DISPL_T recv_displs[], MPI_Datatype recv_type, MPI_Comm comm, MPI_Request *request))
MB_MPI(Neighbor_alltoallv_init, (const void *send, const MB_COUNT_T send_counts[], const MB_DISPL_T
    send_displs[], MPI_Datatype send_type, void *recv, const MB_COUNT_T recv_counts[], const
    MB_DISPL_T recv_displs[], MPI_Datatype recv_type, MPI_Comm comm, MPI_Info info, MPI_Request
    *request))
MB_MPI(Neighbor_alltoallw, (const void *send, const MB_COUNT_T send_counts[], const MPI_Aint
    send_displs[], const MPI_Datatype send_types[], void *recv, const MB_COUNT_T recv_counts[],
    const MPI_Aint recv_displs[], const MPI_Datatype recv_types[], MPI_Comm comm))
MB_MPI(Ineighbor_alltoallw, (const void *send, const MB_COUNT_T send_counts[], const MPI_Aint
    send_displs[], const MPI_Datatype send_types[], void *recv, const MB_COUNT_T recv_counts[],
    const MPI_Aint recv_displs[], const MPI_Datatype recv_types[], MPI_Comm comm, MPI_Request
    *request))
MB_MPI(Neighbor_alltoallw_init, (const void *send, const MB_COUNT_T send_counts[], const MPI_Aint
    send_displs[], const MPI_Datatype send_types[], void *recv, const MB_COUNT_T recv_counts[],
    const MPI_Aint recv_displs[], const MPI_Datatype recv_types[], MPI_Comm comm, MPI_Info info,
    MPI_Request *request))

/* Windows */
MB_MPI(Win_create, (void *base, MPI_Aint size, MB_DISPL_T unit, MPI_Info info, MPI_Comm comm,
    MPI_Win *win))
MB_MPI(Win_allocate, (MPI_Aint size, MB_DISPL_T unit, MPI_Info info, MPI_Comm comm, void *base,
    MPI_Win *win))
MB_MPI(Win_allocate_shared, (MPI_Aint size, MB_DISPL_T unit, MPI_Info info, MPI_Comm comm, void
    *base, MPI_Win *win))
MB_MPI(Win_shared_query, (MPI_Win win, int rank, MPI_Aint *size, MB_DISPL_T *unit, void *base))
MB_MPI(Put, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int target, MPI_Aint
    target_displ, MB_COUNT_T target_count, MPI_Datatype target_type, MPI_Win win))
MB_MPI(Get, (void *buf, MB_COUNT_T count, MPI_Datatype type, int target, MPI_Aint target_displ,
    MB_COUNT_T target_count, MPI_Datatype target_type, MPI_Win win))
MB_MPI(Rput, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int target, MPI_Aint
    target_displ, MB_COUNT_T target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request
    *request))
MB_MPI(Rget, (void *buf, MB_COUNT_T count, MPI_Datatype type, int target, MPI_Aint target_displ,
    MB_COUNT_T target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request *request))
MB_MPI(Accumulate, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int target, MPI_Aint
    target_displ, MB_COUNT_T target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win))
MB_MPI(Raccumulate, (const void *buf, MB_COUNT_T count, MPI_Datatype type, int target, MPI_Aint
    target_displ, MB_COUNT_T target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win,
    MPI_Request *request))
MB_MPI(Get_accumulate, (const void *buf, MB_COUNT_T count, MPI_Datatype type, void *result,
    MB_COUNT_T result_count, MPI_Datatype result_type, int target, MPI_Aint target_displ, MB_COUNT_T
    target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win))
MB_MPI(Rget_accumulate, (const void *buf, MB_COUNT_T count, MPI_Datatype type, void *result,
    MB_COUNT_T result_count, MPI_Datatype result_type, int target, MPI_Aint target_displ, MB_COUNT_T
    target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win, MPI_Request *request))
