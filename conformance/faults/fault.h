/* Planted faults: named defects that a rank lays over its endpoint, to test the tests. They are
 * part of the matchbench program, never of the library that applications link. */
#ifndef MB_CONFORMANCE_FAULTS_FAULT_H
#define MB_CONFORMANCE_FAULTS_FAULT_H

#include "conformance/faults/hooks.h"
#include "impl/util/compiler.h"

struct mb_fault {
    const char *name;     /* "kind/defect" */
    const char *what;     /* one line that says what goes wrong */
    const char *suspects; /* globs of the cases to try first, with commas; it only saves time */
    uint64_t needs;       /* the capabilities without which it cannot show */
    const char *target;   /* where selftest plants it, if not on shm */
    const char *variants; /* with target: the only ones that selftest runs, as for --variant */
    bool blunt;           /* it fails most cases, so selftest tries it early on any */
    bool on_device;       /* it shows only with device memory */
    const char *site;     /* for PMPI wrappers: the folder in conformance/cases/mpi/site */
    struct mb_fault_when when;
    struct mb_fault_hooks hooks;
    /* A fault that the hooks cannot express plants itself, and leaves when and hooks empty. */
    mb_status (*plant)(mb_ep *ep, const struct mb_fault *fault);
    struct mb_fault *next;
};

void mb_fault_register(struct mb_fault *faults, size_t count);

/* Register a file's array of faults at start-up. */
#define MB_FAULTS(table)                                                                           \
    __attribute__((constructor)) static void register_##table(void)                                \
    {                                                                                              \
        mb_fault_register(table, MB_COUNT(table));                                                 \
    }

/* The first fault in order of name; next leads to the others. */
const struct mb_fault *mb_fault_first(void);

/* MB_ERR_ARG, with the nearest name, if there is no such fault. */
mb_status mb_fault_find(const char *name, const struct mb_fault **fault);

/* Plant the fault that layer names on a fresh endpoint. NULL or "" plants nothing. "delay:NS" is
 * no fault of the list: it only spins for so many nanoseconds before each send. */
mb_status mb_fault_wrap(mb_ep *ep, const char *layer);

/* Plant that delay. One endpoint of a process can have it. */
mb_status mb_fault_delay(mb_ep *ep, const char *nanoseconds);

#endif
