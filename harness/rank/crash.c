/* Where a rank was when it crashed. */
#include "harness/rank/crash.h"
#include "impl/util/compiler.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <gnu/libc-version.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#define HANDLER_FRAMES 2 /* ours, and the kernel's return from it */
#define HANDLER_SECONDS 1

static struct mb_crash_site *noted;
static struct mb_crash_trace *traced;
static const void *c_library;
static int fatal_signal;

/* A function's name holds from one build to the next, and an offset does not. So a frame with no
 * name takes that of the nearest caller in the same library. */
static void name_top_frame(const Dl_info *frames, int count)
{
    int top = 0;
    while (top < count && (frames[top].dli_fname == NULL || frames[top].dli_fbase == c_library))
        top++;
    if (top == count)
        return;
    const char *function = NULL;
    for (int i = top; i < count && function == NULL; i++)
        function = frames[i].dli_fbase == frames[top].dli_fbase ? frames[i].dli_sname : NULL;
    const char *file = basename(frames[top].dli_fname);
    const char *version = strstr(file, ".so.");
    snprintf(noted->frame, sizeof noted->frame, "%.*s%s%s",
             (int)(version != NULL ? (size_t)(version - file) + strlen(".so") : strlen(file)), file,
             function != NULL ? ":" : "", function != NULL ? function : "");
}

static void die(int number)
{
    (void)number;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, fatal_signal);
    signal(fatal_signal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(fatal_signal);
}

/* The loader's locks may be held by a thread that is past help, so a timer ends any wait. */
static void note_crash(int number)
{
    fatal_signal = number;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = die}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = HANDLER_SECONDS}, NULL);
    void *addresses[MB_MAX_FRAMES];
    Dl_info frames[MB_MAX_FRAMES] = {0};
    int count = backtrace(addresses, MB_MAX_FRAMES), kept = 0;
    for (int i = HANDLER_FRAMES; i < count; i++, kept++) {
        Dl_info *frame = &frames[kept];
        struct mb_crash_frame *trace = &traced->frames[kept];
        dladdr(addresses[i], frame);
        trace->address = (uintptr_t)addresses[i];
        trace->file_base = (uintptr_t)frame->dli_fbase;
        trace->function_base = (uintptr_t)frame->dli_saddr;
        snprintf(trace->file, sizeof trace->file, "%s", frame->dli_fname ?: "");
        snprintf(trace->function, sizeof trace->function, "%s", frame->dli_sname ?: "");
    }
    traced->count = (unsigned)kept;
    name_top_frame(frames, kept);
    die(number);
}

void mb_crash_watch(struct mb_crash_site *site, struct mb_crash_trace *trace)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    void *first;
    backtrace(&first, 1); /* its first call loads the unwinder, which a handler must not do */
    Dl_info library;
    if (dladdr(gnu_get_libc_version(), &library) != 0)
        c_library = library.dli_fbase;
    noted = site;
    traced = trace;
    for (size_t i = 0; i < MB_COUNT(fatal); i++)
        sigaction(fatal[i], &(struct sigaction){.sa_handler = note_crash, .sa_flags = SA_RESETHAND},
                  NULL);
}
