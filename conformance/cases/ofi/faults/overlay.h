/* Faults in the objects that the cases of ../direct open. A fault is some entries of libfabric's
 * tables of calls, which are laid over the provider's own in each object. */
#ifndef MB_CONFORMANCE_CASES_OFI_FAULTS_OVERLAY_H
#define MB_CONFORMANCE_CASES_OFI_FAULTS_OVERLAY_H

#include "conformance/cases/ofi/rig/rig.h"
#include "conformance/faults/fault.h"

struct mb_fi_overlay {
    struct fi_ops fid; /* of endpoints and completion queues */
    struct fi_ops domain_fid;
    struct fi_ops_fabric fabric;
    struct fi_ops_domain domain;
    struct fi_ops_mr mr;
    struct fi_ops_av av;
    struct fi_ops_cq cq;
    struct fi_ops_eq eq;
    struct fi_ops_cntr cntr;
    struct fi_ops_poll poll;
    struct fi_ops_wait wait;
    struct fi_ops_ep ep;
    struct fi_ops_cm cm;
    struct fi_ops_msg msg;
    struct fi_ops_rma rma;
    struct fi_ops_atomic atomic;
    /* Changes each entry that is read singly, in the tagged format. */
    void (*completion)(struct fi_cq_tagged_entry *entry);
};

mb_status mb_fi_overlay_plant(mb_ep *ep, const struct mb_fi_overlay *overlay);

/* The provider's own table, for one that has been overlaid. */
void *mb_fi_sound(const void *table);
#define SOUND(table) ((__typeof__(table))mb_fi_sound(table))

/* Define the fault GROUP/ID, which the case GROUP/CASE catches in those variants on that target.
 * The rest fills an mb_fi_overlay. */
#define MB_FI_FAULT_ON(provider, group, id, suspect, pattern, sentence, ...)                       \
    static mb_status plant_##group##_##id(mb_ep *ep, const struct mb_fault *fault)                 \
    {                                                                                              \
        static const struct mb_fi_overlay overlay = {__VA_ARGS__};                                 \
        (void)fault;                                                                               \
        return mb_fi_overlay_plant(ep, &overlay);                                                  \
    }                                                                                              \
    static struct mb_fault fault_##group##_##id[] = {                                              \
        {#group "/" #id, sentence, #group "/" #suspect, .target = "ofi:" provider,                 \
         .variants = (pattern), .plant = plant_##group##_##id}};                                   \
    MB_FAULTS(fault_##group##_##id)

/* sockets offers nearly everything. */
#define MB_FI_FAULT(...) MB_FI_FAULT_ON("sockets", __VA_ARGS__)

/* Entries that several files use: transfers.c. */
__typeof__(fi_send) mb_fi_send_shortens_long;
__typeof__(fi_sendv) mb_fi_sendv_drops_last;

#endif
