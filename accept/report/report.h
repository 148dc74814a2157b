/* The files and records that tell a cluster's verdict. */
#ifndef MB_ACCEPT_REPORT_REPORT_H
#define MB_ACCEPT_REPORT_REPORT_H

#include "accept/judge.h"
#include "results/record/figure.h"

#define MB_DRAIN_FILE "drain.txt"
#define MB_SCONTROL_FILE "scontrol.txt"
#define MB_ACCEPT_PAGE "report.html"

/* Write them all. head is the "run" record. */
mb_status mb_accept_report(const struct mb_acceptance *acceptance, const json_t *head,
                           const char *dir);

/* New records. */
json_t *mb_accept_host_record(const struct mb_acceptance *acceptance, int host);
json_t *mb_accept_fabric_record(const struct mb_acceptance *acceptance);

/* A line with the command that drains a host. */
void mb_accept_print_scontrol(FILE *out, const struct mb_acceptance *acceptance, int host);

/* One of the acceptance's "figures", and the first line of one of its loads, in words. */
struct mb_label mb_accept_figure_text(const struct mb_acceptance *acceptance, const json_t *figure);
struct mb_label mb_accept_load_text(const json_t *load);

/* For the files in this folder, as the subject of an mb_print_fn. */
struct mb_accept_subject {
    const struct mb_acceptance *acceptance;
    const json_t *head;
};
void mb_accept_print_page(FILE *out, const void *subject);
void mb_accept_print_junit(FILE *out, const void *subject);

#endif
