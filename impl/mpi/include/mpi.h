/* MPI 5.0 with the standard ABI, on the matchbench reference stack. The types and values here are
 * those that the standard fixes, so a program runs unchanged on any library with that ABI. */
#ifndef MATCHBENCH_MPI_H
#define MATCHBENCH_MPI_H

#include <stdint.h>

#define MPI_VERSION 5
#define MPI_SUBVERSION 0
#define MPI_ABI_VERSION 1
#define MPI_ABI_SUBVERSION 0

#ifdef __cplusplus
extern "C" {
#endif

typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;

typedef struct {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int MPI_internal[5];
} MPI_Status;

typedef struct MPI_ABI_Comm *MPI_Comm;
typedef struct MPI_ABI_Datatype *MPI_Datatype;
typedef struct MPI_ABI_Errhandler *MPI_Errhandler;
typedef struct MPI_ABI_File *MPI_File;
typedef struct MPI_ABI_Group *MPI_Group;
typedef struct MPI_ABI_Info *MPI_Info;
typedef struct MPI_ABI_Message *MPI_Message;
typedef struct MPI_ABI_Op *MPI_Op;
typedef struct MPI_ABI_Request *MPI_Request;
typedef struct MPI_ABI_Session *MPI_Session;
typedef struct MPI_ABI_Win *MPI_Win;

typedef void MPI_User_function(void *in, void *inout, int *count, MPI_Datatype *type);
typedef void MPI_User_function_c(void *in, void *inout, MPI_Count *count, MPI_Datatype *type);
typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *code, ...);
typedef void MPI_File_errhandler_function(MPI_File *file, int *code, ...);
typedef void MPI_Session_errhandler_function(MPI_Session *session, int *code, ...);
typedef void MPI_Win_errhandler_function(MPI_Win *win, int *code, ...);
typedef int MPI_Comm_copy_attr_function(MPI_Comm comm, int key, void *state, void *value,
                                        void *copy, int *keep);
typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int key, void *value, void *state);
typedef int MPI_Type_copy_attr_function(MPI_Datatype type, int key, void *state, void *value,
                                        void *copy, int *keep);
typedef int MPI_Type_delete_attr_function(MPI_Datatype type, int key, void *value, void *state);
typedef int MPI_Win_copy_attr_function(MPI_Win win, int key, void *state, void *value, void *copy,
                                       int *keep);
typedef int MPI_Win_delete_attr_function(MPI_Win win, int key, void *value, void *state);
typedef int MPI_Grequest_query_function(void *state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *state);
typedef int MPI_Grequest_cancel_function(void *state, int complete);
typedef MPI_Comm_errhandler_function MPI_Comm_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;
typedef MPI_Session_errhandler_function MPI_Session_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;
typedef int MPI_Datarep_extent_function(MPI_Datatype type, MPI_Aint *extent, void *state);
typedef int MPI_Datarep_conversion_function(void *buf, MPI_Datatype type, int count, void *stored,
                                            MPI_Offset position, void *state);
typedef int MPI_Datarep_conversion_function_c(void *buf, MPI_Datatype type, MPI_Count count,
                                              void *stored, MPI_Offset position, void *state);

#include "mpi_constants.h"

typedef struct MPI_T_enum_t *MPI_T_enum;
typedef struct MPI_T_cvar_handle_t *MPI_T_cvar_handle;
typedef struct MPI_T_pvar_handle_t *MPI_T_pvar_handle;
typedef struct MPI_T_pvar_session_t *MPI_T_pvar_session;
typedef struct MPI_T_event_registration_t *MPI_T_event_registration;
typedef struct MPI_T_event_instance_t *MPI_T_event_instance;
typedef void MPI_T_event_cb_function(MPI_T_event_instance event,
                                     MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                     void *state);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration registration,
                                          MPI_T_cb_safety safety, void *state);
typedef void MPI_T_event_dropped_cb_function(MPI_Count count, MPI_T_event_registration registration,
                                             int source, MPI_T_cb_safety safety, void *state);

#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

/* Every call has two names, MPI_ for programs and PMPI_ for profilers. */
#define MB_MPI_NAMES(result, name, parameters)                                                     \
    result MPI_##name parameters;                                                                  \
    result PMPI_##name parameters;
#include "mpi_declare.h"

/* Whether buffers may be in such device memory; 0 before MPI_Init. Neither is in the standard ABI. */
int MPIX_Query_cuda_support(void);
int MPIX_Query_rocm_support(void);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif
#endif
