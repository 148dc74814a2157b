/* Writing and reading traces. */
#include "conformance/explorer/trace.h"
#include "impl/util/compiler.h"
#include "impl/util/text.h"
#include "support/lines.h"
#include <errno.h>
#include <inttypes.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE = 8 << 20, MAX_LINE = 256, MAX_BUFFERS = 1 << 30 };

enum field {
    RANK,
    TO,
    FROM,
    OF,
    CONTEXT,
    TAG,
    LENGTH,
    PIECES,
    CUT,
    SKEW,
    UNTIL,
    TRUNCATES,
    FIELDS
};

static const char *const field_names[FIELDS + 1] = {"rank",    "to",   "from",   "of",
                                                    "context", "tag",  "length", "pieces",
                                                    "cut",     "skew", "until",  "truncates"};

enum {
    SEEKS = 1 << RANK | 1 << FROM | 1 << CONTEXT | 1 << TAG,
    SENDS = 1 << RANK | 1 << TO | 1 << CONTEXT | 1 << TAG | 1 << LENGTH,
    LAYOUT = 1 << PIECES | 1 << CUT | 1 << SKEW,
    REQUESTS = 1 << MB_DO_SEND | 1 << MB_DO_SSEND | 1 << MB_DO_RECV | 1 << MB_DO_TAKE,
};

static const struct {
    const char *name;
    unsigned needed;   /* fields */
    unsigned optional; /* fields that are 0 unless they are given */
    unsigned subjects; /* the verbs that it may be about */
} verbs[] = {
    [MB_DO_SEND] = {"send", SENDS, LAYOUT, 0},
    [MB_DO_SSEND] = {"ssend", SENDS, LAYOUT, 0},
    [MB_DO_RECV] = {"recv", SEEKS | 1 << LENGTH, LAYOUT | 1 << TRUNCATES, 0},
    [MB_DO_PROBE] = {"probe", SEEKS, 1 << UNTIL, 0},
    [MB_DO_CLAIM] = {"claim", SEEKS, 1 << UNTIL, 0},
    [MB_DO_TAKE] = {"take", 1 << OF | 1 << LENGTH, LAYOUT | 1 << TRUNCATES, 1 << MB_DO_CLAIM},
    [MB_DO_DISCARD] = {"discard", 1 << OF, 0, 1 << MB_DO_CLAIM},
    [MB_DO_CANCEL] = {"cancel", 1 << OF, 0, 1 << MB_DO_RECV},
    [MB_DO_TEST] = {"test", 1 << OF, 0, REQUESTS},
    [MB_DO_WAIT] = {"wait", 1 << OF, 0, REQUESTS},
    [MB_DO_SWEEP] = {"sweep", 1 << OF, 0, 0},
};

#define ANY UINT64_MAX

struct mb_action_text mb_action_text(const struct mb_action *action)
{
    const uint64_t values[FIELDS] = {
        [RANK] = (uint64_t)action->rank,
        [TO] = (uint64_t)action->key.rank,
        [FROM] = action->key.rank == MB_ANY_SOURCE ? ANY : (uint64_t)action->key.rank,
        [OF] = (uint64_t)action->of,
        [CONTEXT] = action->key.context,
        [TAG] = action->key.tag,
        [LENGTH] = action->len,
        [PIECES] = action->pieces,
        [CUT] = action->cut,
        [SKEW] = action->skew,
        [UNTIL] = action->until,
        [TRUNCATES] = action->truncates,
    };
    struct mb_action_text line;
    size_t used = (size_t)snprintf(line.text, sizeof line.text, "%s", verbs[action->verb].name);
    for (enum field field = 0; field < FIELDS; field++) {
        unsigned shown = values[field] != 0 ? verbs[action->verb].optional : 0;
        if (((verbs[action->verb].needed | shown) & 1U << field) == 0)
            continue;
        char value[24] = "any";
        if (values[field] != ANY)
            snprintf(value, sizeof value, "%" PRIu64, values[field]);
        used += (size_t)snprintf(line.text + used, sizeof line.text - used, " %s=%s",
                                 field_names[field], value);
    }
    return line;
}

