/* Part of <mpi.h>: the calls that have one form. */

/* Start-up and enquiries */
MB_MPI(Init, (int *argc, char ***argv))
MB_MPI(Init_thread, (int *argc, char ***argv, int required, int *provided))
MB_MPI(Finalize, (void))
MB_MPI(Initialized, (int *flag))
MB_MPI(Finalized, (int *flag))
MB_MPI(Is_thread_main, (int *flag))
MB_MPI(Query_thread, (int *provided))
MB_MPI(Abort, (MPI_Comm comm, int code))
MB_MPI(Get_version, (int *major, int *minor))
MB_MPI(Abi_get_version, (int *major, int *minor))
MB_MPI(Abi_get_info, (MPI_Info *info))
MB_MPI(Get_library_version, (char *text, int *length))
MB_MPI(Get_processor_name, (char *text, int *length))
MB_MPI_NAMES(double, Wtime, (void))
MB_MPI_NAMES(double, Wtick, (void))
MB_MPI(Alloc_mem, (MPI_Aint size, MPI_Info info, void *base))
MB_MPI(Free_mem, (void *base))
MB_MPI(Pcontrol, (const int level, ...))
MB_MPI(Abi_get_fortran_booleans, (int size, void *true_value, void *false_value, int *known))
MB_MPI(Abi_get_fortran_info, (MPI_Info *info))
MB_MPI(Get_hw_resource_info, (MPI_Info *info))

/* Sessions */
MB_MPI(Session_init, (MPI_Info info, MPI_Errhandler handler, MPI_Session *session))
MB_MPI(Session_finalize, (MPI_Session *session))
MB_MPI(Group_from_session_pset, (MPI_Session session, const char *name, MPI_Group *group))
MB_MPI(Session_get_info, (MPI_Session session, MPI_Info *info))
MB_MPI(Session_get_num_psets, (MPI_Session session, MPI_Info info, int *count))
MB_MPI(Session_get_nth_pset, (MPI_Session session, MPI_Info info, int n, int *room, char *name))
MB_MPI(Session_get_pset_info, (MPI_Session session, const char *name, MPI_Info *info))
MB_MPI(Session_create_errhandler, (MPI_Session_errhandler_function *function, MPI_Errhandler
    *handler))
MB_MPI(Session_set_errhandler, (MPI_Session session, MPI_Errhandler handler))
MB_MPI(Session_get_errhandler, (MPI_Session session, MPI_Errhandler *handler))
MB_MPI(Session_call_errhandler, (MPI_Session session, int code))

/* Errors */
MB_MPI(Error_class, (int code, int *error_class))
MB_MPI(Error_string, (int code, char *text, int *length))
MB_MPI(Add_error_class, (int *error_class))
MB_MPI(Add_error_code, (int error_class, int *code))
MB_MPI(Add_error_string, (int code, const char *text))
MB_MPI(Remove_error_class, (int error_class))
MB_MPI(Remove_error_code, (int code))
MB_MPI(Remove_error_string, (int code))
MB_MPI(Comm_create_errhandler, (MPI_Comm_errhandler_function *function, MPI_Errhandler *handler))
MB_MPI(Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler))
MB_MPI(Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *handler))
MB_MPI(Comm_call_errhandler, (MPI_Comm comm, int code))
MB_MPI(Errhandler_free, (MPI_Errhandler *handler))

/* Info objects */
MB_MPI(Info_create, (MPI_Info *info))
MB_MPI(Info_create_env, (int argc, char *argv[], MPI_Info *info))
MB_MPI(Info_free, (MPI_Info *info))
MB_MPI(Info_dup, (MPI_Info info, MPI_Info *new_info))
MB_MPI(Info_set, (MPI_Info info, const char *key, const char *value))
MB_MPI(Info_delete, (MPI_Info info, const char *key))
MB_MPI(Info_get, (MPI_Info info, const char *key, int room, char *value, int *flag))
MB_MPI(Info_get_string, (MPI_Info info, const char *key, int *room, char *value, int *flag))
MB_MPI(Info_get_valuelen, (MPI_Info info, const char *key, int *length, int *flag))
MB_MPI(Info_get_nkeys, (MPI_Info info, int *count))
MB_MPI(Info_get_nthkey, (MPI_Info info, int n, char *key))

/* Groups */
MB_MPI(Group_size, (MPI_Group group, int *size))
MB_MPI(Group_rank, (MPI_Group group, int *rank))
MB_MPI(Group_translate_ranks, (MPI_Group from_group, int n, const int ranks[], MPI_Group to_group,
    int translated[]))
