/* The tasks that run a random MPI program on a rank, and say which functions the library lacks. */
#include "conformance/generator/task.h"
#include "conformance/explorer/bytes.h"
#include "conformance/generator/script.h"
#include "conformance/rank/case.h"
#include "harness/mpi/cache.h"
#include "harness/rank.h"
#include "impl/util/clock.h"
#include "impl/util/compiler.h"
#include "support/json.h"
#include "support/memory.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

struct run {
    struct mb_script_host host; /* first */
    struct mb_rank *rank;
    struct mb_script *script;
    uint64_t patience;
    void **memory;
    size_t memory_count;
    void **buffers;
    size_t buffer_count;
    unsigned polls;
    json_int_t checks;
    bool complained;
};

/* The interpreter, with the wrappers of a planted fault. The library may keep its callbacks. */
static void *object;
static char planted[96];

MB_TASK(generator_load)
{
    static const char *const functions[] = {
#define F(since, name) "MPI_" #name,
#define V F
#include "conformance/cases/mpi/site/functions.def"
    };
    (void)rank;
    const json_t *bytes = json_object_get(args, "bytes");
    struct mb_path path;
    snprintf(path.text, sizeof path.text, "%s", mb_field_text(args, "object"));
    snprintf(planted, sizeof planted, "%s", mb_field_text(args, "planted"));
    if (json_is_string(bytes) && mb_mpi_cache_unpack(bytes, &path) != MB_OK)
        return mb_json_text(mb_last_error());
    object = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    if (object == NULL || dlsym(object, "mb_mpi_interpret") == NULL)
        return mb_json_text(dlerror());
    json_t *lacking = json_object();
    for (size_t i = 0; i < MB_COUNT(functions); i++)
        if (dlsym(RTLD_DEFAULT, functions[i]) == NULL)
            json_object_set_new(lacking, functions[i], json_true());
    return lacking;
}

static void *allocate(struct mb_script_host *host, size_t len)
{
    struct run *run = (struct run *)host;
    void *bytes = mb_memory_or_exit(aligned_alloc(16, len / 16 * 16 + 16));
    return run->memory[run->memory_count++] = bytes;
}

static void *allocate_buffer(struct mb_script_host *host, size_t len)
{
    struct run *run = (struct run *)host;
    return run->buffers[run->buffer_count++] = mb_memory_or_exit(mb_buffer_alloc(len, 0));
}

static void (*find(struct mb_script_host *host, const char *function))(void)
{
    (void)host;
    /* A linker may have dropped the object's own reference to the library. */
    void *found = dlsym(object, function);
    return (void (*)(void))(found != NULL ? found : dlsym(RTLD_DEFAULT, function));
}

static void set_alarm(uint64_t ns)
{
    struct timeval after = {(time_t)(ns / MB_SECOND), (suseconds_t)(ns % MB_SECOND / MB_US)};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = after}, NULL);
}

static void enter(struct mb_script_host *host, const struct mb_script_line *line)
{
    struct run *run = (struct run *)host;
    mb_rank_set_place(run->rank, (size_t)(line - run->script->lines) + 1, false, "", line->name,
                      "");
    run->polls = 0;
    if (run->patience != 0)
        set_alarm(run->patience);
}

static void relax(struct mb_script_host *host)
{
    struct run *run = (struct run *)host;
    mb_relax(mb_rank_ep(run->rank), &run->polls);
}

static void complain(struct run *run, const struct mb_script_line *line,
                     struct mb_mpi_complaint *complaint)
{
    complaint->line = (size_t)(line - run->script->lines);
    if (!run->complained)
        mb_rank_emit(run->rank, json_pack("{s:o}", "complaint",
                                          mb_bytes_encode(complaint, sizeof *complaint)));
    run->complained = true;
}

static void refused(struct mb_script_host *host, const struct mb_script_line *line,
                    const char *error)
{
    struct run *run = (struct run *)host;
    struct mb_mpi_complaint complaint = {.expected = "success"};
    snprintf(complaint.check, sizeof complaint.check, "%s.error", line->name);
    snprintf(complaint.seen, sizeof complaint.seen, "%s gave '%s'", line->name, error);
    complain(run, line, &complaint);
    mb_rank_abandon(run->rank);
}

