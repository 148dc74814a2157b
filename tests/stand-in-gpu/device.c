/* Addresses come from one reserved range for each class of sizes. The bytes of device memory lie
 * elsewhere, where only a copy looks for them. */
#include "tests/stand-in-gpu/device.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CLASSES 7 /* the smallest has slots of 4 KiB, and each next one 16 times that */
#define CLASS_BYTES ((size_t)64 << 30)
#define MOST_SLOTS ((size_t)1 << 21)

/* How matchbench tells that this is no real driver. */
__attribute__((visibility("default"))) const bool mb_stand_in = true;

struct slot {
    enum place place; /* ELSEWHERE while it is free */
    int device;
    char *address, *bytes;
    size_t len;
    int fd; /* of its bytes, once they are exported; or -1 */
    bool imported;
    struct slot *next_free;
};

struct copy {
    struct rows rows;
    struct copy *next;
};

struct stream {
    struct copy *first, **end;
    enum result result; /* of its copies since it was last waited for */
    struct stream *next;
};

struct handle {
    pid_t pid;
    int fd;
    size_t len;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *space;
static struct {
    struct slot *slots, *free;
    size_t used;
} classes[CLASSES];
static struct stream *streams;
static size_t allocated;

/* The slots are on the heap, where a leak checker follows their pointers. */
__attribute__((constructor)) static void reserve_addresses(void)
{
    space = mmap(NULL, CLASSES * CLASS_BYTES, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (int size_class = 0; size_class < CLASSES; size_class++) {
        classes[size_class].slots = calloc(MOST_SLOTS, sizeof(struct slot));
        if (space == MAP_FAILED || classes[size_class].slots == NULL)
            abort();
    }
}

static enum result unlock(enum result result)
{
    pthread_mutex_unlock(&lock);
    return result;
}

int device_count(void)
{
    const char *count = getenv("STAND_IN_GPUS");
    return count != NULL ? (int)strtol(count, NULL, 10) : 2;
}

enum result device_check(int device)
{
    return device >= 0 && device < device_count() ? OK : BAD_DEVICE;
}

enum result device_name(int device, char *name, int room)
{
    snprintf(name, (size_t)room, "Stand-in GPU");
    return device_check(device);
}

enum result device_bus(int device, char *id, int room)
{
    snprintf(id, (size_t)room, "FFFF:%02X:00.0", (unsigned)device);
    return device_check(device);
}

const char *device_explain(int result)
{
    return result == NO_MEMORY    ? "out of memory"
           : result == NO_DEVICE  ? "no device is detected"
           : result == NO_MAPPING ? "mapping failed"
                                  : "invalid argument or state";
}

static size_t slot_bytes(size_t size_class)
{
    return (size_t)4096 << 4 * size_class;
}

static bool is_in_space(const void *address)
{
    return (uintptr_t)address - (uintptr_t)space < CLASSES * CLASS_BYTES;
}

static size_t class_of(const void *address)
{
    return (size_t)((const char *)address - space) / CLASS_BYTES;
}

/* The live allocation that holds an address, or NULL. */
static struct slot *slot_of(const void *address)
{
    if (!is_in_space(address))
        return NULL;
    size_t size_class = class_of(address);
    size_t index = (size_t)((const char *)address - space) % CLASS_BYTES / slot_bytes(size_class);
    struct slot *slot = index < classes[size_class].used ? &classes[size_class].slots[index] : NULL;
    bool live = slot != NULL && slot->place != ELSEWHERE;
    return live && (size_t)((const char *)address - slot->address) < slot->len ? slot : NULL;
}

static struct slot *take_slot(int device, enum place place, size_t len)
{
    size_t size_class = 0;
    while (slot_bytes(size_class) < len)
        size_class++;
    struct slot *slot = classes[size_class].free;
    size_t used = classes[size_class].used;
    if (slot != NULL)
        classes[size_class].free = slot->next_free;
    else if (used < MOST_SLOTS && used < CLASS_BYTES / slot_bytes(size_class))
        slot = &classes[size_class].slots[classes[size_class].used++];
    else
        return NULL;
    char *address = space + size_class * CLASS_BYTES +
                    (size_t)(slot - classes[size_class].slots) * slot_bytes(size_class);
    *slot = (struct slot){place, device, address, address, len, -1};
    return slot;
}

static void give_slot(struct slot *slot)
{
    size_t size_class = class_of(slot->address);
    if (slot->fd >= 0 || slot->imported)
        munmap(slot->bytes, slot->len);
    else if (slot->place == ON_DEVICE)
        free(slot->bytes);
    else if (size_class > 0)
        madvise(slot->address, slot->len, MADV_DONTNEED);
    if (slot->place != ON_DEVICE)
        mprotect(slot->address, slot_bytes(size_class), PROT_NONE);
    if (slot->fd >= 0)
        close(slot->fd);
    slot->place = ELSEWHERE;
    slot->next_free = classes[size_class].free;
    classes[size_class].free = slot;
}

enum result device_alloc(int device, enum place place, size_t len, void **address)
{
    pthread_mutex_lock(&lock);
    if (len == 0)
        return unlock(BAD_VALUE);
    struct slot *slot = len <= DEVICE_BYTES - allocated ? take_slot(device, place, len) : NULL;
    if (slot == NULL)
        return unlock(NO_MEMORY);
    size_t room = slot_bytes(class_of(slot->address));
    if (place == ON_DEVICE ? (slot->bytes = malloc(len)) == NULL
                           : mprotect(slot->address, room, PROT_READ | PROT_WRITE) != 0) {
        give_slot(slot);
        return unlock(NO_MEMORY);
    }
    allocated += place != PINNED ? len : 0;
    *address = slot->address;
    return unlock(OK);
}

size_t device_unused(int device)
{
    (void)device;
    pthread_mutex_lock(&lock);
    size_t unused = DEVICE_BYTES - allocated;
    pthread_mutex_unlock(&lock);
    return unused;
}

enum place device_find(const void *address, int *device)
{
    if (!is_in_space(address))
        return ELSEWHERE;
    pthread_mutex_lock(&lock);
    const struct slot *slot = slot_of(address);
    enum place place = slot != NULL ? slot->place : ELSEWHERE;
    if (slot != NULL)
        *device = slot->device;
    pthread_mutex_unlock(&lock);
    return place;
}

/* Where the bytes of a span are. NULL if it leaves its allocation. */
static char *bytes_of(const char *address, size_t span)
{
    const struct slot *slot = slot_of(address);
    if (slot == NULL)
        return is_in_space(address) ? NULL : (char *)address;
    size_t offset = (size_t)(address - slot->address);
    return span <= slot->len - offset ? slot->bytes + offset : NULL;
}

static bool resolve(struct rows *rows)
{
    rows->to = bytes_of(rows->to, (rows->height - 1) * rows->to_pitch + rows->width);
    rows->from = bytes_of(rows->from, (rows->height - 1) * rows->from_pitch + rows->width);
    return rows->to != NULL && rows->from != NULL;
}

static void drain(struct stream *stream)
{
    for (struct copy *copy; (copy = stream->first) != NULL; free(copy)) {
        struct rows rows = copy->rows;
        stream->first = copy->next;
        bool sound = resolve(&rows);
        for (size_t row = 0; sound && row < rows.height; row++)
            memmove(rows.to + row * rows.to_pitch, rows.from + row * rows.from_pitch, rows.width);
        stream->result = sound ? stream->result : BAD_VALUE;
    }
    stream->end = &stream->first;
}

/* Freeing waits for all the device's work, as it does with both vendors. */
static enum result release(void *address, bool pinned, bool imported)
{
    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams; stream != NULL; stream = stream->next)
        drain(stream);
    struct slot *slot = slot_of(address);
    if (slot == NULL || slot->address != address || (slot->place == PINNED) != pinned ||
        slot->imported != imported)
        return unlock(BAD_VALUE);
    allocated -= pinned || imported ? 0 : slot->len;
    give_slot(slot);
    return unlock(OK);
}

enum result device_free(void *address, bool pinned)
{
    return release(address, pinned, false);
}

enum result device_unmap(void *address)
{
    return release(address, false, true);
}

struct stream *stream_open(void)
{
    struct stream *stream = malloc(sizeof *stream);
    if (stream == NULL)
        abort();
    pthread_mutex_lock(&lock);
    *stream = (struct stream){.end = &stream->first, .next = streams};
    streams = stream;
    pthread_mutex_unlock(&lock);
    return stream;
}

enum result stream_copy(struct stream *stream, struct rows rows)
{
    if (rows.width == 0 || rows.height == 0)
        return OK;
    struct rows trial = rows;
    pthread_mutex_lock(&lock);
    if (stream == NULL || rows.width > rows.to_pitch || rows.width > rows.from_pitch ||
        !resolve(&trial))
        return unlock(BAD_VALUE);
    struct copy *copy = *stream->end = malloc(sizeof *copy);
    if (copy == NULL)
        return unlock(NO_MEMORY);
    *copy = (struct copy){rows};
    stream->end = &copy->next;
    return unlock(OK);
}

enum result stream_finish(struct stream *stream)
{
    pthread_mutex_lock(&lock);
    drain(stream);
    enum result result = stream->result;
    stream->result = OK;
    return unlock(result);
}

enum result stream_close(struct stream *stream)
{
    pthread_mutex_lock(&lock);
    drain(stream);
    struct stream **link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    free(stream);
    return unlock(OK);
}

static char *map_file(int fd, size_t len)
{
    void *bytes = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return bytes != MAP_FAILED ? bytes : NULL;
}

static bool move_to_file(struct slot *slot)
{
    int fd = memfd_create("stand-in", MFD_CLOEXEC);
    char *bytes = fd >= 0 && ftruncate(fd, (off_t)slot->len) == 0 ? map_file(fd, slot->len) : NULL;
    if (bytes == NULL) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    memcpy(bytes, slot->bytes, slot->len);
    free(slot->bytes);
    slot->bytes = bytes;
    slot->fd = fd;
    return true;
}

enum result device_export(void *address, char *handle)
{
    pthread_mutex_lock(&lock);
    struct slot *slot = slot_of(address);
    if (slot == NULL || slot->address != address || slot->place != ON_DEVICE || slot->imported)
        return unlock(BAD_VALUE);
    if (slot->fd < 0 && !move_to_file(slot))
        return unlock(NO_MEMORY);
    memcpy(handle, &(struct handle){getpid(), slot->fd, slot->len}, sizeof(struct handle));
    return unlock(OK);
}

static void log_mapping(void)
{
    const char *path = getenv("STAND_IN_LOG");
    FILE *log = path != NULL ? fopen(path, "ae") : NULL;
    if (log == NULL)
        return;
    fputs("mapped\n", log);
    fclose(log);
}

/* Neither vendor lets a process map its own allocation. */
enum result device_import(int device, const char *handle, void **address)
{
    struct handle theirs;
    char path[64];
    memcpy(&theirs, handle, sizeof theirs);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)theirs.pid, theirs.fd);
    bool allowed = theirs.pid != getpid() && getenv("STAND_IN_NO_IPC") == NULL;
    int fd = allowed ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return NO_MAPPING;
    char *bytes = map_file(fd, theirs.len);
    close(fd);
    if (bytes == NULL)
        return NO_MAPPING;
    log_mapping();
    pthread_mutex_lock(&lock);
    struct slot *slot = take_slot(device, ON_DEVICE, theirs.len);
    if (slot == NULL) {
        munmap(bytes, theirs.len);
        return unlock(NO_MEMORY);
    }
    slot->bytes = bytes;
    slot->imported = true;
    *address = slot->address;
    return unlock(OK);
}
