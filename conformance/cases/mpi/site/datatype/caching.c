/* The names and the attributes of datatypes. */
#include "conformance/cases/mpi/site/datatype/shared.h"
#include <string.h>

/* ---- Names ---- */

static void expect_name(struct mb_case *c, MPI_Datatype handle, const char *due,
                        const char *or_else)
{
    char name[MPI_MAX_OBJECT_NAME + 1] = "";
    int len = -7;
    memset(name, '?', MPI_MAX_OBJECT_NAME);
    CALL(MPI_Type_get_name, handle, name, &len);
    mb_case_expect(c, "name", strcmp(name, due) == 0 || strcmp(name, or_else) == 0,
                   *due != '\0' ? due : "an empty name", "'%s'", name);
    mb_case_expect_equal(c, "resultlen", "length", (uint64_t)len, strlen(name));
}

/* Two names for one handle share its default name. */
static const char *synonym(enum mb_basic basic)
{
    for (enum mb_basic other = 0; other < MB_BASICS; other++)
        if (other != basic && mb_mpi_basic(other) == mb_mpi_basic(basic))
            return mb_basic_info(other)->name;
    return mb_basic_info(basic)->name;
}

static void try_naming(struct mb_case *c, const char *shape, const char *given, const char *kept)
{
    if (!mb_mpi_variant(c, "MPI_Type_set_name", "shape=%s", shape))
        return;
    MPI_Datatype handle;
    CALL(MPI_Type_vector, 2, 1, 2, MPI_INT, &handle);
    expect_name(c, handle, "", "");
    CALL(MPI_Type_set_name, handle, "an earlier name");
    CALL(MPI_Type_set_name, handle, given);
    CALL(MPI_Type_commit, &handle);
    expect_name(c, handle, kept, kept);
    CALL(MPI_Type_free, &handle);
}

