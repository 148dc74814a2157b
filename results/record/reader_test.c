/* Writing records, and reading them back as people's tools leave them. */
#include "results/record/reader.h"
#include "results/record/writer.h"
#include "support/file.h"
#include "tests/unit.h"
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define HEAD "{\"type\":\"run\",\"format\":1}"
#define TARGET "{\"type\":\"target\",\"target\":\"t\"}"
#define PASS "{\"type\":\"case\",\"target\":\"t\",\"case\":\"a/b\",\"outcome\":\"pass\"}"
#define GOOD TARGET "\n{\"type\":\"verdict\",\"target\":\"t\",\"verdict\":\"certified\"}"
#define END "{\"type\":\"end\"}"

static struct mb_stored_run run;
static char dir[] = "/tmp/matchbench-test-XXXXXX";
static struct mb_writer *written;

static void setup(void)
{
    ck_assert_ptr_nonnull(mkdtemp(dir));
    ck_assert_int_eq(mb_writer_open(dir, "test", &written), MB_OK);
    ck_assert_int_eq(mb_writer_begin(written, 2, (char *[]){"prog", "it's $(x)"}, UINT64_MAX,
                                     json_pack("{s[]}", "hosts")),
                     MB_OK);
}

static void teardown(void)
{
    char path[PATH_MAX];
    mb_writer_close(written);
    mb_stored_run_free(&run);
    ck_assert_int_eq(mb_file_path(dir, MB_RECORD_FILE, path), MB_OK);
    ck_assert_int_eq(unlink(path), 0);
    ck_assert_int_eq(rmdir(dir), 0);
}

static mb_status parse(const char *text)
{
    return mb_reader_parse(text, strlen(text), "f", &run);
}

START_TEST(what_is_written_is_read_back)
{
    json_t *record = json_pack("{ss so}", "type", "warning", "text",
                               mb_json_text("a\xff\xc3\xa9\xed\xa0\x80\n"));
    ck_assert_int_eq(mb_writer_write(written, record), MB_OK);
    ck_assert_int_eq(mb_writer_end(written), MB_OK);
    ck_assert_int_eq(mb_reader_load(dir, &run), MB_OK);
    ck_assert(mb_stored_run_is_whole(&run));
    ck_assert_str_eq(mb_field_text(run.head, "command"), "prog 'it'\\''s $(x)'");
    ck_assert_str_eq(mb_field_text(run.head, "seed"), "18446744073709551615");
    ck_assert_str_eq(mb_field_text(json_array_get(run.remarks, 0), "text"),
                     "a\uFFFD\u00e9\uFFFD\uFFFD\uFFFD\n");
}
END_TEST

START_TEST(a_struct_gives_back_the_record_that_it_was_read_from)
{
    static const char *const lines[] = {
        "{'type':'case','target':'t','case':'a/b','rule':'r','required':true,'outcome':'pass',"
        "'checks':0,'variants':1,'planned':1,'ran':1,'must_finish':false,'seconds':0.5}",
        "{'type':'case','target':'t','case':'a/b','rule':'r','required':false,'outcome':'waived',"
        "'variant':{},'cause':'crash','signature':{'rule':'r','cause':'crash','check':'c'},"
        "'intermittent':false,'expected':'e','seen':'','rank':null,'also':[],'checks':2,"
        "'variants':1,'planned':9,'ran':1,'presumed':8,'must_finish':true,'seconds':1.5}",
        "{'type':'traffic','target':'t','device':null,'bytes':8,'crossed':null,'detail':'d'}",
        "{'type':'coverage','target':'t','cases':[],'hosts':['h'],'narrowed':null,'thorough':true,"
        "'unfinished':'why','absent':false,'cut_short':false}",
    };
    for (size_t i = 0; i < MB_COUNT(lines); i++) {
        char *line = strdup(lines[i]);
        for (char *at = line; (at = strchr(at, '\'')) != NULL;)
            *at = '"';
        json_t *read = json_loads(line, 0, NULL);
        struct mb_record record = mb_record_from_json(read);
        json_t *again = mb_record_to_json(&record);
        char *text = json_dumps(again, JSON_COMPACT);
        ck_assert_str_eq(text, line);
        json_decref(read);
        json_decref(again);
        free(text);
        free(line);
    }
}
END_TEST