void mb_trace_write(FILE *to, const struct mb_program *program)
{
    fprintf(to, "matchbench-trace %d\nranks %d\n", MB_TRACE_FORMAT, program->ranks);
    if (program->last_look)
        fputs("last-look\n", to);
    for (int i = 0; i < program->count; i++) {
        if (i == program->body)
            fputs("# The ending follows from the lines above:\n", to);
        fprintf(to, "%s%d %s\n", i < program->body ? "" : "# ", i,
                mb_action_text(&program->actions[i]).text);
    }
}

struct parser {
    struct mb_program *program;
    uint64_t *labels; /* the number that each action has in the text; they rise */
    bool started;
    char *rest; /* of the line */
};

static const char *next_word(struct parser *parser)
{
    const char *word = strtok_r(parser->rest, " \t", &parser->rest);
    return word != NULL ? word : "";
}

static mb_status parse_number(const char *what, const char *word, uint64_t min, uint64_t max,
                              uint64_t *value)
{
    if (mb_text_parse_size(word, value) && *value >= min && *value <= max)
        return MB_OK;
    return mb_fail(MB_ERR_ARG, "%s is '%s'; expected a number from %" PRIu64 " to %" PRIu64, what,
                   word, min, max);
}

static mb_status parse_field(const struct parser *parser, enum mb_verb verb, const char *word,
                             uint64_t *values, unsigned *given)
{
    uint64_t last_rank = (uint64_t)parser->program->ranks - 1;
    const uint64_t limits[FIELDS] = {last_rank,
                                     last_rank,
                                     last_rank,
                                     ANY - 1,
                                     UINT32_MAX,
                                     ANY - 1,
                                     MB_PROGRAM_MAX_LENGTH,
                                     MB_PROGRAM_MAX_PIECES,
                                     MB_PROGRAM_MAX_LENGTH,
                                     MB_PROGRAM_MAX_SKEW,
                                     1,
                                     1};
    size_t name_len = strcspn(word, "=");
    for (enum field field = 0; field < FIELDS && word[name_len] == '='; field++) {
        const char *name = field_names[field];
        if (strlen(name) != name_len || strncmp(word, name, name_len) != 0 ||
            ((verbs[verb].needed | verbs[verb].optional) & ~*given & 1U << field) == 0)
            continue;
        *given |= 1U << field;
        const char *value = word + name_len + 1;
        values[field] = ANY;
        if (strcmp(value, "any") == 0 && (verbs[verb].needed & 1U << FROM) != 0 &&
            (field == FROM || field == TAG))
            return MB_OK;
        return parse_number(name, value, 0, limits[field], &values[field]);
    }
    return mb_fail(MB_ERR_ARG, "'%s' is no field of %s, or is given twice", word, verbs[verb].name);
}

static mb_status find_subject(const struct parser *parser, uint64_t label, struct mb_action *action)
{
    int of = parser->program->body - 1;
    while (of >= 0 && parser->labels[of] != label)
        of--;
    if (of < 0 || (verbs[action->verb].subjects & 1U << parser->program->actions[of].verb) == 0)
        return mb_fail(MB_ERR_ARG, "of=%" PRIu64 " is no earlier action that %s applies to", label,
                       verbs[action->verb].name);
    action->of = of;
    return MB_OK;
}

static mb_status parse_fields(struct parser *parser, enum mb_verb verb, struct mb_action *action)
{
    uint64_t values[FIELDS] = {0};
    unsigned given = 0;
    for (const char *word = next_word(parser); *word != '\0'; word = next_word(parser)) {
        mb_status status = parse_field(parser, verb, word, values, &given);
        if (status != MB_OK)
            return status;
    }
    unsigned missing = verbs[verb].needed & ~given;
    if (missing != 0)
        return mb_fail(MB_ERR_ARG, "%s needs %s=", verbs[verb].name,
                       field_names[__builtin_ctz(missing)]);
    int peer = values[FROM] == ANY ? MB_ANY_SOURCE : (int)(values[FROM] + values[TO]);
    *action = (struct mb_action){.verb = verb,
                                 .rank = (int)values[RANK],
                                 .of = MB_NO_ACTION,
                                 .key = mb_key_of((uint32_t)values[CONTEXT], peer, values[TAG]),
                                 .len = values[LENGTH],
                                 .cut = values[CUT],
                                 .pieces = (unsigned)values[PIECES],
                                 .skew = (unsigned)values[SKEW],
                                 .until = values[UNTIL] != 0,
                                 .truncates = values[TRUNCATES] != 0};
    return given & 1U << OF ? find_subject(parser, values[OF], action) : MB_OK;
}

