/* Running a scenario for each combination of its axes, and leaving it early. */
#include "conformance/cases/ofi/rig/rig.h"
#include "conformance/rank/messages.h"
#include "conformance/variant.h"
#include "impl/util/text.h"
#include <matchbench/transport.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define VALUES 24
#define MOST_LEFT_OPEN 24
#define LARGEST_DRAWN (256 << 10)

struct axis {
    char values[VALUES][32];
    size_t count, at;
};

static void read_axis(struct mb_case *c, const char *text, struct axis *axis)
{
    char word[32];
    int used = 0;
    for (text = strchr(text, ':') + 1; sscanf(text, "%31s%n", word, &used) == 1; text += used) {
        uint64_t size = 0;
        if (*word == '/' && mb_case_view(c)->quick)
            return;
        if (*word == '?')
            size = mb_case_spread(c, 2, LARGEST_DRAWN);
        if (*word == '?' || mb_text_parse_size(word, &size))
            snprintf(word, sizeof word, "%" PRIu64, size);
        if (*word != '/')
            memcpy(axis->values[axis->count++], word, sizeof word);
    }
}

const char *mb_fi_value(const struct mb_fi *t, const char *key)
{
    size_t len = strlen(key);
    for (size_t i = 0; i < MB_FI_AXES && t->plan->axes[i] != NULL; i++)
        if (strncmp(t->plan->axes[i], key, len) == 0 && t->plan->axes[i][len] == ':')
            return t->values[i];
    return "";
}

size_t mb_fi_size(const struct mb_fi *t)
{
    return strtoull(mb_fi_value(t, "size"), NULL, 10);
}

bool mb_fi_is(const struct mb_fi *t, const char *pattern)
{
    return mb_variant_fits(t->variant, pattern);
}

/* The other rank cannot be told to leave, and a thread may be inside what would be closed. */
static _Noreturn void leave(struct mb_fi *t, bool in_step)
{
    mb_case_require(t->c, in_step && !t->has_thread);
    longjmp(t->leave, 1);
}

void mb_fi_skip(struct mb_fi *t, const char *format, ...)
{
    char text[256];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    mb_case_skip(t->c, "%s", text);
    leave(t, !t->plan->on_both_ranks || t->info == NULL);
}

void mb_fi_require(struct mb_fi *t, bool holds)
{
    if (!holds)
        leave(t, !t->plan->on_both_ranks);
}

void mb_fi_expect_equal(struct mb_fi *t, const char *check, const char *what, uint64_t seen,
                        uint64_t expected)
{
    mb_fi_require(t, mb_case_expect_equal(t->c, check, what, seen, expected));
}

const char *mb_fi_error(const struct mb_fi *t, ssize_t error)
{
    return t->library->strerror((int)labs(error));
}

static void describe_result(const struct mb_fi *t, ssize_t result, char text[96])
{
    if (result < 0)
        snprintf(text, 96, "'%s'", mb_fi_error(t, result));
    else
        snprintf(text, 96, "%zd", result);
}

void mb_fi_expect_result(struct mb_fi *t, const char *call, ssize_t seen, ssize_t expected)
{
    char check[64] = "", wanted[160] = "", got[96] = "";
    if (seen != expected) {
        int len = (int)strcspn(call, "(");
        describe_result(t, expected, got);
        snprintf(check, sizeof check, "%.*s_result", len, call);
        snprintf(wanted, sizeof wanted, "%.*s to return %s", len, call, got);
        describe_result(t, seen, got);
    }
    MB_FI_EXPECT(t, check, seen == expected, wanted, "%s", got);
}

void mb_fi_expect_or_skip(struct mb_fi *t, const char *call, ssize_t seen)
{
    static const int refusals[] = {FI_ENOSYS, FI_EOPNOTSUPP, FI_ENOPROTOOPT, FI_EBADFLAGS,
                                   FI_EINVAL, FI_EBUSY,      FI_EMFILE,      FI_ENOMEM,
                                   FI_ENOSPC, FI_EADDRINUSE};
    for (size_t i = 0; i < MB_COUNT(refusals); i++)
        if (seen == -refusals[i])
            mb_fi_skip(t, "the provider declines %.*s: %s", (int)strcspn(call, "("), call,
                       mb_fi_error(t, seen));
    mb_fi_expect_result(t, call, seen < 0 ? seen : 0, 0);
}

