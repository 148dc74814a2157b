/* Writing results.jsonl: one record a line, on disk as soon as it is known. */
#ifndef MB_RESULTS_RECORD_WRITER_H
#define MB_RESULTS_RECORD_WRITER_H

#include "results/record/schema.h"
#include "support/json.h"
#include <matchbench.h>

#define MB_RECORD_FILE "results.jsonl"

struct mb_writer;

/* Create DIR/results.jsonl, and DIR if need be. MB_ERR_ARG if DIR holds a run already. With a
 * NULL dir, make a new directory that is named after the command and the time. */
mb_status mb_writer_open(const char *dir, const char *command, struct mb_writer **log);

/* Go on with DIR/results.jsonl after its first length bytes, and drop the rest. */
mb_status mb_writer_reopen(const char *dir, size_t length, struct mb_writer **log);

const char *mb_writer_dir(const struct mb_writer *log);

/* Write the "run" record. Takes the reference to more, an object with its "hosts" and such. */
mb_status mb_writer_begin(struct mb_writer *log, int argc, char *const *argv, uint64_t seed,
                          json_t *more);

/* A new object with the "version", "command" and "started" of a run that starts now. */
json_t *mb_writer_stamp(int argc, char *const *argv);

/* Have "target" records bear the names that the user gave: an object with a text for each target.
 */
void mb_writer_set_labels(struct mb_writer *log, json_t *labels);

/* Write a record that has its "type". Takes the reference, and withholds the secrets in it. After a
 * failure, such as a full disk, every later write fails too. */
mb_status mb_writer_write(struct mb_writer *log, json_t *record);

/* Every record written so far, as a borrowed array. */
json_t *mb_writer_records(const struct mb_writer *log);

/* Write the "end" record. A run that was cut short leaves it out. */
mb_status mb_writer_end(struct mb_writer *log);

void mb_writer_close(struct mb_writer *log);

#endif
