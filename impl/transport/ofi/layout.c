/* Sharing out a provider's match bits along the fields of its mem_tag_format. */
#include "impl/transport/ofi/layout.h"
#include <stdlib.h>

#define GENERIC_FORMAT UINT64_C(0xaaaaaaaaaaaaaaaa)
#define MAX_CONTEXT_BITS 32

/* bits is below 64. */
static uint64_t low_bits(int bits)
{
    return bits > 0 ? (UINT64_C(1) << bits) - 1 : 0;
}

static int bits_for(uint64_t value)
{
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

uint64_t mb_ofi_format_usable(uint64_t format)
{
    return format == 0 ? UINT64_MAX : UINT64_MAX >> __builtin_clzll(format);
}

uint64_t mb_ofi_format_fields(uint64_t format)
{
    if (format == 0)
        format = GENERIC_FORMAT;
    return ((format ^ (format << 1)) | 1) & mb_ofi_format_usable(format);
}

/* The tag is bits 0 to source - 1, and the context starts at bit context. */
struct cuts {
    int source;
    int context;
};

/* The cuts nearest to wanted among the set bits of allowed, or zeros if none will do. */
static struct cuts nearest_cuts(uint64_t allowed, int width, int source_bits, struct cuts wanted)
{
    struct cuts best = {0, 0};
    int best_distance = 2 * width;
    for (int source = 1; source < width; source++) {
        int last = source_bits > 0 ? width - 1 : source;
        for (int context = source + source_bits; context <= last; context++) {
            int distance = abs(source - wanted.source) + abs(context - wanted.context);
            bool on_fields = (allowed >> source & 1) != 0 && (allowed >> context & 1) != 0;
            if (on_fields && width - context <= MAX_CONTEXT_BITS && distance < best_distance) {
                best = (struct cuts){source, context};
                best_distance = distance;
            }
        }
    }
    return best;
}

bool mb_ofi_layout_init(uint64_t format, int sources, struct mb_ofi_layout *layout)
{
    uint64_t usable = mb_ofi_format_usable(format);
    int width = bits_for(usable);
    int source_bits = sources > 1 ? bits_for((uint64_t)sources - 1) : sources;
    /* A quarter each for context and source, so that all small jobs have the same limits. */
    int quarter = (width + 3) / 4;
    struct cuts wanted = {.context = width - quarter};
    wanted.source = wanted.context;
    if (sources > 0)
        wanted.source -= source_bits > quarter ? source_bits : quarter;

    struct cuts cuts = nearest_cuts(mb_ofi_format_fields(format), width, source_bits, wanted);
    bool maskable = cuts.source != 0;
    if (!maskable)
        cuts = nearest_cuts(usable, width, source_bits, wanted);
    if (cuts.source == 0)
        return false;
    *layout = (struct mb_ofi_layout){
        .usable = usable,
        .tag_mask = low_bits(cuts.source),
        .source_mask = low_bits(cuts.context) & ~low_bits(cuts.source),
        .source_shift = (unsigned)cuts.source,
        .context_shift = (unsigned)cuts.context,
        .maskable = maskable,
    };
    return true;
}
