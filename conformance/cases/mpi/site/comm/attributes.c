/* What is cached on a communicator: attributes, and its name. */
#include "conformance/cases/mpi/site/comm/comm.h"
#include <string.h>

#define KEYS 40
#define ABSENT ((void *)&absent)

static char absent;

/* A key, and what its callbacks have been told. */
struct key {
    int keyval;
    bool refuses; /* to be copied */
    int copies, deletions;
    MPI_Comm comm;
    int told_keyval;
    void *value;
    int finalized, turn;
};

static int turns;

static int on_copy(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag)
{
    struct key *key = state;
    key->copies++;
    key->comm = comm;
    key->told_keyval = keyval;
    key->value = in;
    *(void **)out = (char *)in + 1;
    *flag = !key->refuses;
    return MPI_SUCCESS;
}

static int on_delete(MPI_Comm comm, int keyval, void *value, void *state)
{
    struct key *key = state;
    key->deletions++;
    key->comm = comm;
    key->told_keyval = keyval;
    key->value = value;
    key->turn = turns++;
    return MPI_Finalized(&key->finalized);
}

/* old chooses the functions of MPI-1. */
static void create_key(struct mb_case *c, struct key *key, bool old)
{
    *key = (struct key){MPI_KEYVAL_INVALID};
    if (old)
        CALL(MPI_Keyval_create, on_copy, on_delete, &key->keyval, key);
    else
        CALL(MPI_Comm_create_keyval, on_copy, on_delete, &key->keyval, key);
    mb_case_expect(c, "keyval", key->keyval != MPI_KEYVAL_INVALID, "a key", "MPI_KEYVAL_INVALID");
}

static void free_key(struct mb_case *c, int keyval, bool old)
{
    if (old)
        CALL(MPI_Keyval_free, &keyval);
    else
        CALL(MPI_Comm_free_keyval, &keyval);
    mb_mpi_expect_int(c, "freed", "the key", keyval, MPI_KEYVAL_INVALID);
}

static void put(struct mb_case *c, MPI_Comm comm, int keyval, void *value, bool old)
{
    if (old)
        CALL(MPI_Attr_put, comm, keyval, value);
    else
        CALL(MPI_Comm_set_attr, comm, keyval, value);
}

static void expect_value(struct mb_case *c, MPI_Comm comm, int keyval, void *due, bool old)
{
    void *value = ABSENT;
    int found = due == ABSENT;
    if (old)
        CALL(MPI_Attr_get, comm, keyval, &value, &found);
    else
        CALL(MPI_Comm_get_attr, comm, keyval, &value, &found);
    if (mb_mpi_expect_int(c, "attribute_flag", "the flag", found != 0, due != ABSENT) && found)
        mb_case_expect(c, "attribute", value == due, "the value that was stored", "another");
}

/* Check the callbacks since the last check. */
static void expect_calls(struct mb_case *c, struct key *key, int copies, int deletions,
                         MPI_Comm comm, void *value)
{
    if (mb_mpi_expect_int(c, "copy_calls", "calls of the copy function:", key->copies, copies) &&
        mb_mpi_expect_int(c, "delete_calls", "calls of the delete function:", key->deletions,
                          deletions) &&
        copies + deletions > 0)
        mb_case_expect(c, "callback_arguments",
                       key->comm == comm && key->told_keyval == key->keyval && key->value == value,
                       "the attribute's communicator, key and value", "another %s",
                       key->comm != comm     ? "communicator"
                       : key->value != value ? "value"
                                             : "key");
    key->copies = key->deletions = 0;
}

