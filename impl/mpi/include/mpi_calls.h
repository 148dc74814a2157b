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

/* Errors */
MB_MPI(Error_class, (int code, int *error_class))
MB_MPI(Error_string, (int code, char *text, int *length))
MB_MPI(Add_error_class, (int *error_class))
MB_MPI(Add_error_code, (int error_class, int *code))
MB_MPI(Add_error_string, (int code, const char *text))
MB_MPI(Comm_create_errhandler, (MPI_Comm_errhandler_function *function, MPI_Errhandler *handler))
MB_MPI(Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler))
MB_MPI(Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *handler))
MB_MPI(Comm_call_errhandler, (MPI_Comm comm, int code))
MB_MPI(Errhandler_free, (MPI_Errhandler *handler))

/* Info objects */
MB_MPI(Info_create, (MPI_Info *info))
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
MB_MPI(Comm_free, (MPI_Comm *comm))
MB_MPI(Comm_get_parent, (MPI_Comm *comm))
MB_MPI(Comm_set_name, (MPI_Comm comm, const char *name))
MB_MPI(Comm_get_name, (MPI_Comm comm, char *name, int *length))
MB_MPI(Comm_set_info, (MPI_Comm comm, MPI_Info info))
MB_MPI(Comm_get_info, (MPI_Comm comm, MPI_Info *info))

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
