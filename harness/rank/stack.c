/* In a monitor: its rank's stack, with names from libdw. */
#include "harness/rank/stack.h"
#include "harness/host/optional.h"
#include "harness/host/process.h"
#include "impl/util/clock.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A frame with no function's name has its offset in the file, as addr2line takes it. */
static void print_place(FILE *to, const char *file, const char *function, uint64_t offset)
{
    fprintf(to, "%s(%s+%#" PRIx64 ")", basename(file), function, offset);
}

static void print_as_noted(FILE *to, const struct mb_crash_frame *noted)
{
    struct mb_crash_frame frame = *noted;
    frame.file[sizeof frame.file - 1] = frame.function[sizeof frame.function - 1] = '\0';
    print_place(to, frame.file, frame.function,
                frame.address - (*frame.function != '\0' ? frame.function_base : frame.file_base));
    fputc('\n', to);
}

#ifdef HAVE_LIBDW
#include <dirent.h>
#include <elfutils/libdwfl.h>

#define MAX_THREADS 8

/* clang-format off */
#define CALLS(F) F(dwfl_begin) F(dwfl_end) F(dwfl_errmsg) F(dwfl_report_elf) F(dwfl_report_end) \
    F(dwfl_linux_proc_report) F(dwfl_linux_proc_attach) F(dwfl_linux_proc_find_elf) \
    F(dwfl_standard_find_debuginfo) F(dwfl_getthread_frames) F(dwfl_frame_pc) F(dwfl_addrmodule) \
    F(dwfl_module_info) F(dwfl_module_addrinfo) F(dwfl_module_getsrc) F(dwfl_lineinfo)
/* clang-format on */
static struct {
    CALLS(MB_OPTIONAL_MEMBER)
} lib;

/* The C library's exported names are enough, and unpacking its debugging file takes long. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          const char *file, const char *link, GElf_Word crc, char **found)
{
    if (strncmp(basename(name), "libc.so", 7) == 0 || strncmp(basename(name), "libc-", 5) == 0)
        return -1;
    return lib.dwfl_standard_find_debuginfo(module, data, name, base, file, link, crc, found);
}

static Dwfl *begin(void)
{
    static const char *const names[] = {CALLS(MB_OPTIONAL_NAME) NULL};
    static Dwfl_Callbacks callbacks = {.find_debuginfo = find_debuginfo};
    if (!mb_optional_load("libdw.so.1", names, &lib))
        return NULL;
    unsetenv("DEBUGINFOD_URLS"); /* or libdw would ask a server */
    callbacks.find_elf = lib.dwfl_linux_proc_find_elf;
    return lib.dwfl_begin(&callbacks);
}

struct frame {
    Dwarf_Addr address;
    bool is_return; /* so the call is just before it, perhaps in another function */
};

/* NULL if the address is in no known file, and "" if it is in no known function. */
static const char *function_at(Dwfl *session, struct frame frame, GElf_Off *offset)
{
    Dwfl_Module *module = lib.dwfl_addrmodule(session, frame.address - frame.is_return);
    if (module == NULL)
        return NULL;
    GElf_Sym symbol;
    const char *name = lib.dwfl_module_addrinfo(module, frame.address - frame.is_return, offset,
                                                &symbol, NULL, NULL, NULL);
    return name != NULL && *offset < symbol.st_size ? name : "";
}

/* False, with nothing printed, if the frame is in no known file. */
static bool print_frame(FILE *to, Dwfl *session, struct frame frame)
{
    GElf_Off offset;
    const char *function = function_at(session, frame, &offset);
    if (function == NULL)
        return false;
    Dwarf_Addr at = frame.address - frame.is_return, start;
    Dwfl_Module *module = lib.dwfl_addrmodule(session, at);
    const char *file = lib.dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    print_place(to, file, function,
                *function != '\0' ? offset + frame.is_return : frame.address - start);
    int number = 0;
    Dwfl_Line *line = lib.dwfl_module_getsrc(module, at);
    const char *source = line ? lib.dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (source != NULL && number > 0)
        fprintf(to, " at %s:%d", basename(source), number);
    fputc('\n', to);
    return true;
}

/* Below it there is only the program's start. */
static bool is_outermost(Dwfl *session, struct frame frame)
{
    return strcmp(function_at(session, frame, &(GElf_Off){0}) ?: "", "mb_rank_main") == 0;
}

struct thread {
    struct frame frames[MB_MAX_FRAMES];
    unsigned count;
};