/* Seeded steps over many keys and two communicators. */
static void check_cache(struct mb_case *c, bool old)
{
    struct key *keys = mb_case_scratch(c, KEYS * sizeof *keys);
    char *values = mb_case_scratch(c, 256);
    void *held[2][KEYS];
    MPI_Comm comms[2] = {MPI_COMM_SELF};
    CALL(MPI_Comm_dup, mb_mpi_world(), &comms[1]);
    for (int i = 0; i < KEYS; i++) {
        create_key(c, &keys[i], old);
        held[0][i] = held[1][i] = ABSENT;
    }
    /* The last steps delete all that is left. */
    for (int step = 20 * KEYS; step >= 0; step--) {
        uint64_t drawn = step < 2 * KEYS ? (uint64_t)step : mb_case_random(c);
        MPI_Comm comm = comms[drawn % 2];
        struct key *key = &keys[drawn / 2 % KEYS];
        void **value = &held[drawn % 2][drawn / 2 % KEYS], *before = *value;
        expect_value(c, comm, key->keyval, before, old);
        *value = (drawn >> 8) % 3 == 0 ? ABSENT : step % 8 == 0 ? NULL : values + step % 256;
        if (*value != ABSENT)
            put(c, comm, key->keyval, *value, old);
        else if (before != ABSENT && old)
            CALL(MPI_Attr_delete, comm, key->keyval);
        else if (before != ABSENT)
            CALL(MPI_Comm_delete_attr, comm, key->keyval);
        expect_calls(c, key, 0, before != ABSENT, comm, before);
        expect_value(c, comm, key->keyval, *value, old);
    }
    mb_mpi_comm_free(c, &comms[1]);
    for (int i = 0; i < KEYS; i++) {
        expect_calls(c, &keys[i], 0, 0, MPI_COMM_NULL, NULL);
        free_key(c, keys[i].keyval, old);
    }
}

/* A duplicate has the attributes of the moment of the call, and a freed key lives on in them. */
static void check_copying(struct mb_case *c, enum maker maker, enum parent from)
{
    enum { COPIED, REFUSED, FREED, LATE, OWN_KEYS };
    struct key *keys = mb_case_scratch(c, OWN_KEYS * sizeof *keys);
    char *value = mb_case_scratch(c, 2);
    bool dups = maker < DUPS;
    int same, none;
    MPI_Comm parent = comm_parent(c, from, 2).comm, made;
    MPI_Request request = MPI_REQUEST_NULL;
    for (int i = 0; i < OWN_KEYS; i++)
        create_key(c, &keys[i], false);
    keys[REFUSED].refuses = true;
    CALL(MPI_Comm_create_keyval, MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &same, NULL);
    CALL(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &none, NULL);
    const int keyvals[] = {keys[COPIED].keyval, keys[REFUSED].keyval, same, none,
                           keys[LATE].keyval};
    void *const due[] = {value + 1, ABSENT, value, ABSENT, ABSENT};
    for (size_t i = 0; i < COUNT(keyvals) - 1; i++)
        put(c, parent, keyvals[i], value, false);
    put(c, parent, keys[FREED].keyval, value, false);
    free_key(c, keys[FREED].keyval, false);
    comm_make(c, maker, parent, &made, &request);
    put(c, parent, keys[LATE].keyval, value, false);
    mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
    for (int i = 0; i < OWN_KEYS; i++)
        expect_calls(c, &keys[i], dups && i != LATE, 0, parent, value);
    for (size_t i = 0; i < COUNT(keyvals); i++) {
        expect_value(c, made, keyvals[i], dups ? due[i] : ABSENT, false);
        expect_value(c, parent, keyvals[i], value, false);
        free_key(c, keyvals[i], false);
    }
    mb_mpi_comm_free(c, &(MPI_Comm){made});
    for (int i = 0; i < OWN_KEYS; i++)
        expect_calls(c, &keys[i], 0, dups && (i == COPIED || i == FREED), made, value + 1);
    mb_mpi_comm_free(c, &(MPI_Comm){parent});
    for (int i = 0; i < OWN_KEYS; i++)
        expect_calls(c, &keys[i], 0, 1, parent, value);
}

MB_MPI_BODY(attributes)
{
    for (int old = 0; old < 2; old++)
        if (mb_mpi_variant(c, old ? "MPI_Attr_put" : "MPI_Comm_set_attr", "count=%d", KEYS))
            check_cache(c, old);
    for (enum maker maker = 0; maker < MAKERS; maker++) {
        for (int inter = 0; inter <= (maker != CREATE_GROUP); inter++) {
            enum parent from = inter ? PARENT_INTER_ONE : PARENT_SHUFFLED;
            if (mb_mpi_variant(c, comm_maker_name(maker), "comm=%s", comm_parent_name(from)))
                check_copying(c, maker, from);
        }
    }
}

