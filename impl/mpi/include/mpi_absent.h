/* Part of <mpi.h>: the calls that are not supported, and exist so that programs link. Each row of
 * MB_MPI_ABSENT starts with the error that the call gives. */

/* Spawning, and the set-up of a Fortran binding */
#define MB_ROW(name, parameters) MB_MPI_ABSENT(MB_RAISED, name, parameters)
MB_ROW(Comm_spawn, (const char *command, char *argv[], int most, MPI_Info info, int root, MPI_Comm
    comm, MPI_Comm *new_comm, int codes[]))
MB_ROW(Comm_spawn_multiple, (int count, char *commands[], char **argvs[], const int most[], const
    MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm *new_comm, int codes[]))
MB_ROW(Open_port, (MPI_Info info, char *port))
MB_ROW(Close_port, (const char *port))
MB_ROW(Comm_accept, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *new_comm))
MB_ROW(Comm_connect, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *new_comm))
MB_ROW(Comm_join, (int socket, MPI_Comm *new_comm))
MB_ROW(Publish_name, (const char *service, MPI_Info info, const char *port))
MB_ROW(Unpublish_name, (const char *service, MPI_Info info, const char *port))
MB_ROW(Lookup_name, (const char *service, MPI_Info info, char *port))
MB_ROW(Abi_set_fortran_booleans, (int size, void *true_value, void *false_value))
MB_ROW(Abi_set_fortran_info, (MPI_Info info))
#undef MB_ROW

/* Files */
#define MB_ROW(name, parameters) MB_MPI_ABSENT(MB_RETURNED, name, parameters)
MB_ROW(File_open, (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file))
MB_ROW(File_close, (MPI_File *file))
MB_ROW(File_delete, (const char *name, MPI_Info info))
MB_ROW(File_sync, (MPI_File file))
MB_ROW(File_create_errhandler, (MPI_File_errhandler_function *function, MPI_Errhandler *handler))
MB_ROW(File_set_errhandler, (MPI_File file, MPI_Errhandler handler))
MB_ROW(File_get_errhandler, (MPI_File file, MPI_Errhandler *handler))
MB_ROW(File_call_errhandler, (MPI_File file, int code))
MB_ROW(File_get_amode, (MPI_File file, int *mode))
MB_ROW(File_get_group, (MPI_File file, MPI_Group *group))
MB_ROW(File_set_atomicity, (MPI_File file, int flag))
MB_ROW(File_get_atomicity, (MPI_File file, int *flag))
MB_ROW(File_set_info, (MPI_File file, MPI_Info info))
MB_ROW(File_get_info, (MPI_File file, MPI_Info *info))
MB_ROW(File_set_size, (MPI_File file, MPI_Offset size))
MB_ROW(File_get_size, (MPI_File file, MPI_Offset *size))
MB_ROW(File_preallocate, (MPI_File file, MPI_Offset size))
MB_ROW(File_seek, (MPI_File file, MPI_Offset offset, int whence))
MB_ROW(File_seek_shared, (MPI_File file, MPI_Offset offset, int whence))
MB_ROW(File_get_position, (MPI_File file, MPI_Offset *offset))
MB_ROW(File_get_position_shared, (MPI_File file, MPI_Offset *offset))
MB_ROW(File_get_byte_offset, (MPI_File file, MPI_Offset offset, MPI_Offset *displ))
MB_ROW(File_set_view, (MPI_File file, MPI_Offset displ, MPI_Datatype element_type, MPI_Datatype
    file_type, const char *format, MPI_Info info))
MB_ROW(File_get_view, (MPI_File file, MPI_Offset *displ, MPI_Datatype *element_type, MPI_Datatype
    *file_type, char *format))
MB_ROW(File_get_type_extent, (MPI_File file, MPI_Datatype type, MPI_Aint *extent))
MB_ROW(File_get_type_extent_c, (MPI_File file, MPI_Datatype type, MPI_Count *extent))
MB_ROW(Register_datarep, (const char *format, MPI_Datarep_conversion_function *on_read,
    MPI_Datarep_conversion_function *on_write, MPI_Datarep_extent_function *on_extent, void *state))
