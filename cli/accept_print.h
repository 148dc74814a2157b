/* What accept prints. */
#ifndef MB_CLI_ACCEPT_PRINT_H
#define MB_CLI_ACCEPT_PRINT_H

#include "accept/course.h"

/* For --list: the hosts by switch. */
void mb_accept_print_hosts(const struct mb_cluster *cluster);

void mb_accept_print_progress(const struct mb_course *course, const struct mb_round *round,
                              size_t done);

void mb_accept_print_summary(const struct mb_acceptance *acceptance, const char *dir);

#endif
