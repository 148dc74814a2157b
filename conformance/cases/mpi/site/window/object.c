/* What a window has beside its memory: attributes, a group, a name, hints and an error handler. */
#include "conformance/cases/mpi/site/window/window.h"
#include <string.h>

typedef void trial_fn(struct mb_case *c, struct window *w);

/* A trial may close the window itself. */
static void try_makers(struct mb_case *c, const char *call, int makers, struct window_plan plan,
                       trial_fn *trial)
{
    for (int maker = 0; maker < makers; maker++) {
        struct window w;
        plan.flavor = maker % FLAVORS;
        plan.large = maker >= FLAVORS;
        if (!mb_mpi_variant(c, call, "flavor=%s via=%s", flavor_names[plan.flavor],
                            maker_names[maker]))
            continue;
        plan.unit = 3 + 5 * mb_case_rank(c);
        plan.size = 64 * (mb_case_spread(c, 1, 100) + mb_case_rank(c));
        if (!window_open(c, &w, plan))
            continue;
        trial(c, &w);
        if (w.ranks > 0)
            window_close(c, &w);
    }
}

/* ---- Predefined attributes ---- */

static void *predefined(struct mb_case *c, const struct window *w, int key, const char *name)
{
    void *value = NULL;
    int found = 0;
    CALL(MPI_Win_get_attr, w->win, key, &value, &found);
    mb_case_require(c, mb_case_expect(c, "absent", found && (value != NULL || key == MPI_WIN_BASE),
                                      "every predefined attribute", "no %s", name));
    return value;
}

#define PREDEFINED(key) predefined(c, w, key, #key)

static void check_attributes(struct mb_case *c, struct window *w)
{
    const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                           MPI_WIN_FLAVOR_DYNAMIC};
    bool dynamic = w->plan.flavor == DYNAMIC, allocated = !dynamic && w->plan.flavor != CREATE;
    void *base = PREDEFINED(MPI_WIN_BASE);
    MPI_Aint size = *(MPI_Aint *)PREDEFINED(MPI_WIN_SIZE);
    MPI_Aint asked = dynamic ? 0 : (MPI_Aint)w->plan.size;
    int model = *(int *)PREDEFINED(MPI_WIN_MODEL);
    mb_case_expect(c, "base", base == (dynamic ? MPI_BOTTOM : w->base), "the window's base",
                   "another address");
    mb_case_expect_equal(c, "size", "size", allocated && size > asked ? asked : size, asked);
    mb_case_expect_equal(c, "unit", "displacement unit", *(int *)PREDEFINED(MPI_WIN_DISP_UNIT),
                         dynamic ? 1 : w->plan.unit);
    mb_case_expect_equal(c, "flavor", "flavor", *(int *)PREDEFINED(MPI_WIN_CREATE_FLAVOR),
                         flavors[w->plan.flavor]);
    mb_case_expect(c, "model", model == MPI_WIN_UNIFIED || model == MPI_WIN_SEPARATE,
                   "one of the two memory models", "%d", model);
    if (allocated && mb_mpi_version() >= 40)
        mb_case_expect_equal(c, "alignment", "base's remainder by the alignment of a long double",
                             (uintptr_t)w->base % mb_basic_info(MB_BASIC_LONG_DOUBLE)->align, 0);

    MPI_Group group, world;
    int relation;
    CALL(MPI_Win_get_group, w->win, &group);
    CALL(MPI_Comm_group, mb_mpi_world(), &world);
    CALL(MPI_Group_compare, group, world, &relation);
    mb_case_expect(c, "group", relation == MPI_IDENT, "the communicator's group", "another group");
    CALL(MPI_Group_free, &group);
    CALL(MPI_Group_free, &world);
}

MB_MPI_BODY(attributes)
{
    try_makers(c, "MPI_Win_get_attr", MAKERS, (struct window_plan){0}, check_attributes);
}

/* ---- The program's own attributes ---- */

struct deletions {
    int count, key;
    MPI_Win win;
    void *value;
};

static int note_deletion(MPI_Win win, int key, void *value, void *state)
{
    struct deletions *seen = state;
    *seen = (struct deletions){seen->count + 1, key, win, value};
    return MPI_SUCCESS;
}