MB_MPI_BODY(finalize)
{
    static struct key keys[8];
    static const int order[COUNT(keys)] = {3, 0, 7, 1, 2, 6, 5, 4};
    int finalized = 0, initialized = 0, version = 0, subversion = 0, due = mb_mpi_version();
    if (!mb_mpi_variant(c, "MPI_Finalize", "count=%zu", COUNT(keys)))
        return;
    for (size_t i = 0; i < COUNT(keys); i++)
        create_key(c, &keys[i], false);
    for (size_t i = 0; i < COUNT(keys); i++)
        put(c, MPI_COMM_SELF, keys[order[i]].keyval, &absent, false);
    turns = 0;
    mb_case_close(c);
    for (size_t i = 0; i < COUNT(keys); i++) {
        struct key *key = &keys[order[i]];
        expect_calls(c, key, 0, 1, MPI_COMM_SELF, &absent);
        mb_mpi_expect_int(c, "order", "turn", key->turn, (int)(COUNT(keys) - 1 - i));
        mb_mpi_expect_int(c, "finalized", "in a callback, the flag", key->finalized, 0);
    }
    CALL(MPI_Finalized, &finalized);
    CALL(MPI_Initialized, &initialized);
    CALL(MPI_Get_version, &version, &subversion);
    mb_mpi_expect_int(c, "finalized", "the flag", finalized != 0, true);
    mb_mpi_expect_int(c, "initialized", "the flag", initialized != 0, true);
    mb_mpi_expect_int(c, "version", "ten times the version:", 10 * version + subversion, due);
}

static void expect_name(struct mb_case *c, MPI_Comm comm, const char *due)
{
    char *name = mb_case_buffer(c, MPI_MAX_OBJECT_NAME);
    int len = UNSET;
    CALL(MPI_Comm_get_name, comm, name, &len);
    comm_expect_text(c, "name", name, MPI_MAX_OBJECT_NAME, len, due);
}

static void check_name_lengths(struct mb_case *c)
{
    static const int lengths[] = {MPI_MAX_OBJECT_NAME - 1, 1, MPI_MAX_OBJECT_NAME, 0, 63,
                                  3 * MPI_MAX_OBJECT_NAME, 9};
    char given[3 * MPI_MAX_OBJECT_NAME + 1], due[MPI_MAX_OBJECT_NAME];
    MPI_Comm comm;
    CALL(MPI_Comm_dup, mb_mpi_world(), &comm);
    for (size_t i = 0; i < COUNT(lengths); i++) {
        memset(given, 0, sizeof given);
        for (int at = 0; at < lengths[i]; at++)
            given[at] = (char)(at < 2 && lengths[i] > 2 ? ' ' : 'A' + (at + mb_case_rank(c)) % 58);
        memcpy(due, given, sizeof due);
        due[sizeof due - 1] = '\0';
        CALL(MPI_Comm_set_name, comm, given);
        given[0] = '?';
        expect_name(c, comm, due);
    }
    mb_mpi_comm_free(c, &comm);
}

MB_MPI_BODY(names)
{
    if (mb_mpi_variant(c, "MPI_Comm_get_name", "comm=predefined")) {
        expect_name(c, MPI_COMM_WORLD, "MPI_COMM_WORLD");
        CALL(MPI_Comm_set_name, MPI_COMM_WORLD, "renamed");
        expect_name(c, MPI_COMM_WORLD, "renamed");
        expect_name(c, MPI_COMM_SELF, "MPI_COMM_SELF");
        CALL(MPI_Comm_set_name, MPI_COMM_WORLD, "MPI_COMM_WORLD");
    }
    if (mb_mpi_variant(c, "MPI_Comm_set_name", "comm=world"))
        check_name_lengths(c);
    /* A library may give a new communicator a name of its own. */
    for (enum maker maker = 0; maker < MAKERS; maker++) {
        if (!mb_mpi_variant(c, comm_maker_name(maker), "comm=shuffled"))
            continue;
        MPI_Comm parent = comm_parent(c, PARENT_SHUFFLED, 2).comm, made;
        char name[MPI_MAX_OBJECT_NAME] = "";
        int len;
        CALL(MPI_Comm_set_name, parent, "parent");
        comm_make(c, maker, parent, &made, NULL);
        CALL(MPI_Comm_get_name, made, name, &len);
        mb_case_expect(c, "inherited", strcmp(name, "parent") != 0, "a name not to be copied",
                       "the parent's");
        CALL(MPI_Comm_set_name, made, "child");
        expect_name(c, parent, "parent");
        mb_mpi_comm_free(c, &made);
        mb_mpi_comm_free(c, &parent);
    }
    if (mb_mpi_version() >= 41 && mb_mpi_variant(c, "MPI_Comm_get_name", "comm=null"))
        expect_name(c, MPI_COMM_NULL, "MPI_COMM_NULL");
}