static mb_status parse_action(struct parser *parser, const char *label)
{
    struct mb_program *program = parser->program;
    if (program->body == MB_PROGRAM_MAX_BODY)
        return mb_fail(MB_ERR_ARG, "a trace holds at most %d actions", MB_PROGRAM_MAX_BODY);
    uint64_t least = program->body != 0 ? parser->labels[program->body - 1] + 1 : 0;
    mb_status status = parse_number("the action's number", label, least, UINT32_MAX,
                                    &parser->labels[program->body]);
    if (status != MB_OK)
        return status;
    struct mb_nearest nearest = {.typed = next_word(parser)};
    for (enum mb_verb verb = 0; verb < MB_DO_SWEEP; verb++) {
        mb_nearest_offer(&nearest, verbs[verb].name);
        if (strcmp(nearest.typed, verbs[verb].name) != 0)
            continue;
        status = parse_fields(parser, verb, &program->actions[program->body]);
        program->body += status == MB_OK;
        return status;
    }
    return mb_fail(MB_ERR_ARG, "no such action as '%s'%s", nearest.typed,
                   mb_nearest_hint(&nearest).text);
}

static mb_status parse_format(struct parser *parser, const char *word)
{
    uint64_t format = 0;
    if (strcmp(word, "matchbench-trace") != 0 || !mb_text_parse_size(next_word(parser), &format) ||
        format == 0)
        return mb_fail(MB_ERR_ARG, "a trace starts with 'matchbench-trace %d'", MB_TRACE_FORMAT);
    if (format > MB_TRACE_FORMAT)
        return mb_fail(MB_ERR_ARG, "this is trace format %" PRIu64 ", and this release reads %d",
                       format, MB_TRACE_FORMAT);
    parser->started = true;
    return MB_OK;
}

static mb_status parse_ranks(struct parser *parser, const char *word)
{
    if (strcmp(word, "ranks") != 0)
        return mb_fail(MB_ERR_ARG, "expected 'ranks N'");
    uint64_t ranks = 0;
    mb_status status = parse_number("ranks", next_word(parser), 2, MB_PROGRAM_MAX_RANKS, &ranks);
    parser->program->ranks = status == MB_OK ? (int)ranks : 0;
    return status;
}

static mb_status parse_line(struct parser *parser, const char *text, size_t len)
{
    const char *comment = memchr(text, '#', len);
    len = comment != NULL ? (size_t)(comment - text) : len;
    char line[MAX_LINE];
    if (len >= sizeof line || memchr(text, '\0', len) != NULL)
        return mb_fail(MB_ERR_ARG, "this is not text, or is over %d characters", MAX_LINE - 1);
    memcpy(line, text, len);
    line[len] = '\0';
    parser->rest = line;
    const char *word = next_word(parser);
    mb_status status = MB_OK;
    if (*word == '\0')
        status = MB_OK;
    else if (!parser->started)
        status = parse_format(parser, word);
    else if (parser->program->ranks == 0)
        status = parse_ranks(parser, word);
    else if (strcmp(word, "last-look") == 0)
        parser->program->last_look = true;
    else
        status = parse_action(parser, word);
    if (status == MB_OK && *(word = next_word(parser)) != '\0')
        status = mb_fail(MB_ERR_ARG, "'%s' is one word too many", word);
    parser->rest = NULL;
    return status;
}

