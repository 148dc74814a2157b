/* Questions about a window. Its name, error handler and own attributes are as any object's. */
#include "impl/mpi/windows/window.h"

static int get_attribute(struct mb_mpi_window *win, int key, void **value, int *flag)
{
    static int unified = MPI_WIN_UNIFIED;
    MB_TRY(MB_GIVEN(value));
    switch (key) {
    case MPI_WIN_BASE: *value = win->base; break;
    case MPI_WIN_SIZE: *value = &win->size; break;
    case MPI_WIN_DISP_UNIT: *value = &win->unit; break;
    case MPI_WIN_CREATE_FLAVOR: *value = &win->flavor; break;
    case MPI_WIN_MODEL: *value = &unified; break;
    default:
        return mb_mpi_attribute_get(MB_MPI_WINDOWS, MB_MPI_HANDLE(MPI_Win, win), key, value, flag);
    }
    return mb_mpi_answer(flag, 1);
}

MB_MPI_CALL(Win_get_attr, MPI_Win handle, int key, void *value, int *flag)
{
    MB_ON_WINDOW(handle, get_attribute(win, key, value, flag));
}

MB_MPI_CALL(Win_get_group, MPI_Win handle, MPI_Group *group)
{
    MB_ON_WINDOW(handle, PMPI_Comm_group(mb_mpi_comm_handle(win->comm), group));
}

MB_MPI_CALL(Win_set_info, MPI_Win handle, MPI_Info info)
{
    MB_ON_WINDOW(handle, mb_mpi_info_check(info));
}

/* Only one hint is taken, so the others in use are the defaults. */
static int get_info(const struct mb_mpi_window *win, MPI_Info *info)
{
    static const char *const defaults[][2] = {
        {"no_locks", "false"},
        {"accumulate_ordering", "rar,raw,war,waw"},
        {"accumulate_ops", "same_op_no_op"},
        {"mpi_accumulate_granularity", "0"},
        {"same_size", "false"},
        {"same_disp_unit", "false"},
    };
    MB_TRY(MB_GIVEN(info));
    MB_TRY(mb_mpi_info_of_hints(info));
    for (size_t i = 0; i < MB_COUNT(defaults); i++)
        MB_TRY(PMPI_Info_set(*info, defaults[i][0], defaults[i][1]));
    return win->flavor == MPI_WIN_FLAVOR_SHARED
               ? PMPI_Info_set(*info, "alloc_shared_noncontig", win->spaced ? "true" : "false")
               : MPI_SUCCESS;
}

MB_MPI_CALL(Win_get_info, MPI_Win handle, MPI_Info *info)
{
    MB_ON_WINDOW(handle, get_info(win, info));
}