MB_MPI(Group_compare, (MPI_Group first_group, MPI_Group second_group, int *result))
MB_MPI(Group_union, (MPI_Group first_group, MPI_Group second_group, MPI_Group *new_group))
MB_MPI(Group_intersection, (MPI_Group first_group, MPI_Group second_group, MPI_Group *new_group))
MB_MPI(Group_difference, (MPI_Group first_group, MPI_Group second_group, MPI_Group *new_group))
MB_MPI(Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group *new_group))
MB_MPI(Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group *new_group))
MB_MPI(Group_range_incl, (MPI_Group group, int n, int ranges[][3], MPI_Group *new_group))
MB_MPI(Group_range_excl, (MPI_Group group, int n, int ranges[][3], MPI_Group *new_group))
MB_MPI(Group_free, (MPI_Group *group))

/* Communicators */
MB_MPI(Comm_size, (MPI_Comm comm, int *size))
MB_MPI(Comm_rank, (MPI_Comm comm, int *rank))
MB_MPI(Comm_group, (MPI_Comm comm, MPI_Group *group))
MB_MPI(Comm_compare, (MPI_Comm first_comm, MPI_Comm second_comm, int *result))
MB_MPI(Comm_test_inter, (MPI_Comm comm, int *flag))
MB_MPI(Comm_dup, (MPI_Comm comm, MPI_Comm *new_comm))
MB_MPI(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *new_comm))
MB_MPI(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *new_comm))
MB_MPI(Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *new_comm))
MB_MPI(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *new_comm))
MB_MPI(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *new_comm))
MB_MPI(Comm_create_from_group, (MPI_Group group, const char *label, MPI_Info info, MPI_Errhandler
    handler, MPI_Comm *new_comm))
MB_MPI(Comm_disconnect, (MPI_Comm *old_comm))
MB_MPI(Comm_idup, (MPI_Comm comm, MPI_Comm *new_comm, MPI_Request *request))
MB_MPI(Comm_idup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *new_comm, MPI_Request
    *request))
MB_MPI(Comm_free, (MPI_Comm *comm))
MB_MPI(Comm_get_parent, (MPI_Comm *comm))
MB_MPI(Comm_set_name, (MPI_Comm comm, const char *name))
MB_MPI(Comm_get_name, (MPI_Comm comm, char *name, int *length))
MB_MPI(Comm_set_info, (MPI_Comm comm, MPI_Info info))
MB_MPI(Comm_get_info, (MPI_Comm comm, MPI_Info *info))

/* Intercommunicators */
MB_MPI(Intercomm_create, (MPI_Comm comm, int leader, MPI_Comm peer_comm, int remote_leader, int tag,
    MPI_Comm *new_comm))
MB_MPI(Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm *new_comm))
MB_MPI(Comm_remote_size, (MPI_Comm comm, int *size))
MB_MPI(Comm_remote_group, (MPI_Comm comm, MPI_Group *group))
MB_MPI(Intercomm_create_from_groups, (MPI_Group group, int leader, MPI_Group remote_group, int
    remote_leader, const char *label, MPI_Info info, MPI_Errhandler handler, MPI_Comm *new_comm))

/* Attributes */
MB_MPI(Comm_create_keyval, (MPI_Comm_copy_attr_function *on_copy,
    MPI_Comm_delete_attr_function *on_delete, int *key, void *state))
MB_MPI(Keyval_create, (MPI_Comm_copy_attr_function *on_copy,
    MPI_Comm_delete_attr_function *on_delete, int *key, void *state))
MB_MPI(Type_create_keyval, (MPI_Type_copy_attr_function *on_copy,
    MPI_Type_delete_attr_function *on_delete, int *key, void *state))
MB_MPI(Comm_free_keyval, (int *key))
MB_MPI(Keyval_free, (int *key))
MB_MPI(Type_free_keyval, (int *key))
MB_MPI(Comm_set_attr, (MPI_Comm comm, int key, void *value))
MB_MPI(Attr_put, (MPI_Comm comm, int key, void *value))
MB_MPI(Comm_get_attr, (MPI_Comm comm, int key, void *value, int *flag))
MB_MPI(Attr_get, (MPI_Comm comm, int key, void *value, int *flag))
MB_MPI(Comm_delete_attr, (MPI_Comm comm, int key))
MB_MPI(Attr_delete, (MPI_Comm comm, int key))
MB_MPI(Type_set_attr, (MPI_Datatype type, int key, void *value))
MB_MPI(Type_get_attr, (MPI_Datatype type, int key, void *value, int *flag))
MB_MPI(Type_delete_attr, (MPI_Datatype type, int key))

