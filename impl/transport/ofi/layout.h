/* Where the context, the source and the tag lie in a provider's match bits, from high to low. */
#ifndef MB_OFI_LAYOUT_H
#define MB_OFI_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

struct mb_ofi_layout {
    uint64_t usable;      /* the bits that the provider matches on */
    uint64_t tag_mask;    /* starts at bit 0 */
    uint64_t source_mask; /* 0 if the source travels outside the match bits */
    unsigned source_shift;
    unsigned context_shift;
    bool maskable; /* the format lets a receive ignore the source alone, and the tag alone */
};

/* The usable bits of a mem_tag_format. A provider that leaves it 0 matches on all 64. */
uint64_t mb_ofi_format_usable(uint64_t format);

/* The lowest bit of each field of a mem_tag_format. An ignore mask covers whole fields. */
uint64_t mb_ofi_format_fields(uint64_t format);

/* Share out the bits of a mem_tag_format, with room for that many sources, or for none if it is
 * 0. False if there are too few. */
bool mb_ofi_layout_init(uint64_t format, int sources, struct mb_ofi_layout *layout);

#endif
