/* Attributes of communicators, datatypes and windows, and their keys. */
#include "impl/mpi/extras.h"
#include <stdlib.h>

/* Only the functions for the key's kind are set. A window is never copied. */
struct key {
    struct mb_mpi_object object;
    enum mb_mpi_kind kind;
    MPI_Comm_copy_attr_function *copy_Comm;
    MPI_Type_copy_attr_function *copy_Type;
    MPI_Win_copy_attr_function *copy_Win;
    MPI_Comm_delete_attr_function *delete_Comm;
    MPI_Type_delete_attr_function *delete_Type;
    MPI_Win_delete_attr_function *delete_Win;
    void *state;
};

/* A list of these has the latest first. */
struct mb_mpi_attribute {
    struct mb_mpi_attribute *next;
    struct key *key;
    void *value;
};

static struct mb_mpi_table keys = MB_MPI_TABLE(MB_MPI_KEYS, struct key);

/* A key that the program has freed is found for as long as an attribute has it. */
static int find_key(int number, enum mb_mpi_kind kind, struct key **key)
{
    uintptr_t handle = (uintptr_t)mb_mpi_handle_from_int(number);
    *key = (struct key *)mb_mpi_object_at(&keys, handle);
    return MB_REQUIRE(*key != NULL && (*key)->object.handle == handle &&
                          (*key)->object.references > 0 && (*key)->kind == kind,
                      MPI_ERR_KEYVAL,
                      "the key is predefined, freed, or not one for this kind of object");
}

static void drop_key(struct key *key, int held)
{
    if (!mb_mpi_object_count(&key->object, -held, -1))
        mb_mpi_object_delete(&keys, &key->object);
}

static int create_key(struct key model, int *number)
{
    MB_TRY(MB_GIVEN(number));
    struct key *key = mb_mpi_object_new(&keys);
    MB_TRY(MB_ALLOCATED(key));
    model.object = key->object;
    *key = model;
    *number = mb_mpi_handle_to_int(key->object.handle);
    return MPI_SUCCESS;
}

