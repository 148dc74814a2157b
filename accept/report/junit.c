/* junit.xml: a test for each host, and one for the fabric. */
#include "accept/report/report.h"
#include "support/escape.h"
#include "support/json.h"

/* lines are sentences, or faults. */
static void print_element(FILE *out, const char *element, const json_t *lines)
{
    size_t index;
    json_t *line;
    json_array_foreach (lines, index, line) {
        const char *text = json_string_value(line) ?: mb_field_text(line, "text");
        if (index == 0)
            mb_markup(out, "      <%s message=\"%s\">", element, text);
        if (json_is_object(line))
            mb_markup(out, "%s %s: ", mb_field_text(line, "kind"), mb_field_text(line, "name"));
        mb_markup(out, "%s\n", text);
    }
    if (json_array_size(lines) > 0)
        mb_markup(out, "</%s>\n", element);
}

void mb_accept_print_junit(FILE *out, const void *subject)
{
    const struct mb_acceptance *acceptance =
        ((const struct mb_accept_subject *)subject)->acceptance;
    const struct mb_cluster *cluster = acceptance->cluster;
    bool fails = json_array_size(acceptance->faults) > 0;
    bool is_in_doubt = !fails && json_array_size(acceptance->doubts) > 0;
    mb_markup(out,
              "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"matchbench\">\n"
              "  <testsuite name=\"accept\" tests=\"%d\" failures=\"%zu\" errors=\"%zu\">\n",
              cluster->host_count + 1, acceptance->counts[MB_HOST_DRAIN] + fails,
              acceptance->counts[MB_HOST_UNJUDGED] + is_in_doubt);
    for (int i = 0; i < cluster->host_count; i++) {
        const struct mb_host *host = &cluster->hosts[i];
        const struct mb_host_finding *finding = &acceptance->hosts[i];
        mb_markup(out, "    <testcase classname=\"%s\" name=\"%s\">\n",
                  host->leaf > 0 ? cluster->switches[host->leaf].name : "hosts", host->name);
        print_element(out, finding->verdict == MB_HOST_DRAIN ? "failure" : "error",
                      finding->reasons);
        fputs("    </testcase>\n", out);
    }
    fputs("    <testcase classname=\"cluster\" name=\"fabric\">\n", out);
    print_element(out, fails ? "failure" : "error",
                  fails ? acceptance->faults : acceptance->doubts);
    fputs("    </testcase>\n  </testsuite>\n</testsuites>\n", out);
}
