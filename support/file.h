/* The files of a result directory. */
#ifndef MB_SUPPORT_FILE_H
#define MB_SUPPORT_FILE_H

#include <limits.h>
#include <matchbench.h>
#include <stdio.h>

/* Put "DIR/NAME" in path. */
mb_status mb_file_path(const char *dir, const char *name, char path[PATH_MAX]);

/* Make a directory and its parents, unless they are there. */
mb_status mb_file_make_dir(const char *dir);

/* Make a new directory here, named after a command and the time. */
mb_status mb_file_make_new_dir(const char *command, char dir[PATH_MAX]);

/* Read a file of at most limit bytes. The caller frees *bytes, which ends with an added 0. */
mb_status mb_file_read(const char *path, size_t limit, char **bytes, size_t *length);

/* Write DIR/NAME with print. An earlier file is replaced only by a whole new one. */
typedef void mb_print_fn(FILE *out, const void *subject);
mb_status mb_file_write(const char *dir, const char *name, mb_print_fn *print, const void *subject);

#endif
