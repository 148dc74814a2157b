/* Variants, checked calls and communicators for the cases that call MPI. */
#include "conformance/cases/mpi/site/site.h"
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SUBSETS 64

static const struct function {
    const char *name;
    int since;
} functions[] = {
#define F(since, name) {"MPI_" #name, since},
#define V F
#include "conformance/cases/mpi/site/functions.def"
};

static bool has_world;
static MPI_Comm world;
static struct subset {
    bool made;
    MPI_Comm comm;
} subsets[MOST_SUBSETS];
static char planted[96];

/* The program's own scope leaves out the wrappers of planted faults. */
bool mb_mpi_has(const char *function)
{
    static void *program;
    if (program == NULL)
        program = dlopen(NULL, RTLD_NOW);
    return dlsym(program, function) != NULL;
}

int mb_mpi_version(void)
{
    int major = 0, minor = 0;
    MPI_Get_version(&major, &minor);
    return 10 * major + minor;
}

bool mb_mpi_needs(struct mb_case *c, const char *function)
{
    if (mb_mpi_has(function))
        return true;
    int version = mb_mpi_version(), since = 0;
    for (size_t i = 0; i < COUNT(functions); i++)
        if (strcmp(functions[i].name, function) == 0)
            since = functions[i].since;
    if (since > version)
        mb_case_skip(c, "the library has MPI %d.%d, and lacks calls of MPI %d.%d", version / 10,
                     version % 10, since / 10, since % 10);
    else
        mb_case_expect(c, "missing", false, "every function of the version that the library claims",
                       "no %s in MPI %d.%d", function, version / 10, version % 10);
    return false;
}

bool mb_mpi_variant(struct mb_case *c, const char *call, const char *format, ...)
{
    char terms[256];
    va_list args;
    va_start(args, format);
    vsnprintf(terms, sizeof terms, format, args);
    va_end(args);
    if (!mb_case_variant(c, "call=%s %s", call, terms))
        return false;
    const struct mb_case_view *view = mb_case_view(c);
    const char *slash = strchr(view->planted, '/');
    snprintf(planted, sizeof planted, "%s", slash != NULL ? slash + 1 : "");
    /* The old ones may hold stray messages, and freeing them might never end. */
    has_world &= !view->after_failure;
    if (!mb_mpi_needs(c, call))
        return false;
    if (!has_world) {
        memset(subsets, 0, sizeof subsets);
        CALL(MPI_Comm_dup, MPI_COMM_WORLD, &world);
        has_world = true;
    }
    return true;
}

MPI_Comm mb_mpi_world(void)
{
    return world;
}

MPI_Comm mb_mpi_first(struct mb_case *c, int ranks)
{
    if (ranks >= mb_case_ranks(c))
        return world;
    struct subset *subset = &subsets[ranks % MOST_SUBSETS];
    if (!subset->made)
        CALL(MPI_Comm_split, world, mb_case_rank(c) < ranks ? 0 : MPI_UNDEFINED, 0, &subset->comm);
    subset->made = true;
    return subset->comm;
}

static void add_size(size_t size, size_t most, size_t *sizes, size_t *count)
{
    size_t at = 0;
    while (at < *count && sizes[at] < size)
        at++;
    if (size > most || *count == MB_MPI_SIZES || (at < *count && sizes[at] == size))
        return;
    memmove(sizes + at + 1, sizes + at, (*count - at) * sizeof *sizes);
    sizes[at] = size;
    ++*count;
}

size_t mb_mpi_sizes(struct mb_case *c, size_t most, size_t sizes[MB_MPI_SIZES])
{
    const struct mb_case_view *view = mb_case_view(c);
    size_t count = 0;
    add_size(0, most, sizes, &count);
    add_size(8, most, sizes, &count);
    add_size(most, most, sizes, &count);
    for (size_t low = 16; low < most; low *= view->quick ? 64 : 8)
        add_size(mb_case_spread(c, low, 8 * low), most, sizes, &count);
    /* A threshold may count a header, so one size lies a little below it. */
    for (const size_t *last = view->thresholds; *last != 0; last++) {
        add_size(*last + 1, most, sizes, &count);
        if (!view->quick)
            add_size(*last - mb_case_random(c) % (*last < 128 ? 1 : 64), most, sizes, &count);
    }
    return count;
}

void mb_mpi_enter(struct mb_case *c, const char *function, void (*address)(void))
{
    char doing[96];
    snprintf(doing, sizeof doing, "in %s", function);
    mb_case_label_wait(c, function, doing);
    if (address != NULL)
        return;
    mb_case_require(c, mb_mpi_needs(c, function));
    abort(); /* the library has the function, so it should have an address */
}

void mb_mpi_check(struct mb_case *c, const char *function, int code)
{
    if (code == MPI_SUCCESS)
        return;
    char check[96], text[MPI_MAX_ERROR_STRING] = "";
    int kind = MPI_ERR_UNKNOWN, len;
    MPI_Error_class(code, &kind);
    MPI_Error_string(kind, text, &len);
    snprintf(check, sizeof check, "%s.error", function);
    mb_case_require(c, mb_case_expect(c, check, false, "success", "%s gave '%s'", function, text));
}

void mb_mpi_wait(struct mb_case *c, MPI_Request *request, MPI_Status *status)
{
    struct mb_spin spin = {.check = "MPI_Test", .what = "a request to complete"};
    int done = 0;
    for (CALL(MPI_Test, request, &done, status); !done; POLL(MPI_Test, request, &done, status))
        mb_case_spin(c, &spin);
}

void mb_mpi_wait_all(struct mb_case *c, int count, MPI_Request *requests)
{
    for (int i = 0; i < count; i++)
        mb_mpi_wait(c, &requests[i], MPI_STATUS_IGNORE);
}

bool mb_mpi_planted(const char *id)
{
    return strcmp(planted, id) == 0;
}
