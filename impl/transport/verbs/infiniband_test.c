/* Choosing a port and addressing a peer on InfiniBand, which Soft-RoCE cannot show. This file
 * stands in for libibverbs. */
#include "impl/transport/verbs/verbs.h"
#include "tests/unit.h"
#include <endian.h>
#include <stdio.h>
#include <string.h>

#undef ibv_query_port

enum { DEVICES = 3, KEYS = 4, RANKS = 100 };

const struct mb_setting mb_verbs_settings[] = {
    [MB_VERBS_GID] = {"MB_VERBS_GID", "auto", ""},
    [MB_VERBS_PKEY] = {"MB_VERBS_PKEY", "auto", ""},
};

static struct fake {
    struct ibv_device device;
    struct ibv_context context;
    struct ibv_port_attr port;
    uint64_t subnet;
    uint16_t keys[KEYS];
} fakes[DEVICES];

static size_t queue_pairs;
static size_t largest_share; /* of one rank in a gather */

/* What the latest queue pair was given. */
static uint16_t given_key_index;
static struct ibv_ah_attr given_path;

static struct fake *fake_of(struct ibv_context *context)
{
    return MB_CONTAINER(context, struct fake, context);
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
    static struct ibv_device *list[] = {&fakes[0].device, &fakes[1].device, &fakes[2].device, NULL};
    *num_devices = DEVICES;
    return list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    return &MB_CONTAINER(device, struct fake, device)->context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
    (void)context;
    *device_attr = (struct ibv_device_attr){.phys_port_cnt = 1};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
                   struct _compat_ibv_port_attr *port_attr)
{
    (void)port_num;
    *(struct ibv_port_attr *)port_attr = fake_of(context)->port;
    return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index, union ibv_gid *gid)
{
    (void)port_num, (void)index;
    *gid = (union ibv_gid){.global = {fake_of(context)->subnet, 1}};
    return 0;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
    (void)port_num;
    *pkey = htobe16(fake_of(context)->keys[index]);
    return 0;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    static struct ibv_qp qp;
    (void)pd, (void)qp_init_attr;
    queue_pairs++;
    return &qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
    (void)qp;
    if ((attr_mask & IBV_QP_PKEY_INDEX) != 0)
        given_key_index = attr->pkey_index;
    if ((attr_mask & IBV_QP_AV) != 0)
        given_path = attr->ah_attr;
    return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    static struct ibv_pd pd;
    (void)context;
    return &pd;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
                             struct ibv_comp_channel *channel, int comp_vector)
{
    static struct ibv_cq cq;
    (void)context, (void)cqe, (void)cq_context, (void)channel, (void)comp_vector;
    return &cq;
}

struct ibv_mr *(ibv_reg_mr)(struct ibv_pd *pd, void *addr, size_t length, int access)
{
    static struct ibv_mr mr;
    (void)pd, (void)addr, (void)length, (void)access;
    return &mr;
}

#define DOES_NOTHING(call, type, name)                                                             \
    int call(struct type *(name))                                                                  \
    {                                                                                              \
        (void)(name);                                                                              \
        return 0;                                                                                  \
    }

DOES_NOTHING(ibv_close_device, ibv_context, context)
DOES_NOTHING(ibv_dealloc_pd, ibv_pd, pd)
DOES_NOTHING(ibv_dereg_mr, ibv_mr, mr)
DOES_NOTHING(ibv_destroy_cq, ibv_cq, cq)
DOES_NOTHING(ibv_destroy_qp, ibv_qp, qp)

void ibv_free_device_list(struct ibv_device **list)
{
    (void)list;
}

const char *ibv_get_device_name(struct ibv_device *device)
{
    return device->name;
}

int mb_verbs_post_receive(struct mb_verbs *link, int rank, uint32_t index)
{
    (void)link, (void)rank, (void)index;
    return 0;
}

static void set_up(void)
{
    for (int i = 0; i < DEVICES; i++) {
        fakes[i] = (struct fake){.context.device = &fakes[i].device,
                                 .port = {.state = IBV_PORT_ACTIVE,
                                          .link_layer = IBV_LINK_LAYER_INFINIBAND,
                                          .gid_tbl_len = 1,
                                          .pkey_tbl_len = KEYS},
                                 .keys = {0xffff}};
        snprintf(fakes[i].device.name, sizeof fakes[i].device.name, "mlx5_%d", i);
    }
}

