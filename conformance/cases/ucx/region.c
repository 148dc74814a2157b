#include "conformance/cases/ucx/region.h"
#include <sys/mman.h>

const char *const mb_ucp_memory_names[] = {"registered", "allocated", "registered_nonblock",
                                           "allocated_nonblock", "allocated_fixed"};

/* An address with len free bytes. They lie in the middle of a larger gap, since the library may map
 * something else first, and the kernel fills a gap from one end. */
static void *free_address(struct mb_ucp_pair *p, size_t len)
{
    size_t margin = mb_round_up(len, (size_t)64 << 20);
    char *gap = mmap(NULL, 3 * margin, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (gap == MAP_FAILED)
        mb_case_out_of_memory(p->c, 3 * margin);
    munmap(gap, 3 * margin);
    return gap + margin;
}

static ucp_mem_map_params_t map_params(struct mb_ucp_pair *p, enum mb_ucp_memory memory, size_t len)
{
    static const unsigned flags[MB_UCP_MEMORIES] = {
        [MB_UCP_ALLOCATED] = UCP_MEM_MAP_ALLOCATE,
        [MB_UCP_REGISTERED_NONBLOCK] = UCP_MEM_MAP_NONBLOCK,
        [MB_UCP_ALLOCATED_NONBLOCK] = UCP_MEM_MAP_ALLOCATE | UCP_MEM_MAP_NONBLOCK,
        [MB_UCP_ALLOCATED_FIXED] = UCP_MEM_MAP_ALLOCATE | UCP_MEM_MAP_FIXED,
    };
    return (ucp_mem_map_params_t){
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS,
        .address = (flags[memory] & UCP_MEM_MAP_ALLOCATE) == 0 ? mb_case_buffer(p->c, len)
                   : memory == MB_UCP_ALLOCATED_FIXED          ? free_address(p, len)
                                                               : NULL,
        .length = len,
        .flags = flags[memory],
    };
}

static void map(struct mb_ucp_pair *p, enum mb_ucp_memory memory, struct mb_ucp_region *region)
{
    struct mb_case *c = p->c;
    ucp_mem_map_params_t params = map_params(p, memory, region->len);
    mb_ucp_must(p, "ucp_mem_map", mb_ucp.mem_map(p->context, &params, &region->memh));
    ucp_mem_attr_t attr = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS | UCP_MEM_ATTR_FIELD_LENGTH};
    mb_ucp_must(p, "ucp_mem_query", mb_ucp.mem_query(region->memh, &attr));
    region->base = params.address != NULL ? params.address : attr.address;
    uintptr_t wanted = (uintptr_t)region->base, start = (uintptr_t)attr.address;
    bool covers = start != 0 && start <= wanted && wanted + region->len <= start + attr.length;
    mb_case_require(c, mb_case_expect(c, "mapped_range", covers,
                                      "a mapping that covers what was asked for",
                                      "%zu bytes at %p for %zu at %p", attr.length, attr.address,
                                      region->len, params.address));
}

struct mb_ucp_region mb_ucp_region_open(struct mb_ucp_pair *p, enum mb_ucp_memory memory,
                                        size_t len)
{
    struct mb_ucp_region region = {.len = len};
    mb_case_label(p->c, "mapping memory");
    map(p, memory, &region);
    void *packed;
    size_t size;
    mb_ucp_must(p, "ucp_rkey_pack", mb_ucp.rkey_pack(p->context, region.memh, &packed, &size));
    const void *peers = mb_ucp_swap(p, packed, size);
    mb_ucp.rkey_buffer_release(packed);
    uint64_t base = (uintptr_t)region.base;
    region.remote = *(uint64_t *)mb_ucp_swap(p, &base, sizeof base);
    mb_ucp_must(p, "ucp_ep_rkey_unpack", mb_ucp.ep_rkey_unpack(p->ep, peers, &region.rkey));
    mb_case_label(p->c, "");
    mb_case_barrier(p->c);
    return region;
}

void mb_ucp_region_close(struct mb_ucp_pair *p, struct mb_ucp_region *region)
{
    if (region->rkey != NULL)
        mb_ucp.rkey_destroy(region->rkey);
    mb_case_barrier(p->c);
    mb_ucp_must(p, "ucp_mem_unmap", mb_ucp.mem_unmap(p->context, region->memh));
}

bool mb_ucp_has_accesses(struct mb_ucp_pair *p)
{
    if (p->protocol != 1)
        return true;
    struct mb_ucp_region region = mb_ucp_region_open(p, MB_UCP_REGISTERED, 8);
    struct mb_ucp_op *put = mb_ucp_start(
        p, mb_ucp_access(&region, MB_UCP_PUT, 0, mb_ucp_data_new(p, MB_UCP_BYTES, region.len)));
    bool refused = mb_ucp_wait(put) == UCS_ERR_UNSUPPORTED;
    mb_ucp_end(put);
    mb_ucp_flush(p);
    mb_ucp_region_close(p, &region);
    refused = mb_case_greatest(p->c, refused);
    if (refused)
        mb_case_skip(p->c, "with UCX_PROTO_ENABLE=n, ucp_put_nbx answers '%s'",
                     mb_ucp.status_string(UCS_ERR_UNSUPPORTED));
    return !refused;
}

void mb_ucp_with_regions(struct mb_ucp_pair *p, size_t len,
                         void (*body)(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                                      const char *memory))
{
    struct mb_ucp_region regions[MB_UCP_USUAL_MEMORIES];
    for (enum mb_ucp_memory memory = 0; memory < MB_UCP_USUAL_MEMORIES; memory++)
        regions[memory] = mb_ucp_region_open(p, memory, len);
    for (enum mb_ucp_memory memory = 0; memory < MB_UCP_USUAL_MEMORIES; memory++)
        body(p, &regions[memory], mb_ucp_memory_names[memory]);
    for (enum mb_ucp_memory memory = 0; memory < MB_UCP_USUAL_MEMORIES; memory++)
        mb_ucp_region_close(p, &regions[memory]);
}

struct mb_ucp_args mb_ucp_addition(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                                   size_t offset, uint64_t operand, bool fetches)
{
    struct mb_ucp_args args = mb_ucp_access(region, MB_UCP_ATOMIC, offset, NULL);
    uint64_t *values = mb_case_scratch(p->c, 2 * sizeof *values);
    values[0] = operand;
    args.opcode = UCP_ATOMIC_OP_ADD;
    args.width = sizeof *values;
    args.operand = &values[0];
    args.reply = fetches ? &values[1] : NULL;
    return args;
}