/* Cartesian topologies */
MB_MPI(Dims_create, (int nodes, int ndims, int dims[]))
MB_MPI(Cart_create, (MPI_Comm comm, int ndims, const int dims[], const int periods[], int reorder,
    MPI_Comm *new_comm))
MB_MPI(Cart_map, (MPI_Comm comm, int ndims, const int dims[], const int periods[], int *rank))
MB_MPI(Cart_sub, (MPI_Comm comm, const int keep[], MPI_Comm *new_comm))
MB_MPI(Cartdim_get, (MPI_Comm comm, int *ndims))
MB_MPI(Cart_get, (MPI_Comm comm, int room, int dims[], int periods[], int coords[]))
MB_MPI(Cart_rank, (MPI_Comm comm, const int coords[], int *rank))
MB_MPI(Cart_coords, (MPI_Comm comm, int rank, int room, int coords[]))
MB_MPI(Cart_shift, (MPI_Comm comm, int direction, int distance, int *source, int *dest))
MB_MPI(Topo_test, (MPI_Comm comm, int *kind))

/* Graph topologies */
MB_MPI(Graph_create, (MPI_Comm comm, int nodes, const int index[], const int edges[], int reorder,
    MPI_Comm *new_comm))
MB_MPI(Graph_map, (MPI_Comm comm, int nodes, const int index[], const int edges[], int *rank))
MB_MPI(Graph_get, (MPI_Comm comm, int index_room, int edge_room, int index[], int edges[]))
MB_MPI(Graphdims_get, (MPI_Comm comm, int *nodes, int *edges))
MB_MPI(Graph_neighbors_count, (MPI_Comm comm, int rank, int *count))
MB_MPI(Graph_neighbors, (MPI_Comm comm, int rank, int room, int neighbors[]))
MB_MPI(Dist_graph_create, (MPI_Comm comm, int n, const int sources[], const int degrees[], const int
    dests[], const int *weights, MPI_Info info, int reorder, MPI_Comm *new_comm))
MB_MPI(Dist_graph_create_adjacent, (MPI_Comm comm, int in_degree, const int sources[], const int
    *source_weights, int out_degree, const int dests[], const int *dest_weights, MPI_Info info, int
    reorder, MPI_Comm *new_comm))
MB_MPI(Dist_graph_neighbors_count, (MPI_Comm comm, int *in_degree, int *out_degree, int *weighted))
MB_MPI(Dist_graph_neighbors, (MPI_Comm comm, int in_room, int sources[], int *source_weights, int
    out_room, int dests[], int *dest_weights))

/* Probes */
MB_MPI(Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status))
MB_MPI(Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status))
MB_MPI(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status))
MB_MPI(Improbe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
    MPI_Status *status))

/* Requests */
MB_MPI(Start, (MPI_Request *request))
MB_MPI(Cancel, (MPI_Request *request))
MB_MPI(Request_free, (MPI_Request *request))
MB_MPI(Startall, (int count, MPI_Request requests[]))
MB_MPI(Wait, (MPI_Request *request, MPI_Status *status))
MB_MPI(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status))
MB_MPI(Waitall, (int count, MPI_Request requests[], MPI_Status *statuses))
MB_MPI(Waitsome, (int count, MPI_Request requests[], int *done, int indices[],
    MPI_Status *statuses))
MB_MPI(Testsome, (int count, MPI_Request requests[], int *done, int indices[],
    MPI_Status *statuses))
MB_MPI(Test, (MPI_Request *request, int *flag, MPI_Status *status))
MB_MPI(Testany, (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status))
MB_MPI(Testall, (int count, MPI_Request requests[], int *flag, MPI_Status *statuses))
MB_MPI(Request_get_status, (MPI_Request request, int *flag, MPI_Status *status))
MB_MPI(Request_get_status_any, (int count, const MPI_Request requests[], int *index, int *flag,
    MPI_Status *status))
MB_MPI(Request_get_status_all, (int count, const MPI_Request requests[], int *flag,
    MPI_Status *statuses))
MB_MPI(Request_get_status_some, (int count, const MPI_Request requests[], int *done, int indices[],
    MPI_Status *statuses))
MB_MPI(Buffer_flush, (void))
MB_MPI(Buffer_iflush, (MPI_Request *request))
MB_MPI(Comm_flush_buffer, (MPI_Comm comm))
MB_MPI(Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request))
MB_MPI(Session_flush_buffer, (MPI_Session session))
MB_MPI(Session_iflush_buffer, (MPI_Session session, MPI_Request *request))

