/* A stand-in for a GPU, behind either vendor's interface. The host faults if it touches device
 * memory, a freed address is the next to be handed out, and a copy takes place only when its stream
 * is waited for.
 *
 *   STAND_IN_GPUS    how many devices there are (2)
 *   STAND_IN_NO_IPC  if set, no allocation can be mapped by another process
 *   STAND_IN_LOG     a file that gains a line for each such mapping */
#ifndef STAND_IN_DEVICE_H
#define STAND_IN_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

/* The numbers that both vendors have for these. */
enum result {
    OK = 0,
    BAD_VALUE = 1,
    NO_MEMORY = 2,
    NO_DEVICE = 100,
    BAD_DEVICE = 101,
    NO_MAPPING = 205
};

enum place { ELSEWHERE, ON_DEVICE, MANAGED, PINNED };

#define DEVICE_BYTES ((size_t)16 << 30)

int device_count(void);
enum result device_check(int device);
enum result device_name(int device, char *name, int room);
enum result device_bus(int device, char *id, int room);
const char *device_explain(int result);

enum result device_alloc(int device, enum place place, size_t len, void **address);
enum result device_free(void *address, bool pinned);
size_t device_unused(int device);

/* Where an address is. Sets *device unless that is elsewhere. */
enum place device_find(const void *address, int *device);

struct rows {
    char *to;
    size_t to_pitch;
    const char *from;
    size_t from_pitch;
    size_t width, height;
};

struct stream *stream_open(void);
enum result stream_copy(struct stream *stream, struct rows rows);
enum result stream_finish(struct stream *stream);
enum result stream_close(struct stream *stream);

/* A handle has 64 bytes. */
enum result device_export(void *address, char *handle);
enum result device_import(int device, const char *handle, void **address);
enum result device_unmap(void *address);

#endif