START_TEST(an_earlier_run_is_not_overwritten)
{
    struct mb_writer *second;
    ck_assert_int_eq(mb_writer_open(dir, "test", &second), MB_ERR_ARG);
    ck_assert_int_eq(mb_reader_load(dir, &run), MB_OK);
}
END_TEST

START_TEST(a_failed_write_keeps_the_earlier_records_and_the_run_incomplete)
{
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    json_t *large = json_pack("{ss so}", "type", "warning", "text", mb_json_textf("%9000s", ""));
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, before.rlim_max});
    mb_status status = mb_writer_write(written, large);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_int_eq(status, MB_ERR_SYSTEM);
    ck_assert_int_eq(mb_writer_end(written), MB_ERR_SYSTEM);
    ck_assert_int_eq(mb_reader_load(dir, &run), MB_OK);
    ck_assert_uint_eq(run.torn_line, 2);
    ck_assert(!mb_stored_run_is_whole(&run));
}
END_TEST

START_TEST(crlf_a_mark_blank_lines_and_unknown_types_change_nothing)
{
    ck_assert_int_eq(parse("\xef\xbb\xbf" HEAD "\r\n\r\n \t\r\n" PASS
                           "\r\n{\"type\":\"new\"}\n" GOOD "\r\n" END),
                     MB_OK);
    ck_assert_uint_eq(json_array_size(run.cases), 1);
    ck_assert_str_eq(mb_stored_run_verdict(&run, "t"), "certified");
}
END_TEST

START_TEST(a_file_cut_at_any_byte_opens_and_certifies_nothing)
{
    const char *text = HEAD "\n" PASS "\n" GOOD "\n" END;
    for (size_t length = strlen(HEAD); length < strlen(text); length++) {
        ck_assert_int_eq(mb_reader_parse(text, length, "f", &run), MB_OK);
        ck_assert_uint_eq(json_array_size(run.damage), 0);
        ck_assert_uint_eq(json_array_size(run.cases), length >= strlen(HEAD "\n" PASS));
        ck_assert_str_eq(mb_stored_run_verdict(&run, "t"), "incomplete");
        mb_stored_run_free(&run);
    }
}
END_TEST

START_TEST(a_damaged_line_is_named_and_voids_the_certificate)
{
    ck_assert_int_eq(parse(HEAD
                           "\r\n\r\n{\"type\":\"ca\r\n{\"type\":\"case\",\"target\":\"t\"}\n" PASS
                           "\n" GOOD "\n" END),
                     MB_OK);
    ck_assert_ptr_nonnull(strstr(json_string_value(json_array_get(run.damage, 0)), "line 3"));
    ck_assert_ptr_nonnull(strstr(json_string_value(json_array_get(run.damage, 1)), "line 4"));
    ck_assert_uint_eq(json_array_size(run.cases), 1);
    ck_assert_str_eq(mb_stored_run_verdict(&run, "t"), "incomplete");
}
END_TEST

#define FIGURE(target, bytes, median)                                                              \
    "{\"type\":\"measure\",\"target\":\"" target "\",\"bench\":\"b\",\"params\":{\"bytes\":" bytes \
    "},\"median\":" median "}\n"

START_TEST(rounds_are_kept_and_the_latest_record_of_a_figure_counts)
{
    ck_assert_int_eq(parse(HEAD "\n{\"type\":\"round\",\"target\":\"t\"}\n" FIGURE("t", "8", "1")
                               FIGURE("t", "64", "2") FIGURE("u", "8", "3") FIGURE("t", "8", "4")),
                     MB_OK);
    ck_assert_uint_eq(json_array_size(run.rounds), 1);
    ck_assert_uint_eq(json_array_size(run.measures), 3);
    ck_assert_double_eq(mb_field_number(json_array_get(run.measures, 0), "median"), 4);
}
END_TEST

