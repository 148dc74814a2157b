/* The two ends of a new control connection. */
#include "harness/door.h"
#include "harness/protocol.h"
#include "harness/settings.h"
#include "harness/system.h"
#include "impl/util/clock.h"
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/un.h>
#include <unistd.h>

#define HELLO_LIMIT 4096
#define CALL_PATIENCE (30 * MB_SECOND)
#define CALL_ROUND_MS 2000

static socklen_t local_address(const struct mb_ticket *ticket, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int len =
        snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "matchbench-%s", ticket->id);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)len);
}

/* Small messages go at once, and a host that is cut off is given up after about 30 s. */
static void tune_tcp(int fd)
{
    static const int options[][3] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},   {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 10}, {IPPROTO_TCP, TCP_KEEPINTVL, 5},
        {IPPROTO_TCP, TCP_KEEPCNT, 4},   {IPPROTO_TCP, TCP_USER_TIMEOUT, 30000},
    };
    for (size_t i = 0; i < MB_COUNT(options); i++)
        setsockopt(fd, options[i][0], options[i][1], &options[i][2], sizeof options[i][2]);
}

/* The secret goes only to a listener that knows the job's id. */
static bool is_greeting(const struct mb_ticket *ticket, const struct mb_frame *frame)
{
    return frame->kind == MB_MSG_GREETING && frame->len == MB_TICKET_ID &&
           memcmp(frame->data, ticket->id, MB_TICKET_ID) == 0;
}