static void expect_deletion(struct mb_case *c, const struct deletions *seen, struct deletions due)
{
    if (mb_case_expect_equal(c, "deletions", "number of calls of the delete function", seen->count,
                             due.count))
        mb_case_expect(c, "deleted",
                       seen->key == due.key && seen->win == due.win && seen->value == due.value,
                       "the window, the key and the old value", "other arguments");
}

static void expect_attribute(struct mb_case *c, MPI_Win win, int key, const void *due)
{
    void *value = NULL;
    int found = due == NULL;
    CALL(MPI_Win_get_attr, win, key, &value, &found);
    mb_case_expect(c, "attribute", due == NULL ? !found : found && value == due,
                   due == NULL ? "no attribute" : "the value that was set last", "%s",
                   found ? "another value" : "none");
}

static void check_keys(struct mb_case *c, struct window *w)
{
    struct deletions *seen = mb_case_scratch(c, sizeof *seen);
    MPI_Win win = w->win;
    char values[3];
    int key, other;
    CALL(MPI_Win_create_keyval, MPI_WIN_NULL_COPY_FN, note_deletion, &key, seen);
    CALL(MPI_Win_create_keyval, MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, &other, NULL);
    expect_attribute(c, win, key, NULL);
    CALL(MPI_Win_set_attr, win, key, &values[0]);
    CALL(MPI_Win_set_attr, win, other, &values[2]);
    expect_attribute(c, win, key, &values[0]);
    CALL(MPI_Win_set_attr, win, key, &values[1]);
    expect_deletion(c, seen, (struct deletions){1, key, win, &values[0]});
    expect_attribute(c, win, key, &values[1]);
    CALL(MPI_Win_delete_attr, win, key);
    expect_deletion(c, seen, (struct deletions){2, key, win, &values[1]});
    expect_attribute(c, win, key, NULL);
    expect_attribute(c, win, other, &values[2]);

    /* A key that is freed lasts as long as its attributes. */
    struct deletions last = {3, key, win, &values[2]};
    CALL(MPI_Win_set_attr, win, key, &values[2]);
    CALL(MPI_Win_free_keyval, &key);
    mb_case_expect(c, "freed_key", key == MPI_KEYVAL_INVALID, "MPI_KEYVAL_INVALID", "%d", key);
    window_close(c, w);
    expect_deletion(c, seen, last);
    CALL(MPI_Win_free_keyval, &other);
}

MB_MPI_BODY(keys)
{
    try_makers(c, "MPI_Win_set_attr", FLAVORS, (struct window_plan){0}, check_keys);
}

/* ---- Names ---- */

static void expect_name(struct mb_case *c, MPI_Win win, const char *due)
{
    char name[MPI_MAX_OBJECT_NAME + 1] = "";
    int len = -1;
    memset(name, '?', MPI_MAX_OBJECT_NAME);
    CALL(MPI_Win_get_name, win, name, &len);
    mb_case_expect(c, "name", strcmp(name, due) == 0 && len == (int)strlen(due),
                   "the name that was set last", "'%.70s' of length %d, for '%.70s'", name, len,
                   due);
}

static void check_names(struct mb_case *c, struct window *w)
{
    char name[64] = "";
    memset(name, 'a' + w->rank, sizeof name - 1);
    CALL(MPI_Win_set_name, w->win, name);
    expect_name(c, w->win, name);
    strcpy(name, " halo of a field");
    CALL(MPI_Win_set_name, w->win, name);
    name[1] = '\0';
    expect_name(c, w->win, " halo of a field");
    CALL(MPI_Win_set_name, w->win, "");
    expect_name(c, w->win, "");
}

MB_MPI_BODY(names)
{
    try_makers(c, "MPI_Win_set_name", FLAVORS, (struct window_plan){0}, check_names);
}

/* ---- Hints ---- */

struct hint {
    char value[64];
};