static bool is_idle(const struct mb_fi *t)
{
    MB_LIST_EACH (link, &t->pending)
        if (!MB_CONTAINER(link, struct mb_fi_op, link)->args.silent)
            return false;
    return true;
}

static void close_all(struct mb_fi *t, enum mb_fi_life life, bool checked)
{
    mb_case_label_wait(t->c, "fi_close", "closing what the case has opened");
    int error = mb_fi_close_all(t, life);
    if (checked)
        mb_case_expect(t->c, "fi_close_result", error == 0, "every object to close", "'%s'",
                       mb_fi_error(t, error));
}

static void run_variant(struct mb_fi *t, void (*scenario)(struct mb_fi *t))
{
    mb_list_init(&t->pending);
    mb_list_init(&t->finished);
    t->payloads = 0;
    if (setjmp(t->leave) != 0) {
        bool unharmed = t->b != NULL && mb_fi_drain(t);
        close_all(t, t->plan->keeps_pair && unharmed ? MB_FI_OF_VARIANT : MB_FI_LASTING, false);
        return;
    }
    scenario(t);
    mb_fi_expect_no_events(t);
    close_all(t, t->plan->keeps_pair && is_idle(t) ? MB_FI_OF_VARIANT : MB_FI_LASTING, true);
}

static void name_variant(struct mb_fi *t, const struct axis *axes, size_t count)
{
    *t->variant = '\0';
    for (size_t i = 0, used = 0; i < count; i++, used = strlen(t->variant)) {
        const char *key = t->plan->axes[i];
        memcpy(t->values[i], axes[i].values[axes[i].at], sizeof t->values[i]);
        snprintf(t->variant + used, sizeof t->variant - used, "%s%.*s=%s", i > 0 ? " " : "",
                 (int)strcspn(key, ":"), key, axes[i].values[axes[i].at]);
    }
}

/* The last axis changes fastest. False after the last combination. */
static bool advance(struct axis *axes, size_t count)
{
    while (count-- > 0) {
        if (++axes[count].at < axes[count].count)
            return true;
        axes[count].at = 0;
    }
    return false;
}

void mb_fi_run(struct mb_case *c, const struct mb_fi_plan *plan, void (*scenario)(struct mb_fi *t))
{
    void *adapter = NULL;
    const struct mb_ofi_direct_ops *library =
        mb_ep_extension(mb_case_ep(c), MB_OFI_DIRECT, &adapter);
    if (library == NULL) {
        mb_case_skip(c, "the target does not give access to libfabric");
        return;
    }
    struct mb_fi *t = mb_case_scratch(c, sizeof *t);
    *t = (struct mb_fi){.c = c, .library = library, .adapter = adapter, .plan = plan};
    mb_list_init(&t->objects);
    struct axis axes[MB_FI_AXES] = {0};
    size_t count = 0;
    for (; count < MB_FI_AXES && plan->axes[count] != NULL; count++)
        read_axis(c, plan->axes[count], &axes[count]);
    do {
        name_variant(t, axes, count);
        if (mb_fi_blocks_on_peers(t) && mb_case_greatest(c, mb_fi_left_open) > MOST_LEFT_OPEN)
            mb_case_renew_ranks(c);
        if ((plan->leaves_out != NULL && plan->leaves_out(t)) ||
            !mb_case_variant(c, "%s", t->variant))
            continue;
        if (plan->on_both_ranks || mb_case_rank(c) == 0)
            run_variant(t, scenario);
        mb_case_barrier_still(c);
    } while (advance(axes, count));
    close_all(t, MB_FI_LASTING, t->endpoint_count > 0);
    library->freeinfo(t->info);
}
