/* Fuzz the parser that $PARSER names. */
#include "conformance/defects/known.h"
#include "conformance/explorer/trace.h"
#include "conformance/profile/profile.h"
#include "conformance/variant.h"
#include "harness/control/channel.h"
#include "harness/control/listener.h"
#include "impl/transport/tcp/wire.h"
#include "impl/util/compiler.h"
#include "impl/util/text.h"
#include "results/record/reader.h"
#include "results/record/unit.h"
#include "support/globs.h"
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static mb_status read_packet(void *stack, int peer, struct mb_header header, const void *data,
                             size_t len)
{
    (void)peer, (void)header;
    for (size_t i = 0; i < len; i++)
        *(uint64_t *)stack += ((const unsigned char *)data)[i];
    return MB_OK;
}

static size_t no_place(void *stack, int peer, struct mb_header header, void **where)
{
    (void)stack, (void)peer, (void)header, (void)where;
    return 0;
}

static void tcp(const char *data, size_t size)
{
    struct mb_link_sink sink = {sizeof sink, &(uint64_t){0}, read_packet, no_place, NULL, NULL};
    struct mb_tcp_parser parser = {.sink = &sink, .peer = 1};
    size_t used = 0;
    mb_tcp_parse_hello(&(struct mb_setup){.ranks = 2}, data, size);
    if (mb_tcp_parse(&parser, data, size / 2, &used) == MB_TCP_SAW_NOTHING)
        mb_tcp_parse(&parser, data + used, size - used, &used);
}

static void control(const char *data, size_t size)
{
    struct mb_frame frame;
    struct mb_ticket ticket;
    mb_ticket_parse(data, size, &ticket);
    if (mb_frame_parse(data, size, MB_FRAME_LIMIT, &frame) == MB_FRAME_WHOLE)
        json_decref(mb_frame_json(&frame));
}

static void records(const char *data, size_t size)
{
    struct mb_stored_run run = {0};
    if (mb_reader_parse(data, size, "input", &run) == MB_OK) {
        mb_stored_run_verdict(&run, "shm");
        mb_stored_run_free(&run);
    }
}

static json_t *figures(const char *bench, const json_t *params)
{
    (void)bench, (void)params;
    return json_pack("[{s{si ss} ss} {s{sn ss} ss}]", "params", "bytes", 8, "buffers", "reused",
                     "unit", "ns", "params", "bytes", "engine", "host", "unit", "B/s");
}

static void profiles(const char *data, size_t size)
{
    static const char *const names[] = {"order/basic", "latency", "bandwidth", "rate", NULL};
    static const struct mb_profile_words words = {names, names, names, names, figures};
    struct mb_profile *profile = NULL;
    if (mb_profile_parse(data, size, "input", &words, &profile) == MB_OK)
        mb_profile_free(profile);
}

static void defects(const char *data, size_t size)
{
    json_t *entries = json_array();
    mb_known_parse(data, size, "input", entries);
    json_decref(entries);
}

static void traces(const char *data, size_t size)
{
    struct mb_program *program = NULL;
    if (mb_trace_parse(data, size, &program) == MB_OK)
        mb_program_free(program);
}

static void units(const char *data, size_t size)
{
    char *text = strndup(data, size);
    const char *unit = NULL;
    if (text == NULL)
        return;
    mb_text_parse_size(text, &(uint64_t){0});
    mb_unit_parse(text, &(double){0}, &unit);
    mb_text_hint(text, (const char *[]){"certify", "", NULL});
    mb_target_list_check(text);
    mb_variant_pattern_check(text);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*parse)(const char *data, size_t size);
    } parsers[] = {{"tcp", tcp},           {"control", control}, {"records", records},
                   {"profiles", profiles}, {"defects", defects}, {"traces", traces},
                   {"units", units}};
    const char *wanted = getenv("PARSER");
    for (size_t i = 0; wanted != NULL && i < MB_COUNT(parsers); i++) {
        if (strcmp(wanted, parsers[i].name) == 0) {
            parsers[i].parse((const char *)data, size);
            return 0;
        }
    }
    abort();
}