/* Partitioned and generalised requests */
MB_MPI(Psend_init, (const void *buf, int partitions, MPI_Count count, MPI_Datatype type, int dest,
    int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Precv_init, (void *buf, int partitions, MPI_Count count, MPI_Datatype type, int source, int
    tag, MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Pready, (int partition, MPI_Request request))
MB_MPI(Pready_range, (int first, int last, MPI_Request request))
MB_MPI(Pready_list, (int count, const int partitions[], MPI_Request request))
MB_MPI(Parrived, (MPI_Request request, int partition, int *flag))
MB_MPI(Grequest_start, (MPI_Grequest_query_function *on_query, MPI_Grequest_free_function *on_free,
    MPI_Grequest_cancel_function *on_cancel, void *state, MPI_Request *request))
MB_MPI(Grequest_complete, (MPI_Request request))

/* Statuses */
MB_MPI(Test_cancelled, (const MPI_Status *status, int *flag))
MB_MPI(Get_elements_x, (const MPI_Status *status, MPI_Datatype type, MPI_Count *count))
MB_MPI(Status_set_elements_x, (MPI_Status *status, MPI_Datatype type, MPI_Count count))
MB_MPI(Status_get_source, (const MPI_Status *status, int *value))
MB_MPI(Status_get_tag, (const MPI_Status *status, int *value))
MB_MPI(Status_get_error, (const MPI_Status *status, int *value))
MB_MPI(Status_set_source, (MPI_Status *status, int value))
MB_MPI(Status_set_tag, (MPI_Status *status, int value))
MB_MPI(Status_set_error, (MPI_Status *status, int value))
MB_MPI(Status_set_cancelled, (MPI_Status *status, int value))

/* Datatypes */
MB_MPI(Type_commit, (MPI_Datatype *type))
MB_MPI(Type_free, (MPI_Datatype *type))
MB_MPI(Type_dup, (MPI_Datatype type, MPI_Datatype *new_type))
MB_MPI(Type_size_x, (MPI_Datatype type, MPI_Count *size))
MB_MPI(Type_get_extent_x, (MPI_Datatype type, MPI_Count *lb, MPI_Count *extent))
MB_MPI(Type_get_true_extent_x, (MPI_Datatype type, MPI_Count *lb, MPI_Count *extent))
MB_MPI(Type_set_name, (MPI_Datatype type, const char *name))
MB_MPI(Type_get_name, (MPI_Datatype type, char *name, int *length))
MB_MPI(Type_match_size, (int family, int size, MPI_Datatype *type))
MB_MPI(Type_create_f90_complex, (int precision, int range, MPI_Datatype *type))
MB_MPI(Type_create_f90_real, (int precision, int range, MPI_Datatype *type))
MB_MPI(Type_create_f90_integer, (int range, MPI_Datatype *type))
MB_MPI(Type_get_value_index, (MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype
    *pair_type))
MB_MPI(Type_get_envelope, (MPI_Datatype type, int *ints, int *addresses, int *types, int *combiner))
MB_MPI(Type_get_envelope_c, (MPI_Datatype type, MPI_Count *ints, MPI_Count *addresses,
    MPI_Count *counts, MPI_Count *types, int *combiner))
MB_MPI(Type_get_contents, (MPI_Datatype type, int int_room, int address_room, int type_room,
    int ints[], MPI_Aint addresses[], MPI_Datatype types[]))
MB_MPI(Type_get_contents_c, (MPI_Datatype type, MPI_Count int_room, MPI_Count address_room,
    MPI_Count count_room, MPI_Count type_room, int ints[], MPI_Aint addresses[], MPI_Count counts[],
    MPI_Datatype types[]))
MB_MPI(Get_address, (const void *location, MPI_Aint *address))
MB_MPI_NAMES(MPI_Aint, Aint_add, (MPI_Aint first, MPI_Aint second))
MB_MPI_NAMES(MPI_Aint, Aint_diff, (MPI_Aint first, MPI_Aint second))

/* Collectives and operators */
MB_MPI(Barrier, (MPI_Comm comm))
MB_MPI(Ibarrier, (MPI_Comm comm, MPI_Request *request))
MB_MPI(Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request))
MB_MPI(Op_create, (MPI_User_function *function, int commutes, MPI_Op *op))
MB_MPI(Op_create_c, (MPI_User_function_c *function, int commutes, MPI_Op *op))
MB_MPI(Op_commutative, (MPI_Op op, int *commutes))
MB_MPI(Op_free, (MPI_Op *op))

/* Windows */
MB_MPI(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *win))
MB_MPI(Win_attach, (MPI_Win win, void *base, MPI_Aint size))
MB_MPI(Win_detach, (MPI_Win win, const void *base))
MB_MPI(Win_free, (MPI_Win *win))
MB_MPI(Win_fence, (int mode, MPI_Win win))
MB_MPI(Win_lock_all, (int mode, MPI_Win win))
MB_MPI(Win_lock, (int kind, int rank, int mode, MPI_Win win))
MB_MPI(Win_unlock, (int rank, MPI_Win win))
MB_MPI(Win_flush, (int rank, MPI_Win win))
MB_MPI(Win_flush_local, (int rank, MPI_Win win))
MB_MPI(Win_unlock_all, (MPI_Win win))
MB_MPI(Win_flush_all, (MPI_Win win))
MB_MPI(Win_flush_local_all, (MPI_Win win))
MB_MPI(Win_sync, (MPI_Win win))
MB_MPI(Win_complete, (MPI_Win win))
MB_MPI(Win_wait, (MPI_Win win))
MB_MPI(Win_post, (MPI_Group group, int mode, MPI_Win win))
MB_MPI(Win_start, (MPI_Group group, int mode, MPI_Win win))
MB_MPI(Win_test, (MPI_Win win, int *flag))
MB_MPI(Win_create_keyval, (MPI_Win_copy_attr_function *on_copy, MPI_Win_delete_attr_function
    *on_delete, int *key, void *state))
