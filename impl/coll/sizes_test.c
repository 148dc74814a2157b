/* Descriptors, configurations and offload tables that are shorter or longer than this release's. */
#include "impl/endpoint/endpoint.h"
#include "tests/unit.h"
#include <matchbench/coll_offload.h>
#include <matchbench/transport.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static mb_ep *ep;
static struct mb_layer below;
static const void *offered;
static size_t posted_size;

/* A copy that is size bytes long, after which memory ends. What it has beyond ours is not zero. */
static void *resized(const void *ours, size_t size)
{
    size_t page = (size_t)getpagesize(), our_size = *(const size_t *)ours;
    char *area = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(area != MAP_FAILED && mprotect(area + page, page, PROT_NONE) == 0);
    char *copy = memset(area + page - size, 0xff, size);
    memcpy(copy, ours, size < our_size ? size : our_size);
    return memcpy(copy, &size, sizeof size);
}

static mb_status available(void *self)
{
    (void)self;
    return MB_OK;
}

static mb_status open_group(void *self, const struct mb_members *members, void **group)
{
    (void)members;
    *group = self;
    return MB_OK;
}

static void close_group(void *group)
{
    (void)group;
}

static mb_status accept_any(void *group, const struct mb_coll_desc *desc)
{
    (void)group, (void)desc;
    return MB_OK;
}

static mb_status post(void *group, const struct mb_coll_desc *desc, void **request)
{
    *request = group;
    posted_size = desc->size;
    return MB_PENDING;
}

static mb_status test(void *group, void *request)
{
    (void)group, (void)request;
    return MB_OK;
}

static const struct mb_native_ops native = {
    {sizeof native, available, open_group, close_group}, accept_any, post, test, NULL};

static const void *extension(void *self, const char *name)
{
    (void)self, (void)name;
    return offered;
}

static void set_up(void)
{
    struct mb_config config = MB_CONFIG_INIT;
    config.target = "shm";
    ck_assert_int_eq(mb_open(&config, &ep), MB_OK);
    struct mb_matcher_ops ops = ep->ops;
    ops.extension = extension;
    ck_assert_int_eq(mb_ep_wrap(ep, &ops, ep->self, &below), MB_OK);
}

static void tear_down(void)
{
    mb_close(ep);
}

static void gather_on(const struct mb_group_config *config, size_t desc_size, mb_status expected)
{
    int mine = 7, all = 0;
    mb_group *group = NULL;
    struct mb_coll_desc desc = {sizeof desc, MB_COLL_ALLGATHER, .send = &mine, .recv = &all,
                                .bytes = sizeof mine};
    ck_assert_int_eq(mb_group_open(ep, config, &group), MB_OK);
    ck_assert_int_eq(mb_coll_run(group, resized(&desc, desc_size)), expected);
    ck_assert_int_eq(all, expected == MB_OK && offered == NULL ? mine : 0);
    mb_group_close(group);
}

START_TEST(descriptors_of_other_lengths_run)
{
    gather_on(NULL, offsetof(struct mb_coll_desc, reduction), MB_OK);
    gather_on(NULL, sizeof(struct mb_coll_desc) + 64, MB_OK);
    gather_on(NULL, sizeof(struct mb_coll_desc *), MB_ERR_ARG);
}
END_TEST

START_TEST(configurations_of_other_lengths_open)
{
    mb_group *group = NULL;
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    gather_on(resized(&config, sizeof config + 64), sizeof(struct mb_coll_desc), MB_OK);
    config.engine = MB_ENGINE_NATIVE; /* which the target lacks */
    gather_on(resized(&config, offsetof(struct mb_group_config, engine)),
              sizeof(struct mb_coll_desc), MB_OK);
    ck_assert_int_eq(mb_group_open(ep, &(struct mb_group_config){0}, &group), MB_ERR_ARG);
}
END_TEST

START_TEST(tables_of_other_lengths_serve_if_they_have_what_is_required)
{
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    config.engine = MB_ENGINE_NATIVE;
    const size_t sizes[] = {offsetof(struct mb_native_ops, run), sizeof native + 64};
    for (size_t i = 0; i < 2; i++) {
        posted_size = 0;
        offered = resized(&native, sizes[i]);
        gather_on(&config, sizeof(struct mb_coll_desc) + 64, MB_OK);
        ck_assert_uint_eq(posted_size, sizeof(struct mb_coll_desc));
    }
    offered = resized(&native, offsetof(struct mb_native_ops, test));
    ck_assert_int_eq(mb_engine_check(ep, MB_ENGINE_NATIVE), MB_ERR_UNSUPPORTED);
    ck_assert_int_eq(mb_engine_check(ep, MB_ENGINE_TRIGGER), MB_ERR_UNSUPPORTED);
}
END_TEST

MB_UNIT_MAIN("sizes", set_up, tear_down, descriptors_of_other_lengths_run,
             configurations_of_other_lengths_open,
             tables_of_other_lengths_serve_if_they_have_what_is_required)
