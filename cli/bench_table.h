/* The figures of a run, as tables on the terminal. */
#ifndef MB_CLI_BENCH_TABLE_H
#define MB_CLI_BENCH_TABLE_H

#include <jansson.h>
#include <stdbool.h>

/* Print a table for each benchmark, with a column for each target, and then the floors, findings
 * and warnings. records is all that the run wrote. If brief, there is one table, with one line for
 * each figure. */
void mb_bench_table_print(json_t *records, bool brief);

#endif
