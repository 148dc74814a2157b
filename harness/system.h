/* Small services of the operating system that the harness's processes share. */
#ifndef MB_HARNESS_SYSTEM_H
#define MB_HARNESS_SYSTEM_H

#include "harness/paths.h"
#include "impl/util/compiler.h"
#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

struct mb_line {
    char text[256];
};

/* The first line of a file, without its line end; "" if it cannot be read. */
struct mb_line mb_read_line(const char *format, ...) MB_PRINTF(1, 2);

/* The same for every process under one running kernel. */
struct mb_line mb_machine_id(void);

/* The same for every process in one network namespace of one machine. */
struct mb_line mb_host_id(void);

struct mb_line mb_host_name(void);

/* Make text fit for a record or a terminal: valid UTF-8 with no control characters. */
void mb_text_clean(char *text);

/* A new string of the cleaned text, or null if it is empty. */
json_t *mb_json_text(const char *text);

/* The text of an object's member, or "". */
const char *mb_json_member(const json_t *object, const char *key);

/* The end of what a process has printed. */
struct mb_tail {
    char text[600];
    size_t len;
};
void mb_tail_add(struct mb_tail *tail, const char *data, size_t len);

/* The tail on one line, less rules of dashes, with " | " between its lines. */
struct mb_tail mb_tail_line(const struct mb_tail *tail);

/* How a process ended, as in "was killed by SIGSEGV (Segmentation fault)". */
struct mb_line mb_exit_text(int wait_status);

struct mb_process {
    char state; /* as ps shows it */
    bool exiting;
    pid_t parent;
};

/* Read a process's or thread's state. False if it is gone. */
bool mb_process_read(pid_t pid, struct mb_process *process);

/* Send a signal to each child of this process, and return how many there are. */
int mb_children_signal(int signal_number);

/* fork(), for a child that is killed when this process dies. */
pid_t mb_fork_bound(void);

/* Undo the signal handlers and the mask that a child has inherited. */
void mb_signals_reset(void);

/* Block SIGCHLD and the signals that ask a process to stop, and return a signalfd for them. */
int mb_signals_watch(void);

/* The next signal from that descriptor, or 0. */
int mb_signals_next(int fd);

/* Set each member of an object as an environment variable. */
void mb_environment_apply(json_t *variables);

/* Raise the limit on open files if count more would not fit, or say that it is too low. */
mb_status mb_files_reserve(size_t count);

/* Find a program on the PATH, unless its name has a slash. */
bool mb_program_find(const char *name, struct mb_path *path);

/* $TMPDIR, or /tmp. */
const char *mb_temporary_folder(void);

#endif