MB_MPI(Win_free_keyval, (int *key))
MB_MPI(Win_set_attr, (MPI_Win win, int key, void *value))
MB_MPI(Win_delete_attr, (MPI_Win win, int key))
MB_MPI(Win_get_attr, (MPI_Win win, int key, void *value, int *flag))
MB_MPI(Win_get_group, (MPI_Win win, MPI_Group *group))
MB_MPI(Win_set_errhandler, (MPI_Win win, MPI_Errhandler handler))
MB_MPI(Fetch_and_op, (const void *buf, void *result, MPI_Datatype type, int target, MPI_Aint
    target_displ, MPI_Op op, MPI_Win win))
MB_MPI(Compare_and_swap, (const void *buf, const void *expected, void *result, MPI_Datatype type,
    int target, MPI_Aint target_displ, MPI_Win win))
MB_MPI(Win_get_info, (MPI_Win win, MPI_Info *info))
MB_MPI(Win_set_info, (MPI_Win win, MPI_Info info))
MB_MPI(Win_get_name, (MPI_Win win, char *name, int *length))
MB_MPI(Win_set_name, (MPI_Win win, const char *name))
MB_MPI(Win_create_errhandler, (MPI_Win_errhandler_function *function, MPI_Errhandler *handler))
MB_MPI(Win_get_errhandler, (MPI_Win win, MPI_Errhandler *handler))
MB_MPI(Win_call_errhandler, (MPI_Win win, int code))

/* Handles as integers */
MB_MPI(Comm_toint, (MPI_Comm comm))
MB_MPI_NAMES(MPI_Comm, Comm_fromint, (int value))
MB_MPI(Errhandler_toint, (MPI_Errhandler handler))
MB_MPI_NAMES(MPI_Errhandler, Errhandler_fromint, (int value))
MB_MPI(Group_toint, (MPI_Group group))
MB_MPI_NAMES(MPI_Group, Group_fromint, (int value))
MB_MPI(Info_toint, (MPI_Info info))
MB_MPI_NAMES(MPI_Info, Info_fromint, (int value))
MB_MPI(Message_toint, (MPI_Message message))
MB_MPI_NAMES(MPI_Message, Message_fromint, (int value))
MB_MPI(Op_toint, (MPI_Op op))
MB_MPI_NAMES(MPI_Op, Op_fromint, (int value))
MB_MPI(Request_toint, (MPI_Request request))
MB_MPI_NAMES(MPI_Request, Request_fromint, (int value))
MB_MPI(Type_toint, (MPI_Datatype type))
MB_MPI_NAMES(MPI_Datatype, Type_fromint, (int value))
MB_MPI(File_toint, (MPI_File file))
MB_MPI_NAMES(MPI_File, File_fromint, (int value))
MB_MPI(Session_toint, (MPI_Session session))
MB_MPI_NAMES(MPI_Session, Session_fromint, (int value))
MB_MPI(Win_toint, (MPI_Win win))
MB_MPI_NAMES(MPI_Win, Win_fromint, (int value))