MB_MPI_BODY(names)
{
    for (enum mb_basic basic = 0; basic < MB_BASICS; basic++)
        if (mb_mpi_basic(basic) != MPI_DATATYPE_NULL &&
            mb_mpi_variant(c, "MPI_Type_get_name", "type=%s", mb_basic_info(basic)->name))
            expect_name(c, mb_mpi_basic(basic), mb_basic_info(basic)->name, synonym(basic));
    if (mb_mpi_version() >= 41 && mb_mpi_variant(c, "MPI_Type_get_name", "type=MPI_DATATYPE_NULL"))
        expect_name(c, MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL", "MPI_DATATYPE_NULL");
    char longest[MPI_MAX_OBJECT_NAME] = "";
    memset(longest, 'n', sizeof longest - 1);
    try_naming(c, "short", " a column", " a column");
    try_naming(c, "empty", "", "");
    try_naming(c, "longest", longest, longest);
    if (mb_mpi_variant(c, "MPI_Type_dup", "shape=named")) {
        MPI_Datatype first, second;
        CALL(MPI_Type_dup, MPI_INT, &first);
        CALL(MPI_Type_set_name, first, "first");
        CALL(MPI_Type_dup, first, &second);
        CALL(MPI_Type_set_name, second, "second");
        expect_name(c, first, "first", "first");
        expect_name(c, MPI_INT, "MPI_INT", "MPI_INT");
        CALL(MPI_Type_free, &first);
        CALL(MPI_Type_free, &second);
    }
}

/* ---- Attributes ---- */

/* What the callbacks have seen. Values point into places, and a copy is the next place. */
struct calls {
    int key, copies, deletions;
    bool keep, wrong_key;
    MPI_Datatype copied;
    void *deleted;
    char places[4];
};

static int copy_attribute(MPI_Datatype old, int key, void *extra, void *in, void *out, int *flag)
{
    struct calls *calls = extra;
    calls->copies++;
    calls->copied = old;
    calls->wrong_key |= key != calls->key;
    *(void **)out = (char *)in + 1;
    *flag = calls->keep;
    return MPI_SUCCESS;
}

static int delete_attribute(MPI_Datatype type, int key, void *value, void *extra)
{
    (void)type;
    struct calls *calls = extra;
    calls->deletions++;
    calls->deleted = value;
    calls->wrong_key |= key != calls->key;
    return MPI_SUCCESS;
}

/* NULL means that there is to be none. */
static void expect_attribute(struct mb_case *c, MPI_Datatype handle, int key, void *due)
{
    void *value = NULL;
    int found = -7;
    CALL(MPI_Type_get_attr, handle, key, &value, &found);
    mb_case_expect(c, "value", (found ? value : NULL) == due && (found != 0) == (due != NULL),
                   due != NULL ? "the attribute's value" : "no attribute", "flag %d and value %p",
                   found, value);
}

static void expect_deleted(struct mb_case *c, struct calls *calls, void *value)
{
    mb_case_expect(c, "deletion", calls->deletions == 1 && calls->deleted == value,
                   "one call of the delete function, with the value", "%d calls, the last with %p",
                   calls->deletions, calls->deleted);
    calls->deletions = 0;
}

static void try_callbacks(struct mb_case *c, const struct mb_typemap *type, bool keep)
{
    static struct calls calls; /* a faulty library may call back after the variant */
    calls = (struct calls){.keep = keep};
    MPI_Datatype handle = mb_mpi_type(c, type), copy, derived;
    CALL(MPI_Type_create_keyval, copy_attribute, delete_attribute, &calls.key, &calls);
    int key = calls.key;
    expect_attribute(c, handle, key, NULL);
    CALL(MPI_Type_set_attr, handle, key, &calls.places[0]);
    CALL(MPI_Type_set_attr, handle, key, &calls.places[2]);
    expect_deleted(c, &calls, &calls.places[0]);
    CALL(MPI_Type_contiguous, 1, handle, &derived);
    expect_attribute(c, derived, key, NULL);
    CALL(MPI_Type_free, &derived);
    CALL(MPI_Type_dup, handle, &copy);
    mb_case_expect(c, "copy", calls.copies == 1 && calls.copied == handle,
                   "one call of the copy function, with the old type", "%d calls", calls.copies);
    expect_attribute(c, copy, key, keep ? &calls.places[3] : NULL);
    expect_attribute(c, handle, key, &calls.places[2]);
    CALL(MPI_Type_delete_attr, handle, key);
    expect_deleted(c, &calls, &calls.places[2]);
    expect_attribute(c, handle, key, NULL);
    CALL(MPI_Type_free_keyval, &key);
    mb_case_expect(c, "keyval", key == MPI_KEYVAL_INVALID, "MPI_KEYVAL_INVALID", "%d", key);
    CALL(MPI_Type_free, &copy);
    if (keep)
        expect_deleted(c, &calls, &calls.places[3]);
    mb_mpi_type_free(c, &handle);
    mb_case_expect(c, "callbacks", calls.deletions == 0 && !calls.wrong_key,
                   "no other calls, and the right key in each", "%d more deletions",
                   calls.deletions);
}

static void try_stock_callbacks(struct mb_case *c, const struct mb_typemap *type)
{
    MPI_Datatype handle = mb_mpi_type(c, type), copy;
    int keys[2];
    CALL(MPI_Type_create_keyval, MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &keys[0], NULL);
    CALL(MPI_Type_create_keyval, MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &keys[1], NULL);
    for (int i = 0; i < 2; i++)
        CALL(MPI_Type_set_attr, handle, keys[i], &keys[i]);
    CALL(MPI_Type_dup, handle, &copy);
    for (int i = 0; i < 2; i++) {
        expect_attribute(c, handle, keys[i], &keys[i]);
        CALL(MPI_Type_delete_attr, handle, keys[i]);
        expect_attribute(c, copy, keys[i], i == 1 ? &keys[i] : NULL);
        CALL(MPI_Type_free_keyval, &keys[i]);
    }
    CALL(MPI_Type_free, &copy);
    mb_mpi_type_free(c, &handle);
}

MB_MPI_BODY(attributes)
{
    static const char *const names[] = {"MPI_INT", "MPI_DOUBLE_INT", "record"};
    const struct mb_typemap types[] = {mb_typemap_basic(MB_BASIC_INT),
                                       mb_typemap_basic(MB_BASIC_DOUBLE_INT), record()};
    for (size_t i = 0; i < COUNT(types); i++) {
        for (int keep = 0; keep < 2; keep++)
            if (mb_mpi_variant(c, "MPI_Type_set_attr", "type=%s via=%s", names[i],
                               keep ? "copy" : "drop"))
                try_callbacks(c, &types[i], keep);
        if (mb_mpi_variant(c, "MPI_Type_set_attr", "type=%s via=predefined", names[i]))
            try_stock_callbacks(c, &types[i]);
    }
}
