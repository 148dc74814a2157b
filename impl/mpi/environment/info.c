/* Info objects. */
#include "impl/mpi/extras.h"
#include <stdlib.h>
#include <string.h>

struct entry {
    char key[MPI_MAX_INFO_KEY];
    char value[MPI_MAX_INFO_VAL];
};

struct info {
    struct mb_mpi_object object;
    struct entry *entries;
    int count;
};

static struct mb_mpi_table infos = MB_MPI_TABLE(MB_MPI_INFOS, struct info);
static struct info environment;

static int find(MPI_Info handle, struct info **info)
{
    *info = handle == MPI_INFO_ENV ? &environment : mb_mpi_object_find(&infos, handle);
    return MB_REQUIRE(*info != NULL, MPI_ERR_INFO, "the info object is null, freed or not one");
}

int mb_mpi_info_check(MPI_Info handle)
{
    return handle == MPI_INFO_NULL ? MPI_SUCCESS : find(handle, &(struct info *){NULL});
}

/* *entry is NULL if the key is absent. */
static int find_entry(MPI_Info handle, const char *key, struct info **info, struct entry **entry)
{
    MB_TRY(find(handle, info));
    MB_TRY(MB_REQUIRE(key != NULL && *key != '\0' && strlen(key) < MPI_MAX_INFO_KEY,
                      MPI_ERR_INFO_KEY, "the key is empty or too long"));
    *entry = NULL;
    for (int i = 0; i < (*info)->count; i++) {
        if (strcmp((*info)->entries[i].key, key) == 0)
            *entry = &(*info)->entries[i];
    }
    return MPI_SUCCESS;
}

const char *mb_mpi_info_value(MPI_Info handle, const char *key)
{
    struct info *info;
    struct entry *entry;
    if (handle == MPI_INFO_NULL || find_entry(handle, key, &info, &entry) != MPI_SUCCESS)
        return NULL;
    return entry != NULL ? entry->value : NULL;
}

size_t mb_mpi_info_alignment(MPI_Info handle)
{
    const char *text = mb_mpi_info_value(handle, "mpi_minimum_memory_alignment");
    long asked = text != NULL ? strtol(text, NULL, 10) : 0;
    return asked > MB_CACHE_LINE && (asked & (asked - 1)) == 0 ? (size_t)asked : MB_CACHE_LINE;
}

int mb_mpi_info_of_hints(MPI_Info *info)
{
    MB_TRY(PMPI_Info_create(info));
    return PMPI_Info_set(*info, "mpi_memory_alloc_kinds", "mpi,system");
}

MB_MPI_CALL(Info_create, MPI_Info *handle)
{
    MB_CHECK(NULL, MB_GIVEN(handle));
    struct info *info = mb_mpi_object_new(&infos);
    MB_CHECK(NULL, MB_ALLOCATED(info));
    *handle = MB_MPI_HANDLE(MPI_Info, info);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_free, MPI_Info *handle)
{
    struct info *info;
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_CHECK(NULL, find(*handle == MPI_INFO_ENV ? NULL : *handle, &info));
    free(info->entries);
    info->entries = NULL;
    mb_mpi_object_delete(&infos, &info->object);
    *handle = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_dup, MPI_Info handle, MPI_Info *copy)
{
    struct info *info;
    MB_CHECK(NULL, find(handle, &info));
    MB_TRY(PMPI_Info_create(copy));
    for (int i = 0; i < info->count; i++)
        MB_TRY(PMPI_Info_set(*copy, info->entries[i].key, info->entries[i].value));
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_set, MPI_Info handle, const char *key, const char *value)
{
    struct info *info;
    struct entry *entry;
    MB_CHECK(NULL, find_entry(handle, key, &info, &entry));
    MB_CHECK(NULL, MB_REQUIRE(value != NULL && strlen(value) < MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE,
                              "the value is NULL or too long"));
    if (entry == NULL) {
        struct entry *more = realloc(info->entries, (info->count + 1) * sizeof *more);
        MB_CHECK(NULL, MB_ALLOCATED(more));
        info->entries = more;
        entry = &more[info->count++];
        mb_mpi_copy_text(key, sizeof entry->key, entry->key);
    }
    mb_mpi_copy_text(value, sizeof entry->value, entry->value);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_delete, MPI_Info handle, const char *key)
{
    struct info *info;
    struct entry *entry;
    MB_CHECK(NULL, find_entry(handle, key, &info, &entry));
    MB_CHECK(NULL, MB_REQUIRE(entry != NULL, MPI_ERR_INFO_NOKEY, "there is no key '%s'", key));
    memmove(entry, entry + 1, (size_t)(&info->entries[--info->count] - entry) * sizeof *entry);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_get_string, MPI_Info handle, const char *key, int *room, char *value, int *flag)
{
    struct info *info;
    struct entry *entry;
    MB_CHECK(NULL, find_entry(handle, key, &info, &entry));
    MB_CHECK(NULL, MB_GIVEN(flag));
    MB_CHECK(NULL, MB_REQUIRE(room != NULL && *room >= 0 && (*room == 0 || value != NULL),
                              MPI_ERR_ARG, "there is no valid place for the value"));
    *flag = entry != NULL;
    if (entry != NULL && *room > 0)
        mb_mpi_copy_text(entry->value, (size_t)*room, value);
    if (entry != NULL)
        *room = (int)strlen(entry->value) + 1;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_get, MPI_Info handle, const char *key, int room, char *value, int *flag)
{
    room = room < 0 ? -1 : (int)mb_min((size_t)room, MPI_MAX_INFO_VAL) + 1;
    return PMPI_Info_get_string(handle, key, &room, value, flag);
}

MB_MPI_CALL(Info_get_valuelen, MPI_Info handle, const char *key, int *length, int *flag)
{
    int room = 0;
    MB_CHECK(NULL, MB_GIVEN(length));
    MB_TRY(PMPI_Info_get_string(handle, key, &room, NULL, flag));
    if (room > 0)
        *length = room - 1;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_get_nkeys, MPI_Info handle, int *count)
{
    struct info *info;
    MB_CHECK(NULL, find(handle, &info));
    MB_CHECK(NULL, MB_GIVEN(count));
    *count = info->count;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Info_get_nthkey, MPI_Info handle, int n, char *key)
{
    struct info *info;
    MB_CHECK(NULL, find(handle, &info));
    MB_CHECK(NULL, MB_GIVEN(key));
    MB_CHECK(NULL, MB_REQUIRE(n >= 0 && n < info->count, MPI_ERR_ARG, "there is no key %d", n));
    mb_mpi_copy_text(info->entries[n].key, MPI_MAX_INFO_KEY, key);
    return MPI_SUCCESS;
}