/* "" if the library reports none. It spoils the copy that it gets, which must do no harm. */
static struct hint reported(struct mb_case *c, MPI_Win win, const char *key)
{
    struct hint hint = {""};
    MPI_Info info = MPI_INFO_NULL;
    int found;
    CALL(MPI_Win_get_info, win, &info);
    CALL(MPI_Info_get, info, key, (int)sizeof hint.value - 1, hint.value, &found);
    CALL(MPI_Info_set, info, key, "spoilt");
    CALL(MPI_Info_free, &info);
    return hint;
}

/* Any hint may be ignored, and then its default holds. */
static void expect_boolean(struct mb_case *c, struct hint hint, bool may_be_true)
{
    mb_case_expect(c, "hint",
                   *hint.value == '\0' || strcmp(hint.value, "false") == 0 ||
                       (may_be_true && strcmp(hint.value, "true") == 0),
                   "the value that was given, or the default", "'%s'", hint.value);
}

static void check_info(struct mb_case *c, struct window *w)
{
    struct hint first = reported(c, w->win, "no_locks");
    expect_boolean(c, first, true);
    expect_boolean(c, reported(c, w->win, "no_locks"), true);
    expect_boolean(c, reported(c, w->win, "same_size"), false);
    MPI_Info info;
    CALL(MPI_Info_create, &info);
    CALL(MPI_Info_set, info, "accumulate_ops", "same_op");
    CALL(MPI_Win_set_info, w->win, info);
    CALL(MPI_Info_free, &info);
    struct hint ops = reported(c, w->win, "accumulate_ops");
    mb_case_expect(c, "hint",
                   *ops.value == '\0' || strcmp(ops.value, "same_op") == 0 ||
                       strcmp(ops.value, "same_op_no_op") == 0,
                   "the value that was given, or the default", "'%s'", ops.value);
    /* Before MPI 4.0, new hints might replace all the old ones. */
    struct hint later = reported(c, w->win, "no_locks");
    if (mb_mpi_version() >= 40)
        mb_case_expect(c, "other_hint", strcmp(first.value, later.value) == 0,
                       "no change to a hint that was not named", "'%s' in place of '%s'",
                       later.value, first.value);
}

MB_MPI_BODY(info)
{
    try_makers(c, "MPI_Win_get_info", FLAVORS, (struct window_plan){.hint = "no_locks=true"},
               check_info);
}

/* ---- Error handlers ---- */

static struct {
    int count, code;
    MPI_Win win;
} raised;

static void note_error(MPI_Win *win, int *code, ...)
{
    raised.count++;
    raised.code = *code;
    raised.win = *win;
}

static void expect_handler(struct mb_case *c, const char *check, MPI_Win win, MPI_Errhandler due,
                           const char *name)
{
    MPI_Errhandler handler;
    CALL(MPI_Win_get_errhandler, win, &handler);
    mb_case_expect(c, check, handler == due, name, "another handler");
    CALL(MPI_Errhandler_free, &handler);
}

static void check_handlers(struct mb_case *c, struct window *w)
{
    MPI_Errhandler handler;
    expect_handler(c, "first_handler", w->win, MPI_ERRORS_ARE_FATAL, "MPI_ERRORS_ARE_FATAL");
    CALL(MPI_Win_create_errhandler, note_error, &handler);
    CALL(MPI_Win_set_errhandler, w->win, handler);
    expect_handler(c, "handler", w->win, handler, "the handler that was set");
    CALL(MPI_Errhandler_free, &handler);
    raised.count = 0;
    CALL(MPI_Win_call_errhandler, w->win, MPI_ERR_RMA_RANGE);
    mb_case_expect(c, "raised",
                   raised.count == 1 && raised.code == MPI_ERR_RMA_RANGE && raised.win == w->win,
                   "one call of the handler, with the window and the code",
                   "%d calls, with code %d", raised.count, raised.code);
    CALL(MPI_Win_set_errhandler, w->win, MPI_ERRORS_RETURN);
    expect_handler(c, "handler", w->win, MPI_ERRORS_RETURN, "MPI_ERRORS_RETURN");
}

MB_MPI_BODY(handlers)
{
    try_makers(c, "MPI_Win_call_errhandler", FLAVORS, (struct window_plan){.keeps_handler = true},
               check_handlers);
}