MB_ROW(Register_datarep_c, (const char *format, MPI_Datarep_conversion_function_c *on_read,
    MPI_Datarep_conversion_function_c *on_write, MPI_Datarep_extent_function *on_extent, void
    *state))

#define MB_COUNTED(name, buffer, ...)                                                              \
    MB_ROW(name, (MPI_File file, buffer, int count, __VA_ARGS__))                                  \
    MB_ROW(name##_c, (MPI_File file, buffer, MPI_Count count, __VA_ARGS__))
#define MB_COUNTED_AT(name, buffer, ...)                                                           \
    MB_ROW(name, (MPI_File file, MPI_Offset at, buffer, int count, __VA_ARGS__))                   \
    MB_ROW(name##_c, (MPI_File file, MPI_Offset at, buffer, MPI_Count count, __VA_ARGS__))
#define MB_ACCESS(verb, buffer)                                                                    \
    MB_COUNTED(File_##verb, buffer, MPI_Datatype type, MPI_Status *status)                         \
    MB_COUNTED(File_i##verb, buffer, MPI_Datatype type, MPI_Request *request)                      \
    MB_COUNTED(File_##verb##_all, buffer, MPI_Datatype type, MPI_Status *status)                   \
    MB_COUNTED(File_i##verb##_all, buffer, MPI_Datatype type, MPI_Request *request)                \
    MB_COUNTED(File_##verb##_all_begin, buffer, MPI_Datatype type)                                 \
    MB_ROW(File_##verb##_all_end, (MPI_File file, buffer, MPI_Status *status))                     \
    MB_COUNTED(File_##verb##_shared, buffer, MPI_Datatype type, MPI_Status *status)                \
    MB_COUNTED(File_i##verb##_shared, buffer, MPI_Datatype type, MPI_Request *request)             \
    MB_COUNTED(File_##verb##_ordered, buffer, MPI_Datatype type, MPI_Status *status)               \
    MB_COUNTED(File_##verb##_ordered_begin, buffer, MPI_Datatype type)                             \
    MB_ROW(File_##verb##_ordered_end, (MPI_File file, buffer, MPI_Status *status))                 \
    MB_COUNTED_AT(File_##verb##_at, buffer, MPI_Datatype type, MPI_Status *status)                 \
    MB_COUNTED_AT(File_i##verb##_at, buffer, MPI_Datatype type, MPI_Request *request)              \
    MB_COUNTED_AT(File_##verb##_at_all, buffer, MPI_Datatype type, MPI_Status *status)             \
    MB_COUNTED_AT(File_i##verb##_at_all, buffer, MPI_Datatype type, MPI_Request *request)          \
    MB_COUNTED_AT(File_##verb##_at_all_begin, buffer, MPI_Datatype type)                           \
    MB_ROW(File_##verb##_at_all_end, (MPI_File file, buffer, MPI_Status *status))
MB_ACCESS(read, void *buf)
MB_ACCESS(write, const void *buf)
#undef MB_ACCESS
#undef MB_COUNTED_AT
#undef MB_COUNTED
#undef MB_ROW

/* The tool interface */
MB_MPI_ABSENT(MPI_T_ERR_CANNOT_INIT, T_init_thread, (int required, int *provided))
#define MB_ROW(name, parameters) MB_MPI_ABSENT(MPI_T_ERR_NOT_INITIALIZED, name, parameters)
MB_ROW(T_finalize, (void))
MB_ROW(T_enum_get_info, (MPI_T_enum names, int *count, char *name, int *name_room))
MB_ROW(T_enum_get_item, (MPI_T_enum names, int index, int *value, char *name, int *name_room))
MB_ROW(T_category_changed, (int *stamp))
MB_ROW(T_category_get_num, (int *count))
MB_ROW(T_category_get_num_events, (int index, int *count))
MB_ROW(T_category_get_index, (const char *name, int *index))
MB_ROW(T_category_get_info, (int index, char *name, int *name_room, char *text, int *text_room, int
    *cvars, int *pvars, int *categories))
MB_ROW(T_category_get_categories, (int index, int room, int indices[]))
MB_ROW(T_category_get_cvars, (int index, int room, int indices[]))
MB_ROW(T_category_get_pvars, (int index, int room, int indices[]))
MB_ROW(T_category_get_events, (int index, int room, int indices[]))
MB_ROW(T_cvar_get_num, (int *count))
MB_ROW(T_cvar_get_index, (const char *name, int *index))
MB_ROW(T_cvar_get_info, (int index, char *name, int *name_room, int *verbosity, MPI_Datatype *type,
    MPI_T_enum *names, char *text, int *text_room, int *bind, int *scope))
MB_ROW(T_cvar_handle_alloc, (int index, void *object, MPI_T_cvar_handle *handle, int *count))
MB_ROW(T_cvar_handle_free, (MPI_T_cvar_handle *handle))
MB_ROW(T_cvar_read, (MPI_T_cvar_handle handle, void *buf))
MB_ROW(T_cvar_write, (MPI_T_cvar_handle handle, const void *buf))
MB_ROW(T_pvar_get_num, (int *count))
MB_ROW(T_pvar_get_index, (const char *name, int kind, int *index))
MB_ROW(T_pvar_get_info, (int index, char *name, int *name_room, int *verbosity, int *kind,
    MPI_Datatype *type, MPI_T_enum *names, char *text, int *text_room, int *bind, int *read_only,
    int *continuous, int *atomic))
MB_ROW(T_pvar_session_create, (MPI_T_pvar_session *session))
MB_ROW(T_pvar_session_free, (MPI_T_pvar_session *session))
MB_ROW(T_pvar_handle_alloc, (MPI_T_pvar_session session, int index, void *object, MPI_T_pvar_handle
    *handle, int *count))
MB_ROW(T_pvar_handle_free, (MPI_T_pvar_session session, MPI_T_pvar_handle *handle))
MB_ROW(T_pvar_start, (MPI_T_pvar_session session, MPI_T_pvar_handle handle))
MB_ROW(T_pvar_stop, (MPI_T_pvar_session session, MPI_T_pvar_handle handle))
MB_ROW(T_pvar_reset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle))
MB_ROW(T_pvar_read, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf))
MB_ROW(T_pvar_readreset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf))
MB_ROW(T_pvar_write, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf))
MB_ROW(T_source_get_num, (int *count))
MB_ROW(T_source_get_info, (int index, char *name, int *name_room, char *text, int *text_room,
    MPI_T_source_order *order, MPI_Count *ticks_per_second, MPI_Count *most_ticks, MPI_Info *info))
MB_ROW(T_source_get_timestamp, (int index, MPI_Count *ticks))
MB_ROW(T_event_get_num, (int *count))
MB_ROW(T_event_get_index, (const char *name, int *index))
MB_ROW(T_event_get_info, (int index, char *name, int *name_room, int *verbosity, MPI_Datatype
    types[], MPI_Aint displs[], int *count, MPI_T_enum *names, MPI_Info *info, char *text, int
    *text_room, int *bind))
MB_ROW(T_event_handle_alloc, (int index, void *object, MPI_Info info, MPI_T_event_registration
    *registration))
MB_ROW(T_event_handle_free, (MPI_T_event_registration registration, void *state,
    MPI_T_event_free_cb_function *on_free))
MB_ROW(T_event_handle_set_info, (MPI_T_event_registration registration, MPI_Info info))
MB_ROW(T_event_handle_get_info, (MPI_T_event_registration registration, MPI_Info *info))
MB_ROW(T_event_register_callback, (MPI_T_event_registration registration, MPI_T_cb_safety safety,
    MPI_Info info, void *state, MPI_T_event_cb_function *on_event))
MB_ROW(T_event_callback_set_info, (MPI_T_event_registration registration, MPI_T_cb_safety safety,
    MPI_Info info))
MB_ROW(T_event_callback_get_info, (MPI_T_event_registration registration, MPI_T_cb_safety safety,
    MPI_Info *info))
MB_ROW(T_event_set_dropped_handler, (MPI_T_event_registration registration,
    MPI_T_event_dropped_cb_function *on_drop))
MB_ROW(T_event_read, (MPI_T_event_instance event, int index, void *buf))
MB_ROW(T_event_copy, (MPI_T_event_instance event, void *buf))
MB_ROW(T_event_get_source, (MPI_T_event_instance event, int *index))
MB_ROW(T_event_get_timestamp, (MPI_T_event_instance event, MPI_Count *ticks))
#undef MB_ROW