static bool call_local(const struct mb_ticket *ticket, struct mb_channel *channel)
{
    struct sockaddr_un address;
    socklen_t len = local_address(ticket, &address);
    struct mb_frame frame;
    *channel = mb_channel_of(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return channel->fd >= 0 && connect(channel->fd, (struct sockaddr *)&address, len) == 0 &&
           mb_channel_await(channel, &frame) && is_greeting(ticket, &frame);
}

static struct mb_channel dial(struct in_addr host, uint16_t port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = host};
    struct mb_channel channel =
        mb_channel_of(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    channel.limit = HELLO_LIMIT;
    if (channel.fd < 0)
        return channel;
    tune_tcp(channel.fd);
    if (connect(channel.fd, (struct sockaddr *)&address, sizeof address) != 0 &&
        errno != EINPROGRESS)
        mb_channel_close(&channel);
    return channel;
}

/* Try every address at once, and again those that refuse, until one greets. */
static bool call_remote(const struct mb_ticket *ticket, struct mb_channel *channel)
{
    struct mb_channel tries[MB_TICKET_ADDRESSES];
    struct pollfd wanted[MB_TICKET_ADDRESSES];
    size_t count = ticket->address_count;
    for (size_t i = 0; i < count; i++)
        tries[i] = mb_channel_of(-1);
    *channel = mb_channel_of(-1);
    uint64_t start = mb_clock_ns();
    for (uint64_t pause = 0; count != 0 && channel->fd < 0 && mb_clock_ns() - start < CALL_PATIENCE;
         pause = (mb_clock_ns() - start) / 4 + MB_MS) {
        mb_clock_sleep(pause);
        for (size_t i = 0; i < count; i++) {
            if (tries[i].fd < 0) {
                mb_channel_close(&tries[i]);
                tries[i] = dial(ticket->addresses[i], ticket->port);
            }
            wanted[i] = mb_channel_poll(&tries[i]);
        }
        poll(wanted, count, CALL_ROUND_MS);
        for (size_t i = 0; i < count && channel->fd < 0; i++) {
            struct mb_frame frame;
            mb_channel_move(&tries[i]);
            if (mb_channel_take(&tries[i], &frame) && is_greeting(ticket, &frame)) {
                channel->fd = tries[i].fd;
                tries[i].fd = -1;
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        mb_channel_close(&tries[i]);
    return channel->fd >= 0;
}

mb_status mb_door_call(const struct mb_ticket *ticket, const json_t *who,
                       struct mb_channel *channel)
{
    bool is_local = strcmp(ticket->host, mb_host_id().text) == 0;
    if (!is_local && ticket->port == 0)
        return mb_fail(MB_ERR_ARG, "%s is another host: for that, give --launcher",
                       mb_host_name().text);
    if (!is_local)
        dprintf(STDERR_FILENO, MB_KNOCK "\n");
    char hello[HELLO_LIMIT];
    size_t room = sizeof hello - MB_TICKET_SECRET;
    size_t len = json_dumpb(who, hello + MB_TICKET_SECRET, room, JSON_COMPACT);
    if (len == 0 || len > room)
        return mb_fail(MB_ERR_NOMEM, "no memory to call the supervisor");
    if (!(is_local ? call_local : call_remote)(ticket, channel)) {
        mb_channel_close(channel);
        return mb_fail(MB_ERR_PEER, "%s cannot reach the supervisor%s", mb_host_name().text,
                       is_local ? "" : ": check the firewall, or set MB_CONTROL_DEVICE");
    }
    memcpy(hello, ticket->secret, MB_TICKET_SECRET);
    mb_channel_send(channel, MB_MSG_HELLO, hello, MB_TICKET_SECRET + len);
    mb_channel_flush(channel);
    return MB_OK;
}

static bool draw_digits(char *digits, size_t count)
{
    if (getrandom(digits, count, 0) != (ssize_t)count)
        return false;
    for (size_t i = 0; i < count; i++)
        digits[i] = "0123456789abcdef"[digits[i] & 15];
    return true;
}

static mb_status list_addresses(struct mb_ticket *ticket, const char *device)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot list the network interfaces: %s", strerror(errno));
    for (const struct ifaddrs *one = all; one != NULL; one = one->ifa_next) {
        bool wanted = device[0] != '\0' ? strcmp(one->ifa_name, device) == 0
                                        : (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
        if (wanted && one->ifa_addr != NULL && one->ifa_addr->sa_family == AF_INET &&
            ticket->address_count < MB_TICKET_ADDRESSES)
            ticket->addresses[ticket->address_count++] =
                ((const struct sockaddr_in *)(void *)one->ifa_addr)->sin_addr;
    }
    freeifaddrs(all);
    if (device[0] != '\0' && ticket->address_count == 0)
        return mb_fail(MB_ERR_ARG, "MB_CONTROL_DEVICE=%s: no such interface has an IPv4 address",
                       device);
    return MB_OK;
}

/* A port that is bound, but not listened on, refuses every connection. */
static mb_status reserve_port(struct mb_door *door)
{
    const char *device = mb_setting_text(&mb_harness_settings[MB_SETTING_CONTROL_DEVICE]);
    mb_status status = list_addresses(&door->ticket, device);
    if (status != MB_OK)
        return status;
    struct sockaddr_in address = {.sin_family = AF_INET};
    socklen_t len = sizeof address;
    if (device[0] != '\0') {
        address.sin_addr = door->ticket.addresses[0];
        door->ticket.address_count = 1;
    }
    door->remote = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (door->remote < 0 || bind(door->remote, (struct sockaddr *)&address, len) != 0 ||
        getsockname(door->remote, (struct sockaddr *)&address, &len) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot reserve a TCP port: %s", strerror(errno));
    tune_tcp(door->remote);
    door->ticket.port = ntohs(address.sin_port);
    return MB_OK;
}

mb_status mb_door_open(struct mb_door *door, int ranks, bool other_hosts)
{
    *door = (struct mb_door){.local = -1, .remote = -1};
    struct mb_ticket *ticket = &door->ticket;
    if (!draw_digits(ticket->id, MB_TICKET_ID) || !draw_digits(ticket->secret, MB_TICKET_SECRET))
        return mb_fail(MB_ERR_SYSTEM, "cannot draw the job's secret: %s", strerror(errno));
    snprintf(ticket->host, sizeof ticket->host, "%.127s", mb_host_id().text);
    size_t count = (size_t)ranks * (other_hosts ? MB_TICKET_ADDRESSES : 1) + MB_DOOR_SPARE;
    door->callers = calloc(count, sizeof *door->callers);
    if (door->callers == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the control connections");
    while (door->caller_count < count)
        door->callers[door->caller_count++] = mb_channel_of(-1);
    struct sockaddr_un address;
    socklen_t len = local_address(ticket, &address);
    door->local = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (door->local < 0 || bind(door->local, (struct sockaddr *)&address, len) != 0 ||
        listen(door->local, SOMAXCONN) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot open the control socket: %s", strerror(errno));
    return other_hosts ? reserve_port(door) : MB_OK;
}

void mb_door_open_remote(struct mb_door *door)
{
    if (door->remote >= 0 && !door->remote_is_open)
        door->remote_is_open = listen(door->remote, SOMAXCONN) == 0;
}

void mb_door_close(struct mb_door *door)
{
    for (size_t i = 0; i < door->caller_count; i++)
        mb_channel_close(&door->callers[i]);
    free(door->callers);
    if (door->local >= 0)
        close(door->local);
    if (door->remote >= 0)
        close(door->remote);
    *door = (struct mb_door){.local = -1, .remote = -1};
}

size_t mb_door_poll(const struct mb_door *door, struct pollfd *wanted)
{
    size_t count = 0;
    wanted[count++] = (struct pollfd){door->local, POLLIN, 0};
    wanted[count++] = (struct pollfd){door->remote_is_open ? door->remote : -1, POLLIN, 0};
    for (size_t i = 0; i < door->caller_count; i++)
        if (door->callers[i].fd >= 0)
            wanted[count++] = mb_channel_poll(&door->callers[i]);
    return count;
}

static struct mb_channel *next_place(struct mb_door *door)
{
    if (++door->next_caller == door->caller_count)
        door->next_caller = 0;
    return &door->callers[door->next_caller];
}

static mb_status greet(struct mb_door *door, const struct pollfd *listener)
{
    int fd = listener->revents != 0 ? accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC) : -2;
    if (fd == -1 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        return mb_fail(MB_ERR_SYSTEM, "cannot accept a rank's connection: %s", strerror(errno));
    if (fd < 0)
        return MB_OK;
    /* After a whole turn with no free place, this is back at the one that it started from. */
    struct mb_channel *caller = next_place(door);
    for (size_t i = 0; i < door->caller_count && caller->fd >= 0; i++)
        caller = next_place(door);
    mb_channel_close(caller);
    caller->fd = fd;
    caller->limit = HELLO_LIMIT;
    mb_channel_send(caller, MB_MSG_GREETING, door->ticket.id, MB_TICKET_ID);
    return MB_OK;
}

static void hear(struct mb_door *door, struct mb_channel *caller, mb_door_fn *admit, void *context)
{
    struct mb_frame hello;
    mb_channel_move(caller);
    if (!mb_channel_take(caller, &hello))
        return;
    json_t *who = mb_ticket_check(&door->ticket, &hello);
    if (who == NULL) {
        mb_channel_close(caller);
        return;
    }
    caller->limit = MB_FRAME_LIMIT;
    admit(context, *caller, who);
    *caller = mb_channel_of(-1);
    json_decref(who);
}

mb_status mb_door_serve(struct mb_door *door, const struct pollfd *found, mb_door_fn *admit,
                        void *context)
{
    const struct pollfd *next = found + 2;
    for (size_t i = 0; i < door->caller_count; i++)
        if (door->callers[i].fd >= 0 && next++->revents != 0)
            hear(door, &door->callers[i], admit, context);
    mb_status status = greet(door, &found[0]);
    return status == MB_OK ? greet(door, &found[1]) : status;
}
