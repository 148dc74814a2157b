/* Info objects, and the hints of communicators. */
#include "conformance/cases/mpi/site/comm/comm.h"
#include <stdio.h>
#include <string.h>

#define KEYS 24
#define LONGEST_VALUE (MPI_MAX_INFO_VAL < 4096 ? MPI_MAX_INFO_VAL - 1 : 4095)

MPI_Info comm_info(struct mb_case *c, const char *key, const char *value)
{
    MPI_Info info;
    CALL(MPI_Info_create, &info);
    CALL(MPI_Info_set, info, key, value);
    return info;
}

const char *comm_info_value(struct mb_case *c, MPI_Info info, const char *key)
{
    char *value = mb_case_scratch(c, LONGEST_VALUE + 1);
    int found = 0;
    CALL(MPI_Info_get, info, key, LONGEST_VALUE, value, &found);
    return found ? value : NULL;
}

bool comm_expect_text(struct mb_case *c, const char *check, const char *text, size_t room, int len,
                      const char *due)
{
    int found = (int)strnlen(text, room);
    return mb_case_expect(c, check, found < (int)room && (due == NULL || strcmp(text, due) == 0),
                          due == NULL    ? "a string"
                          : *due == '\0' ? "an empty string"
                                         : due,
                          "'%.*s', of %d characters", found < 80 ? found : 80, text, found) &&
           mb_mpi_expect_int(c, "length", "length", len, found);
}

/* What an info object must hold. */
struct pairs {
    char keys[KEYS][MPI_MAX_INFO_KEY + 1];
    char values[KEYS][LONGEST_VALUE + 1];
    bool held[KEYS];
};

/* Keys differ only in case, in length, or in their last character. */
static struct pairs *name_keys(struct mb_case *c)
{
    struct pairs *pairs = mb_case_scratch(c, sizeof *pairs);
    for (int i = 0; i < KEYS; i++) {
        int len = i < 4 ? MPI_MAX_INFO_KEY - 1 : i / 4;
        memset(pairs->keys[i], 'k', len);
        pairs->keys[i][len - 1] = "kK_7"[i % 4];
    }
    return pairs;
}

/* Read a value into so many bytes, which may be too few. */
static void expect_value(struct mb_case *c, MPI_Info info, const char *key, const char *due,
                         int room, bool string)
{
    char *value = mb_case_buffer(c, room), cut[LONGEST_VALUE + 2];
    int found = due == NULL, len = room;
    if (string)
        CALL(MPI_Info_get_string, info, key, &len, value, &found);
    else
        CALL(MPI_Info_get, info, key, room - 1, value, &found);
    if (!mb_mpi_expect_int(c, "flag", "the flag", found != 0, due != NULL))
        return;
    if (due == NULL) {
        mb_case_expect_untouched(c, value, room);
        return;
    }
    snprintf(cut, room, "%s", due);
    if (room > 0)
        comm_expect_text(c, "value", value, room, (int)strlen(cut), cut);
    if (!string)
        CALL(MPI_Info_get_valuelen, info, key, &len, &found);
    mb_mpi_expect_int(c, "length", "length", len, (int)strlen(due) + string);
}

/* Gives the keys' numbers in the library's order. */
static void expect_pairs(struct mb_case *c, MPI_Info info, const struct pairs *pairs, bool string,
                         int order[KEYS])
{
    int count = UNSET, due = 0;
    bool listed[KEYS] = {false};
    for (int i = 0; i < KEYS; i++) {
        const char *value = pairs->held[i] ? pairs->values[i] : NULL;
        due += pairs->held[i];
        order[i] = UNSET;
        expect_value(c, info, pairs->keys[i], value, (int)strlen(pairs->values[i]) + 1 + i % 2,
                     string);
    }
    CALL(MPI_Info_get_nkeys, info, &count);
    if (!mb_mpi_expect_int(c, "keys", "keys:", count, due))
        return;
    for (int n = 0; n < count; n++) {
        char key[MPI_MAX_INFO_KEY + 1] = "";
        int i = 0;
        CALL(MPI_Info_get_nthkey, info, n, key);
        while (i < KEYS && strcmp(key, pairs->keys[i]) != 0)
            i++;
        if (!mb_case_expect(c, "nth_key", i < KEYS && pairs->held[i] && !listed[i], "each key once",
                            "'%.40s' as number %d", key, n))
            return;
        listed[i] = true;
        order[n] = i;
    }
}

static void change(struct mb_case *c, MPI_Info info, struct pairs *pairs)
{
    uint64_t drawn = mb_case_random(c);
    int i = (int)(drawn % KEYS);
    if (pairs->held[i] && (drawn >> 8) % 2 == 0) {
        CALL(MPI_Info_delete, info, pairs->keys[i]);
        pairs->held[i] = false;
        return;
    }
    int len = (drawn >> 16) % 8 == 0 ? LONGEST_VALUE : (int)mb_case_spread(c, 1, LONGEST_VALUE);
    for (int at = 0; at < len; at++)
        pairs->values[i][at] = (char)('!' + ((drawn >> 24) + at) % 94);
    pairs->values[i][len] = '\0';
    CALL(MPI_Info_set, info, pairs->keys[i], pairs->values[i]);
    pairs->held[i] = true;
}

