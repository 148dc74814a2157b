/* Attributes of communicators and datatypes, and their keys. */
#include "impl/mpi/communicators/comm.h"
#include "impl/mpi/datatypes/type.h"
#include <stdlib.h>

struct key {
    struct mb_mpi_object object;
    bool for_types;
    MPI_Comm_copy_attr_function *copy_comm;
    MPI_Comm_delete_attr_function *delete_comm;
    MPI_Type_copy_attr_function *copy_type;
    MPI_Type_delete_attr_function *delete_type;
    void *state;
};

/* A list of these has the latest first. */
struct mb_mpi_attribute {
    struct mb_mpi_attribute *next;
    struct key *key;
    void *value;
};

static struct mb_mpi_table keys = MB_MPI_TABLE(MB_MPI_KEYS, struct key);

static int find_key(int number, bool for_types, struct key **key)
{
    *key = mb_mpi_object_find(&keys, mb_mpi_handle_from_int(number));
    return MB_REQUIRE(*key != NULL && (*key)->for_types == for_types, MPI_ERR_KEYVAL,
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

static int free_key(int *number, bool for_types)
{
    struct key *key;
    MB_TRY(MB_GIVEN(number));
    MB_TRY(find_key(*number, for_types, &key));
    drop_key(key, 1);
    *number = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* The caller holds the lock. */
static struct mb_mpi_attribute **link_to(struct mb_mpi_owner owner, const struct key *key)
{
    struct mb_mpi_attribute **link = owner.list;
    while (*link != NULL && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static bool look_up(struct mb_mpi_owner owner, const struct key *key, void **value)
{
    mb_mpi_lock();
    const struct mb_mpi_attribute *attribute = *link_to(owner, key);
    if (attribute != NULL)
        *value = attribute->value;
    mb_mpi_unlock();
    return attribute != NULL;
}

static int add(struct mb_mpi_owner owner, struct key *key, void *value, bool latest)
{
    struct mb_mpi_attribute *attribute = malloc(sizeof *attribute);
    MB_TRY(MB_ALLOCATED(attribute));
    mb_mpi_lock();
    struct mb_mpi_attribute **link = latest ? owner.list : link_to(owner, NULL);
    *attribute = (struct mb_mpi_attribute){*link, key, value};
    *link = attribute;
    mb_mpi_object_count(&key->object, 0, 1);
    mb_mpi_unlock();
    return MPI_SUCCESS;
}

/* The callback runs without the lock, and may itself change the owner's attributes. */
static int erase(struct mb_mpi_owner owner, struct key *key)
{
    void *value;
    if (!look_up(owner, key, &value))
        return MPI_SUCCESS;
    int number = mb_mpi_handle_to_int(key->object.handle);
    int result = MPI_SUCCESS;
    if (key->delete_comm != NULL)
        result = key->delete_comm(owner.comm, number, value, key->state);
    if (key->delete_type != NULL)
        result = key->delete_type(owner.type, number, value, key->state);
    MB_TRY(MB_REQUIRE(result == MPI_SUCCESS, result, "an attribute's delete function failed"));
    mb_mpi_lock();
    struct mb_mpi_attribute **link = link_to(owner, key);
    struct mb_mpi_attribute *attribute = *link;
    if (attribute != NULL) {
        *link = attribute->next;
        free(attribute);
        drop_key(key, 0);
    }
    mb_mpi_unlock();
    return MPI_SUCCESS;
}

int mb_mpi_attributes_delete(struct mb_mpi_owner owner)
{
    while (*owner.list != NULL)
        MB_TRY(erase(owner, (*owner.list)->key));
    return MPI_SUCCESS;
}

int mb_mpi_attributes_copy(struct mb_mpi_owner from, struct mb_mpi_owner to)
{
    for (const struct mb_mpi_attribute *at = *from.list; at != NULL; at = at->next) {
        struct key *key = at->key;
        int number = mb_mpi_handle_to_int(key->object.handle);
        void *value = at->value;
        int keep = key->copy_comm == MPI_COMM_DUP_FN || key->copy_type == MPI_TYPE_DUP_FN;
        int result = MPI_SUCCESS;
        if (!keep && key->copy_comm != NULL)
            result = key->copy_comm(from.comm, number, key->state, at->value, &value, &keep);
        else if (!keep && key->copy_type != NULL)
            result = key->copy_type(from.type, number, key->state, at->value, &value, &keep);
        MB_TRY(MB_REQUIRE(result == MPI_SUCCESS, result, "an attribute's copy function failed"));
        if (keep)
            MB_TRY(add(to, key, value, false));
    }
    return MPI_SUCCESS;
}

/* Exactly one of the handles is given. */
static int find_owner(MPI_Comm comm, const MPI_Datatype *type, struct mb_mpi_owner *owner)
{
    if (type != NULL) {
        struct mb_mpi_type *found;
        MB_TRY(mb_mpi_type_find(*type, &found));
        *owner = (struct mb_mpi_owner){.type = *type, .list = &found->attributes};
    } else {
        struct mb_mpi_comm *found;
        MB_TRY(mb_mpi_comm_find(comm, &found));
        *owner = mb_mpi_comm_as_owner(found);
    }
    return MPI_SUCCESS;
}

/* With no value, only delete. */
static int replace(MPI_Comm comm, const MPI_Datatype *type, int number, void *const *value)
{
    struct mb_mpi_owner owner;
    struct key *key;
    MB_TRY(find_owner(comm, type, &owner));
    MB_TRY(find_key(number, type != NULL, &key));
    MB_TRY(erase(owner, key));
    return value != NULL ? add(owner, key, *value, true) : MPI_SUCCESS;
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

static int get(MPI_Comm comm, const MPI_Datatype *type, int number, void **value, int *flag)
{
    struct mb_mpi_owner owner;
    struct key *key;
    MB_TRY(find_owner(comm, type, &owner));
    MB_TRY(MB_GIVEN(value));
    if (type == NULL && number >= MPI_TAG_UB && number <= MPI_UNIVERSE_SIZE) {
        if (predefined(number) != NULL)
            *value = predefined(number);
        return mb_mpi_answer(flag, predefined(number) != NULL);
    }
    MB_TRY(find_key(number, type != NULL, &key));
    return mb_mpi_answer(flag, look_up(owner, key, value));
}

/* The calls on communicators have an older name each. */
#define COMM_CALLS(create, release, set, read, remove)                                             \
    MB_MPI_CALL(create, MPI_Comm_copy_attr_function *on_copy,                                      \
                MPI_Comm_delete_attr_function *on_delete, int *key, void *state)                   \
    {                                                                                              \
        struct key model = {.copy_comm = on_copy, .delete_comm = on_delete, .state = state};       \
        return MB_RAISE(NULL, create_key(model, key));                                             \
    }                                                                                              \
    MB_MPI_CALL(release, int *key)                                                                 \
    {                                                                                              \
        return MB_RAISE(NULL, free_key(key, false));                                               \
    }                                                                                              \
    MB_MPI_CALL(set, MPI_Comm comm, int key, void *value)                                          \
    {                                                                                              \
        return MB_RAISE(comm, replace(comm, NULL, key, &value));                                   \
    }                                                                                              \
    MB_MPI_CALL(read, MPI_Comm comm, int key, void *value, int *flag)                              \
    {                                                                                              \
        return MB_RAISE(comm, get(comm, NULL, key, value, flag));                                  \
    }                                                                                              \
    MB_MPI_CALL(remove, MPI_Comm comm, int key)                                                    \
    {                                                                                              \
        return MB_RAISE(comm, replace(comm, NULL, key, NULL));                                     \
    }

COMM_CALLS(Comm_create_keyval, Comm_free_keyval, Comm_set_attr, Comm_get_attr, Comm_delete_attr)
COMM_CALLS(Keyval_create, Keyval_free, Attr_put, Attr_get, Attr_delete)

MB_MPI_CALL(Type_create_keyval, MPI_Type_copy_attr_function *on_copy,
            MPI_Type_delete_attr_function *on_delete, int *key, void *state)
{
    struct key model = {
        .for_types = true, .copy_type = on_copy, .delete_type = on_delete, .state = state};
    return MB_RAISE(NULL, create_key(model, key));
}

MB_MPI_CALL(Type_free_keyval, int *key)
{
    return MB_RAISE(NULL, free_key(key, true));
}

MB_MPI_CALL(Type_set_attr, MPI_Datatype type, int key, void *value)
{
    return MB_RAISE(NULL, replace(NULL, &type, key, &value));
}

MB_MPI_CALL(Type_get_attr, MPI_Datatype type, int key, void *value, int *flag)
{
    return MB_RAISE(NULL, get(NULL, &type, key, value, flag));
}

MB_MPI_CALL(Type_delete_attr, MPI_Datatype type, int key)
{
    return MB_RAISE(NULL, replace(NULL, &type, key, NULL));
}