static int free_key(int *number, enum mb_mpi_kind kind)
{
    struct key *key;
    MB_TRY(MB_GIVEN(number));
    MB_TRY(find_key(*number, kind, &key));
    if (key->object.held > 0)
        drop_key(key, 1);
    *number = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* The caller holds the lock. */
static struct mb_mpi_attribute **link_to(struct mb_mpi_extras *owner, const struct key *key)
{
    struct mb_mpi_attribute **link = &owner->attributes;
    while (*link != NULL && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static bool look_up(struct mb_mpi_extras *owner, const struct key *key, void **value)
{
    mb_mpi_lock();
    const struct mb_mpi_attribute *attribute = *link_to(owner, key);
    if (attribute != NULL)
        *value = attribute->value;
    mb_mpi_unlock();
    return attribute != NULL;
}

static int add(struct mb_mpi_extras *owner, struct key *key, void *value, bool latest)
{
    struct mb_mpi_attribute *attribute = malloc(sizeof *attribute);
    MB_TRY(MB_ALLOCATED(attribute));
    mb_mpi_lock();
    struct mb_mpi_attribute **link = latest ? &owner->attributes : link_to(owner, NULL);
    *attribute = (struct mb_mpi_attribute){*link, key, value};
    *link = attribute;
    mb_mpi_object_count(&key->object, 0, 1);
    mb_mpi_unlock();
    return MPI_SUCCESS;
}

static int call_delete(const struct key *key, void *handle, void *value)
{
    int number = mb_mpi_handle_to_int(key->object.handle);
    int result = key->delete_Comm   ? key->delete_Comm(handle, number, value, key->state)
                 : key->delete_Type ? key->delete_Type(handle, number, value, key->state)
                 : key->delete_Win  ? key->delete_Win(handle, number, value, key->state)
                                    : MPI_SUCCESS;
    return MB_REQUIRE(result == MPI_SUCCESS, result, "an attribute's delete function failed");
}

static void take_out(struct mb_mpi_extras *owner, struct key *key)
{
    mb_mpi_lock();
    struct mb_mpi_attribute **link = link_to(owner, key);
    struct mb_mpi_attribute *attribute = *link;
    if (attribute != NULL) {
        *link = attribute->next;
        free(attribute);
        mb_mpi_object_count(&key->object, 0, -1);
    }
    mb_mpi_unlock();
}

/* With no value, only delete. The callback runs without the lock, and may itself free the key or
 * change the owner's attributes. */
static int replace(void *handle, struct mb_mpi_extras *owner, struct key *key, void *const *value)
{
    void *old;
    mb_mpi_object_count(&key->object, 0, 1);
    int result = look_up(owner, key, &old) ? call_delete(key, handle, old) : MPI_SUCCESS;
    if (result == MPI_SUCCESS)
        take_out(owner, key);
    if (result == MPI_SUCCESS && value != NULL)
        result = add(owner, key, *value, true);
    drop_key(key, 0);
    return result;
}

int mb_mpi_attributes_delete(enum mb_mpi_kind kind, void *handle, struct mb_mpi_extras *owner)
{
    while (owner->attributes != NULL && owner->attributes->key->kind == kind)
        MB_TRY(replace(handle, owner, owner->attributes->key, NULL));
    return MPI_SUCCESS;
}

int mb_mpi_attributes_copy(enum mb_mpi_kind kind, void *from, struct mb_mpi_extras *to)
{
    struct mb_mpi_extras *owner;
    MB_TRY(mb_mpi_extras_find(kind, from, &owner));
    for (const struct mb_mpi_attribute *at = owner->attributes; at != NULL; at = at->next) {
        struct key *key = at->key;
        int number = mb_mpi_handle_to_int(key->object.handle);
        void *value = at->value;
        int keep = key->copy_Comm == MPI_COMM_DUP_FN || key->copy_Type == MPI_TYPE_DUP_FN;
        int result = MPI_SUCCESS;
        if (!keep && key->copy_Comm != NULL)
            result = key->copy_Comm(from, number, key->state, at->value, &value, &keep);
        else if (!keep && key->copy_Type != NULL)
            result = key->copy_Type(from, number, key->state, at->value, &value, &keep);
        MB_TRY(MB_REQUIRE(result == MPI_SUCCESS, result, "an attribute's copy function failed"));
        if (keep)
            MB_TRY(add(to, key, value, false));
    }
    return MPI_SUCCESS;
}

static int change(enum mb_mpi_kind kind, void *handle, int number, void *const *value)
{
    struct mb_mpi_extras *owner;
    struct key *key;
    MB_TRY(mb_mpi_extras_find(kind, handle, &owner));
    MB_TRY(find_key(number, kind, &key));
    return replace(handle, owner, key, value);
}

/* A predefined attribute's value; NULL for one that is not set. */
static int *predefined(int number)
{
    static int any_source = MPI_ANY_SOURCE;
    static int no_process = MPI_PROC_NULL;
    static int zero;
    switch (number) {
    case MPI_TAG_UB: return &mb_mpi.tag_ub;
    case MPI_IO: return &any_source;
    case MPI_HOST: return &no_process;
    case MPI_WTIME_IS_GLOBAL:
    case MPI_APPNUM: return &zero;
    case MPI_LASTUSEDCODE: return &mb_mpi.last_error_code;
    default: return NULL;
    }
}

int mb_mpi_attribute_get(enum mb_mpi_kind kind, void *handle, int number, void *value, int *flag)
{
    struct mb_mpi_extras *owner;
    struct key *key;
    MB_TRY(mb_mpi_extras_find(kind, handle, &owner));
    MB_TRY(MB_GIVEN(value));
    if (kind == MB_MPI_COMMS && number >= MPI_TAG_UB && number <= MPI_UNIVERSE_SIZE) {
        if (predefined(number) != NULL)
            *(void **)value = predefined(number);
        return mb_mpi_answer(flag, predefined(number) != NULL);
    }
    MB_TRY(find_key(number, kind, &key));
    return mb_mpi_answer(flag, look_up(owner, key, value));
}

#define CALLS(of, type, of_kind, create, release, set, remove)                                     \
    MB_MPI_CALL(create, MPI_##of##_copy_attr_function *on_copy,                                    \
                MPI_##of##_delete_attr_function *on_delete, int *key, void *state)                 \
    {                                                                                              \
        struct key model = {                                                                       \
            .kind = (of_kind), .copy_##of = on_copy, .delete_##of = on_delete, .state = state};    \
        return MB_RAISE(NULL, create_key(model, key));                                             \
    }                                                                                              \
    MB_MPI_CALL(release, int *key)                                                                 \
    {                                                                                              \
        return MB_RAISE(NULL, free_key(key, of_kind));                                             \
    }                                                                                              \
    MB_MPI_CALL(set, type handle, int key, void *value)                                            \
    {                                                                                              \
        return MB_RAISE(handle, change(of_kind, handle, key, &value));                             \
    }                                                                                              \
    MB_MPI_CALL(remove, type handle, int key)                                                      \
    {                                                                                              \
        return MB_RAISE(handle, change(of_kind, handle, key, NULL));                               \
    }
#define CALLS_OF(of, type, kind)                                                                   \
    CALLS(of, type, kind, of##_create_keyval, of##_free_keyval, of##_set_attr, of##_delete_attr)
#define GET(name, type, kind)                                                                      \
    MB_MPI_CALL(name, type handle, int key, void *value, int *flag)                                \
    {                                                                                              \
        return MB_RAISE(handle, mb_mpi_attribute_get(kind, handle, key, value, flag));             \
    }

CALLS_OF(Comm, MPI_Comm, MB_MPI_COMMS)
CALLS_OF(Type, MPI_Datatype, MB_MPI_TYPES)
CALLS_OF(Win, MPI_Win, MB_MPI_WINDOWS)
GET(Comm_get_attr, MPI_Comm, MB_MPI_COMMS)
GET(Type_get_attr, MPI_Datatype, MB_MPI_TYPES)

/* The names from MPI 1. */
CALLS(Comm, MPI_Comm, MB_MPI_COMMS, Keyval_create, Keyval_free, Attr_put, Attr_delete)
GET(Attr_get, MPI_Comm, MB_MPI_COMMS)
