
enum { ACTIONS = sizeof program / sizeof program[0] };

static int me;
static int run;
static volatile int current; /* the action in hand */

static struct buffer {
    struct iovec iov[8];
    int count;
} buffers[ACTIONS];

static void quit(int status);

static void fail(const char *format, ...)
{
    char text[256];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    fprintf(stderr, "FAIL: run %d, rank %d: %s\n", run, me, text);
    quit(1);
}