static const char *port_for(const char *wanted, unsigned turn)
{
    static struct mb_verbs_port port;
    ck_assert_int_eq(mb_verbs_port_open(wanted, turn, &port), MB_OK);
    return port.name;
}

static mb_status echo(void *context, const void *mine, size_t len, void *all)
{
    (void)context;
    largest_share = mb_max(largest_share, len);
    for (size_t rank = 0; rank < RANKS; rank++)
        memcpy((char *)all + rank * len, mine, len);
    return MB_OK;
}

/* Connect the first device to a peer that is just like it. Starting must cost nothing for each. */
static mb_status connect_to_a_twin(unsigned traffic_class)
{
    static struct mb_verbs link;
    static struct mb_verbs_peer peers[RANKS];
    struct ibv_mr mail = {0};
    struct mb_runtime runtime = {sizeof runtime, 0, RANKS, NULL, echo};
    struct mb_setup setup = {.size = sizeof setup, .ranks = RANKS, .runtime = &runtime};
    memset(peers, 0, sizeof peers);
    link = (struct mb_verbs){.setup = &setup,
                             .peers = peers,
                             .mail_mr = &mail,
                             .timeout = 1,
                             .traffic_class = traffic_class};
    ck_assert_int_eq(mb_verbs_port_open("mlx5_0", 0, &link.port), MB_OK);
    ck_assert_int_eq(mb_packet_plan_make("verbs", 8 << 20, 1, 64, &link.plan), MB_OK);
    queue_pairs = largest_share = 0;
    mb_status status = mb_verbs_swap_cards(&link, MB_OK);
    if (status == MB_OK) {
        ck_assert_uint_eq(queue_pairs, 1);
        ck_assert_uint_lt(largest_share, RANKS);
        ck_assert_int_eq(mb_verbs_prepare(&link, 1), MB_OK);
        status = mb_verbs_join(&link, 1, 1);
        mb_verbs_release(&link, 1);
    }
    free(link.cards);
    return status;
}

START_TEST(ranks_take_equal_ports_of_one_subnet_in_turn)
{
    fakes[1].subnet = 1;
    ck_assert_str_eq(port_for("", 0), "mlx5_0:1");
    ck_assert_str_eq(port_for("", 1), "mlx5_2:1");
    ck_assert_str_eq(port_for("", 2), "mlx5_0:1");
    ck_assert_str_eq(port_for("mlx5_1", 1), "mlx5_1:1");
    ck_assert_str_eq(port_for("mlx5_0:1", 1), "mlx5_0:1");
    for (int i = 0; i < DEVICES; i++)
        fakes[i].port.link_layer = IBV_LINK_LAYER_ETHERNET;
    ck_assert_str_eq(port_for("", 1), "mlx5_0:1");
}
END_TEST

START_TEST(a_full_membership_is_chosen_and_limited_ones_are_refused)
{
    memcpy(fakes[0].keys, (uint16_t[KEYS]){0x7fff, 0x8000, 0x8002, 0x8003}, sizeof fakes[0].keys);
    ck_assert_int_eq(connect_to_a_twin(0), MB_OK);
    ck_assert_uint_eq(given_key_index, 2);
    setenv("MB_VERBS_PKEY", "3", 1);
    ck_assert_int_eq(connect_to_a_twin(0), MB_OK);
    ck_assert_uint_eq(given_key_index, 3);
    setenv("MB_VERBS_PKEY", "0", 1);
    ck_assert_int_eq(connect_to_a_twin(0), MB_ERR_UNAVAILABLE);
    unsetenv("MB_VERBS_PKEY");
}
END_TEST

START_TEST(a_port_that_demands_a_global_route_gets_one)
{
    ck_assert_int_eq(connect_to_a_twin(0), MB_OK);
    ck_assert(!given_path.is_global);
    fakes[0].port.flags = IBV_QPF_GRH_REQUIRED;
    ck_assert_int_eq(connect_to_a_twin(106), MB_OK);
    ck_assert(given_path.is_global);
    ck_assert_uint_eq(given_path.grh.traffic_class, 106);
}
END_TEST

MB_UNIT_MAIN("verbs on InfiniBand", set_up, NULL, ranks_take_equal_ports_of_one_subnet_in_turn,
             a_full_membership_is_chosen_and_limited_ones_are_refused,
             a_port_that_demands_a_global_route_gets_one)