static int take_frame(Dwfl_Frame *state, void *context)
{
    struct thread *thread = context;
    struct frame *frame = &thread->frames[thread->count];
    bool is_exact;
    if (!lib.dwfl_frame_pc(state, &frame->address, &is_exact))
        return DWARF_CB_ABORT;
    frame->is_return = !is_exact;
    return ++thread->count < MB_MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* NULL, or why it has no frames. To attach to a thread that has not stopped could take for ever. */
static const char *unwind(Dwfl *session, pid_t id, struct thread *thread)
{
    struct mb_process process;
    for (int tries = 0; mb_process_read(id, &process) && process.state != 'T'; tries++) {
        if (process.state == 't')
            return "a debugger is attached";
        if (process.state == 'Z' || tries == 20)
            return process.state == 'Z' ? "it had ended" : "it is stuck in the kernel";
        mb_clock_sleep(5 * MB_MS);
    }
    thread->count = 0;
    errno = 0;
    lib.dwfl_getthread_frames(session, id, take_frame, thread);
    if (thread->count > 0)
        return NULL;
    return errno == EPERM || errno == EACCES || errno == ENOSYS ? "this host refuses ptrace"
                                                                : lib.dwfl_errmsg(-1);
}

static void print_thread(FILE *to, Dwfl *session, const struct thread *thread)
{
    for (unsigned i = 0; i < thread->count; i++) {
        if (!print_frame(to, session, thread->frames[i]))
            fprintf(to, "%#" PRIx64 "\n", thread->frames[i].address);
        if (is_outermost(session, thread->frames[i]))
            return;
    }
}

/* Libraries and launchers keep threads that only wait for events. */
static bool is_idle(Dwfl *session, const struct thread *thread)
{
    for (unsigned i = 0; i < thread->count && i < 3; i++) {
        const char *function = function_at(session, thread->frames[i], &(GElf_Off){0}) ?: "";
        function += strspn(function, "_");
        if (strncmp(function, "epoll_", 6) == 0 || strcmp(function, "poll") == 0 ||
            strcmp(function, "ppoll") == 0 || strcmp(function, "select") == 0)
            return true;
    }
    return false;
}

static void print_other_threads(FILE *to, Dwfl *session, pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    DIR *threads = opendir(path);
    int number = 1, shown = 1;
    for (const struct dirent *entry; threads != NULL && (entry = readdir(threads)) != NULL;) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        struct thread thread;
        if (id == 0 || id == pid)
            continue;
        if (shown == MAX_THREADS) {
            fputs("(more threads)\n", to);
            break;
        }
        const char *fault = unwind(session, id, &thread);
        number++;
        if (fault == NULL && is_idle(session, &thread))
            continue;
        shown++;
        fprintf(to, "(thread %d%s%s)\n", number, fault != NULL ? ": " : "", fault ?: "");
        if (fault == NULL)
            print_thread(to, session, &thread);
    }
    if (threads != NULL)
        closedir(threads);
}

void mb_stack_of_process(FILE *to, pid_t pid)
{
    Dwfl *session = begin();
    if (session == NULL) {
        fputs("(no stack: this host has no libdw.so.1)\n", to);
        return;
    }
    struct thread thread;
    const char *fault = "this host does not let it be read";
    if (lib.dwfl_linux_proc_report(session, pid) == 0 &&
        lib.dwfl_report_end(session, NULL, NULL) == 0 &&
        lib.dwfl_linux_proc_attach(session, pid, false) == 0)
        fault = unwind(session, pid, &thread);
    if (fault != NULL) {
        fprintf(to, "(no stack: %s)\n", fault);
    } else {
        print_thread(to, session, &thread);
        print_other_threads(to, session, pid);
    }
    lib.dwfl_end(session);
}

/* The loader knows only exported functions. The files themselves may name the others. */
static bool print_from_files(FILE *to, const struct mb_crash_frame *frames, unsigned count,
                             const char *program)
{
    Dwfl *session = begin();
    if (session == NULL)
        return false;
    for (unsigned i = 0; i < count; i++) {
        unsigned first = 0;
        while (frames[first].file_base != frames[i].file_base)
            first++;
        const char *file = strcmp(frames[i].file, "matchbench") == 0 ? program : frames[i].file;
        if (first == i && memchr(frames[i].file, '\0', sizeof frames[i].file) != NULL)
            lib.dwfl_report_elf(session, file, file, -1, frames[i].file_base, false);
    }
    lib.dwfl_report_end(session, NULL, NULL);
    for (unsigned i = 0; i < count; i++) {
        struct frame frame = {frames[i].address, i > 0};
        if (!print_frame(to, session, frame))
            print_as_noted(to, &frames[i]);
        if (is_outermost(session, frame))
            break;
    }
    lib.dwfl_end(session);
    return true;
}
#else
void mb_stack_of_process(FILE *to, pid_t pid)
{
    (void)pid;
    fputs("(no stack: matchbench was built without libdw)\n", to);
}
#endif

void mb_stack_of_crash(FILE *to, const struct mb_crash_trace *trace, const char *program)
{
    unsigned count = mb_min(trace->count, MB_MAX_FRAMES);
    if (count == 0) {
        fputs("(no stack: it had ended)\n", to);
        return;
    }
#ifdef HAVE_LIBDW
    if (print_from_files(to, trace->frames, count, program))
        return;
#endif
    (void)program;
    for (unsigned i = 0; i < count; i++)
        print_as_noted(to, &trace->frames[i]);
}