static bool is_of_t(const json_t *measure, const void *context)
{
    return mb_field_is(measure, "target", context);
}

/* The lines are longer than a piece of the file, and so is the whole. */
START_TEST(a_finished_run_keeps_no_round_and_only_the_measures_asked_for)
{
    static const char *const lines[] = {"{\"type\":\"round\",\"target\":\"t\"}",
                                        FIGURE("t", "8", "1"), FIGURE("u", "8", "2"),
                                        FIGURE("t", "64", "3")};
    for (size_t i = 0; i < MB_COUNT(lines); i++) {
        json_t *record = json_loads(lines[i], 0, NULL);
        json_object_set_new(record, "method", mb_json_textf("%*s", 70000, "m"));
        ck_assert_int_eq(mb_writer_write(written, record), MB_OK);
    }
    ck_assert_int_eq(mb_writer_end(written), MB_OK);
    struct mb_reader_choice choice = {.wants = is_of_t, .context = "t"};
    ck_assert_int_eq(mb_reader_select(dir, &choice, &run), MB_OK);
    ck_assert(mb_stored_run_is_whole(&run));
    ck_assert_uint_eq(json_array_size(run.rounds), 0);
    ck_assert_uint_eq(json_array_size(run.measures), 2);
    const json_t *last = json_array_get(run.measures, 1);
    ck_assert_double_eq(mb_field_number(last, "median"), 3);
    ck_assert_uint_eq(strlen(mb_field_text(last, "method")), 70000);
    ck_assert_ptr_eq(json_object_get(last, "method"),
                     json_object_get(json_array_get(run.measures, 0), "method"));
}
END_TEST

START_TEST(numbers_that_went_through_doubles_are_integers_again)
{
    ck_assert_int_eq(
        parse(
            HEAD
            "\n{\"type\":\"target\",\"target\":\"t\",\"limits\":"
            "[9223372036854776000,9.223372036854776e18,1e17,8.0,18446744073709552000,0.5]}\n" END),
        MB_OK);
    ck_assert(mb_stored_run_is_whole(&run));
    json_t *right = json_pack("[IIIIff]", (json_int_t)INT64_MAX, (json_int_t)INT64_MAX,
                              100000000000000000LL, 8LL, 0x1p64, 0.5);
    ck_assert(json_equal(json_object_get(json_object_get(run.targets, "t"), "limits"), right));
    json_decref(right);
}
END_TEST

START_TEST(what_is_not_one_run_of_this_format_is_refused)
{
    ck_assert_int_eq(parse("{\"type\":\"run\",\"format\":2}\n"), MB_ERR_ARG);
    ck_assert_ptr_nonnull(strstr(mb_last_error(), "format 2"));
    ck_assert_int_eq(parse(HEAD "\n" END "\n" HEAD "\n"), MB_ERR_ARG);
    ck_assert_ptr_nonnull(strstr(mb_last_error(), "line 3"));
    ck_assert_int_eq(parse(PASS "\n"), MB_ERR_ARG);
    ck_assert_int_eq(parse(""), MB_ERR_ARG);
}
END_TEST

MB_UNIT_MAIN("records", setup, teardown, what_is_written_is_read_back,
             a_struct_gives_back_the_record_that_it_was_read_from,
             an_earlier_run_is_not_overwritten,
             a_failed_write_keeps_the_earlier_records_and_the_run_incomplete,
             crlf_a_mark_blank_lines_and_unknown_types_change_nothing,
             a_file_cut_at_any_byte_opens_and_certifies_nothing,
             a_damaged_line_is_named_and_voids_the_certificate,
             rounds_are_kept_and_the_latest_record_of_a_figure_counts,
             a_finished_run_keeps_no_round_and_only_the_measures_asked_for,
             numbers_that_went_through_doubles_are_integers_again,
             what_is_not_one_run_of_this_format_is_refused)
