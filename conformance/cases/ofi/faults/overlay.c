/* Laying a fault's entries over the tables of libfabric's objects. */
#include "conformance/cases/ofi/faults/overlay.h"
#include <matchbench/transport.h>
#include <stdlib.h>

/* Each table is its size, and then pointers to functions. */
typedef void entry_fn(void);
#define MOST_ENTRIES 64

struct table {
    size_t size;
    entry_fn *entries[MOST_ENTRIES];
    void *sound;
    const void *over;
};

static struct mb_fi_overlay planted;
static struct table tables[32];
static size_t table_count;

void *mb_fi_sound(const void *table)
{
    return ((const struct table *)table)->sound;
}

/* Objects with the same table share one copy of it. */
static void *overlaid(void *sound, const void *over, size_t over_size)
{
    entry_fn *entries[MOST_ENTRIES] = {0};
    bool any = false;
    memcpy(entries, (const char *)over + sizeof(size_t), over_size - sizeof(size_t));
    for (size_t i = 0; i < MOST_ENTRIES; i++)
        any |= entries[i] != NULL;
    if (sound == NULL || !any)
        return sound;
    for (struct table *table = tables; table < tables + table_count; table++)
        if (table == sound || (table->sound == sound && table->over == over))
            return table;
    if (table_count == MB_COUNT(tables))
        abort();
    struct table *table = &tables[table_count++];
    memcpy(table, sound, mb_min(*(size_t *)sound, offsetof(struct table, sound)));
    for (size_t i = 0; i < MOST_ENTRIES; i++)
        table->entries[i] = entries[i] != NULL ? entries[i] : table->entries[i];
    table->sound = sound;
    table->over = over;
    return table;
}

#define LAY(type, member, part)                                                                    \
    (((struct type *)fid)->member =                                                                \
         overlaid(((struct type *)fid)->member, &planted.part, sizeof planted.part))

static void lay_over_endpoint(struct fid *fid)
{
    LAY(fid, ops, fid);
    LAY(fid_ep, ops, ep);
    LAY(fid_ep, cm, cm);
    LAY(fid_ep, msg, msg);
    LAY(fid_ep, rma, rma);
    LAY(fid_ep, atomic, atomic);
}

static void lay_over(struct fid *fid)
{
    switch (fid->fclass) {
    case FI_CLASS_FABRIC: LAY(fid_fabric, ops, fabric); break;
    case FI_CLASS_DOMAIN:
        LAY(fid, ops, domain_fid);
        LAY(fid_domain, ops, domain);
        LAY(fid_domain, mr, mr);
        break;
    case FI_CLASS_AV: LAY(fid_av, ops, av); break;
    case FI_CLASS_CQ:
        LAY(fid, ops, fid);
        LAY(fid_cq, ops, cq);
        break;
    case FI_CLASS_EQ: LAY(fid_eq, ops, eq); break;
    case FI_CLASS_CNTR: LAY(fid_cntr, ops, cntr); break;
    case FI_CLASS_POLL: LAY(fid_poll, ops, poll); break;
    case FI_CLASS_WAIT: LAY(fid_wait, ops, wait); break;
    case FI_CLASS_PEP: LAY(fid_pep, cm, cm); break;
    case FI_CLASS_EP:
    case FI_CLASS_TX_CTX: lay_over_endpoint(fid); break;
    default: break;
    }
}

static ssize_t read_and_change(struct fid_cq *cq, void *buf, size_t count)
{
    ssize_t got = SOUND(cq->ops)->read(cq, buf, count);
    if (got == 1 && count == 1)
        planted.completion(buf);
    return got;
}

mb_status mb_fi_overlay_plant(mb_ep *ep, const struct mb_fi_overlay *overlay)
{
    void *self = NULL;
    if (mb_ep_extension(ep, MB_OFI_DIRECT, &self) == NULL)
        return mb_fail(MB_ERR_ARG, "this fault needs a libfabric provider as its target");
    planted = *overlay;
    if (planted.completion != NULL)
        planted.cq.read = read_and_change;
    mb_fi_plant = lay_over;
    return MB_OK;
}