static mb_status parse_lines(struct parser *parser, const char *text, size_t len)
{
    size_t at = mb_byte_order_mark(text, len);
    for (size_t number = 1; at < len; number++) {
        size_t end = at;
        while (end < len && text[end] != '\n' && text[end] != '\r')
            end++;
        if (parse_line(parser, text + at, end - at) != MB_OK)
            return mb_fail(MB_ERR_ARG, "line %zu: %s", number, mb_last_error());
        at = end + (len - end >= 2 && memcmp(text + end, "\r\n", 2) == 0 ? 2 : 1);
    }
    return parser->program->body != 0 ? MB_OK : mb_fail(MB_ERR_ARG, "it holds no action");
}

static mb_status no_memory(void)
{
    mb_fail(MB_ERR_NOMEM, "no memory for a trace");
    return MB_ERR_NOMEM;
}

mb_status mb_trace_parse_body(const char *text, size_t len, struct mb_program **program)
{
    size_t room = mb_min(len / 8 + 1, MB_PROGRAM_MAX_BODY); /* no action is shorter than 8 */
    struct parser parser = {.program = mb_program_new(0, (int)room),
                            .labels = calloc(room, sizeof *parser.labels)};
    mb_status status = parser.program != NULL && parser.labels != NULL
                           ? parse_lines(&parser, text, len)
                           : no_memory();
    free(parser.labels);
    if (status != MB_OK) {
        mb_program_free(parser.program);
        return status;
    }
    mb_program_link(parser.program);
    *program = parser.program;
    return MB_OK;
}

static mb_status check_settled(const struct mb_program *written, const struct mb_program *settled)
{
    for (int i = 0; i < written->body; i++) {
        const struct mb_action *before = &written->actions[i];
        const struct mb_action *after = &settled->actions[i];
        if (i == settled->body || before->verb != after->verb || before->of != after->of ||
            before->channel != after->channel || before->key.tag != after->key.tag ||
            before->key.rank != after->key.rank || before->until != after->until)
            return mb_fail(MB_ERR_ARG, "'%s' comes too late, or could wait for ever",
                           mb_action_text(before).text);
    }
    size_t bytes = 0;
    for (int i = 0; i < settled->count; i++)
        bytes += settled->actions[i].len;
    return bytes <= MAX_BUFFERS ? MB_OK : mb_fail(MB_ERR_ARG, "its buffers come to over 1 GiB");
}

mb_status mb_trace_parse(const char *text, size_t len, struct mb_program **program)
{
    struct mb_program *written = NULL;
    mb_status status = mb_trace_parse_body(text, len, &written);
    if (status != MB_OK)
        return status;
    struct mb_program *settled = mb_program_copy(written);
    status = settled != NULL && mb_program_settle(settled) ? check_settled(written, settled)
                                                           : no_memory();
    mb_program_free(written);
    if (status == MB_OK)
        *program = settled;
    else
        mb_program_free(settled);
    return status;
}

static mb_status read_stream(FILE *file, struct mb_program **program)
{
    char *text = malloc(MAX_FILE);
    if (text == NULL)
        return no_memory();
    size_t len = fread(text, 1, MAX_FILE, file);
    mb_status status = MB_OK;
    if (ferror(file))
        status = mb_fail(MB_ERR_ARG, "%s", strerror(errno));
    else if (len == MAX_FILE)
        status = mb_fail(MB_ERR_ARG, "a trace is under %s", mb_text_size(MAX_FILE).text);
    else
        status = mb_trace_parse(text, len, program);
    free(text);
    return status;
}

mb_status mb_trace_read(const char *path, struct mb_program **program)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return mb_fail(MB_ERR_ARG, "%s: %s", path, strerror(errno));
    mb_status status = read_stream(file, program);
    fclose(file);
    return status == MB_OK ? MB_OK : mb_fail(status, "%s: %s", path, mb_last_error());
}

mb_status mb_trace_check(const char *path)
{
    struct mb_program *program = NULL;
    mb_status status = mb_trace_read(path, &program);
    mb_program_free(program);
    return status;
}