static void check_bytes(struct run *run, const struct mb_script_line *line,
                        const unsigned char *bytes, size_t len)
{
    if (memcmp(bytes, line->bytes, len) == 0)
        return;
    size_t first = len, wrong = 0;
    for (size_t i = len; i-- > 0;) {
        wrong += bytes[i] != line->bytes[i];
        first = bytes[i] != line->bytes[i] ? i : first;
    }
    struct mb_mpi_complaint complaint = {0};
    bool outside = first < MB_SCRIPT_MARGIN || (first >= len - MB_SCRIPT_MARGIN && !line->cut);
    snprintf(complaint.check, sizeof complaint.check, "%s",
             outside ? MB_CHECK_OVERRUN : line->name);
    snprintf(complaint.expected, sizeof complaint.expected, "0x%02x in byte %zu of %zu",
             line->bytes[first], first, len);
    snprintf(complaint.seen, sizeof complaint.seen, "0x%02x, and %zu more wrong bytes",
             bytes[first], wrong - 1);
    complain(run, line, &complaint);
}

static void check_number(struct run *run, const struct mb_script_line *line, intptr_t seen,
                         intptr_t expected)
{
    if (seen == expected)
        return;
    enum mb_arg_kind kind = line->args[0].kind;
    struct mb_mpi_complaint complaint = {0};
    snprintf(complaint.check, sizeof complaint.check, "%s", line->name);
    snprintf(complaint.expected, sizeof complaint.expected, "%s %" PRIdPTR " in a status",
             kind == MB_ARG_SOURCE ? "source"
             : kind == MB_ARG_TAG  ? "tag"
                                   : "count",
             expected);
    snprintf(complaint.seen, sizeof complaint.seen, "%" PRIdPTR, seen);
    complain(run, line, &complaint);
}

static void act(struct mb_script_host *host, const struct mb_script_line *line, intptr_t first,
                intptr_t second)
{
    struct run *run = (struct run *)host;
    run->checks += line->kind == MB_LINE_EXPECT || line->kind == MB_LINE_CHECK;
    if (line->kind == MB_LINE_EXPECT) {
        check_number(run, line, first, second);
        return;
    }
    void *buf = (void *)first; /* NOLINT(performance-no-int-to-ptr) */
    size_t len = (size_t)second;
    unsigned char *bytes = mb_memory_or_exit(malloc(len + 1));
    if (line->kind == MB_LINE_CHECK) {
        mb_buffer_read(buf, bytes, len);
        check_bytes(run, line, bytes, len);
    } else {
        mb_script_fill(line, host->rank, bytes);
        mb_buffer_write(buf, bytes, len);
    }
    free(bytes);
}

MB_TASK(generator_program)
{
    struct mb_mpi_order order;
    if (object == NULL || !mb_bytes_decode(json_object_get(args, "order"), &order, sizeof order))
        mb_rank_abandon(rank);
    struct run run = {
        {mb_rank_id(rank), planted, allocate, allocate_buffer, find, enter, relax, act, refused},
        rank,
        mb_script_of(&order.program, true),
        order.patience};
    run.memory = mb_memory_or_exit(calloc(
        run.script->var_count + MB_SCRIPT_ARGS * run.script->line_count + 1, sizeof(void *)));
    run.buffers = mb_memory_or_exit(calloc(run.script->var_count + 1, sizeof(void *)));
    ((mb_script_interpret_fn *)dlsym(object, "mb_mpi_interpret"))(run.script, &run.host);
    if (order.patience != 0)
        set_alarm(0);
    /* Another rank may still need this one's progress. */
    mb_rank_barrier(rank);
    for (size_t i = 0; i < run.memory_count; i++)
        free(run.memory[i]);
    free(run.memory);
    for (size_t i = 0; i < run.buffer_count; i++)
        mb_buffer_free(run.buffers[i]);
    free(run.buffers);
    mb_script_free(run.script);
    return json_integer(run.checks);
}