/* Each round goes on in a duplicate, which a change to the original must not reach. */
static void check_pairs(struct mb_case *c, bool string)
{
    struct pairs *pairs = name_keys(c);
    int order[KEYS], copied_order[KEYS];
    MPI_Info info, copy;
    CALL(MPI_Info_create, &info);
    for (int round = 0; round < 12; round++) {
        for (int i = 0; i < 2 * round; i++)
            change(c, info, pairs);
        expect_pairs(c, info, pairs, string, order);
        CALL(MPI_Info_dup, info, &copy);
        CALL(MPI_Info_set, info, pairs->keys[round], "changed");
        CALL(MPI_Info_free, &info);
        mb_case_expect(c, "freed", info == MPI_INFO_NULL, "MPI_INFO_NULL", "another handle");
        expect_pairs(c, copy, pairs, string, copied_order);
        mb_mpi_expect_ints(c, "order", "keys", copied_order, order, KEYS);
        info = copy;
    }
    CALL(MPI_Info_free, &info);
}

/* Every key that the library lists has a value. */
static void expect_readable(struct mb_case *c, MPI_Info info)
{
    int count = UNSET;
    CALL(MPI_Info_get_nkeys, info, &count);
    mb_case_expect(c, "keys", count >= 0, "a number of keys", "%d", count);
    for (int n = 0; n < count; n++) {
        char key[MPI_MAX_INFO_KEY + 1] = "";
        CALL(MPI_Info_get_nthkey, info, n, key);
        mb_case_expect(c, "nth_key", comm_info_value(c, info, key) != NULL,
                       "a value for each listed key", "none for '%.40s'", key);
    }
}

static void expect_own_copy(struct mb_case *c, MPI_Info info)
{
    expect_readable(c, info);
    CALL(MPI_Info_set, info, "matchbench_own", "yes");
    expect_value(c, info, "matchbench_own", "yes", 4, false);
    CALL(MPI_Info_free, &info);
}

MB_MPI_BODY(info)
{
    MPI_Info info;
    for (int string = 0; string < 2; string++) {
        const char *call = string ? "MPI_Info_get_string" : "MPI_Info_get";
        if (mb_mpi_variant(c, call, "shape=whole"))
            check_pairs(c, string);
        if (!mb_mpi_variant(c, call, "shape=cut"))
            continue;
        info = comm_info(c, "key", "a value, with spaces");
        for (int room = string ? 0 : 2; room < 24; room++)
            expect_value(c, info, "key", "a value, with spaces", room, string);
        CALL(MPI_Info_free, &info);
    }
    if (mb_mpi_variant(c, "MPI_Info_dup", "uses=MPI_INFO_ENV")) {
        expect_readable(c, MPI_INFO_ENV);
        CALL(MPI_Info_dup, MPI_INFO_ENV, &info);
        expect_own_copy(c, info);
    }
    if (mb_mpi_variant(c, "MPI_Info_create_env", "count=0")) {
        CALL(MPI_Info_create_env, 0, NULL, &info);
        expect_own_copy(c, info);
    }
    if (mb_mpi_variant(c, "MPI_Get_hw_resource_info", "count=1")) {
        CALL(MPI_Get_hw_resource_info, &info);
        expect_own_copy(c, info);
    }
}

static bool asserts(struct mb_case *c, MPI_Comm comm, const char *key)
{
    MPI_Info info;
    CALL(MPI_Comm_get_info, comm, &info);
    const char *value = comm_info_value(c, info, key);
    expect_own_copy(c, info);
    return value != NULL && strcmp(value, "true") == 0;
}

/* A library may ignore any hint, but may not make one up, lose one that it took, or pass one on. */
static void check_hint(struct mb_case *c, const char *key, bool at_creation)
{
    MPI_Info info = comm_info(c, key, "true");
    MPI_Comm comm, child;
    if (at_creation) {
        CALL(MPI_Comm_dup_with_info, mb_mpi_world(), info, &comm);
    } else {
        CALL(MPI_Comm_dup, mb_mpi_world(), &comm);
        mb_case_expect(c, "default", !asserts(c, comm, key), "no assertion", "%s", key);
        CALL(MPI_Comm_set_info, comm, info);
    }
    bool taken = asserts(c, comm, key);
    CALL(MPI_Info_delete, info, key);
    CALL(MPI_Info_set, info, "matchbench_unknown", "true");
    CALL(MPI_Comm_set_info, comm, info);
    CALL(MPI_Info_free, &info);
    mb_case_expect(c, "kept", asserts(c, comm, key) == taken,
                   "no change to a hint that the call does not name", "a change to %s", key);
    int me = mb_case_rank(c), got = UNSET;
    CALL(MPI_Sendrecv, &me, 1, MPI_INT, 1 - me, 3, &got, 1, MPI_INT, 1 - me, 3, comm,
         MPI_STATUS_IGNORE);
    mb_mpi_expect_int(c, "data", "the message", got, 1 - me);
    /* Before MPI 4, a duplicate had its parent's hints. */
    for (enum maker maker = mb_mpi_version() >= 40 ? DUP : SPLIT; maker < MAKERS; maker++) {
        if (!mb_mpi_has(comm_maker_name(maker)))
            continue;
        comm_make(c, maker, comm, &child, NULL);
        mb_case_expect(c, "inherited", !asserts(c, child, key), "no hint from the parent",
                       "%s after %s", key, comm_maker_name(maker));
        comm_finish(c, &(struct known){child, mb_mpi_members_first(2)});
    }
    mb_mpi_comm_free(c, &comm);
}

MB_MPI_BODY(hints)
{
    static const char *const keys[] = {"mpi_assert_no_any_source", "mpi_assert_no_any_tag",
                                       "mpi_assert_exact_length", "mpi_assert_allow_overtaking"};
    for (size_t i = 0; i < 2 * COUNT(keys); i++)
        if (!comm_thinned(c, (int)i / 2) &&
            mb_mpi_variant(c, i % 2 ? "MPI_Comm_dup_with_info" : "MPI_Comm_set_info", "uses=%s",
                           keys[i / 2]))
            check_hint(c, keys[i / 2], i % 2);
}
