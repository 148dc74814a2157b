/* The two ends of a new control connection. */
#include "harness/control/listener.h"
#include "harness/control/protocol.h"
#include "harness/host/system.h"
#include "harness/settings.h"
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

#define CALL_PATIENCE (30 * MB_SECOND)
#define CALL_ROUND_MS 2000

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* The supervisor's answer to a challenge. */
struct hello {
    struct mb_proof proof;
    struct mb_caller who;
};

struct greeting {
    struct mb_proof proof;
    char challenge[MB_CHALLENGE_BYTES];
};

/* A host may have no IPv6 at all, so a mapped address goes back to IPv4. */
static socklen_t network_address(const struct in6_addr *host, unsigned port, union address *address)
{
    if (!IN6_IS_ADDR_V4MAPPED(host)) {
        address->v6 = (struct sockaddr_in6){
            .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = *host};
        return sizeof address->v6;
    }
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    memcpy(&address->v4.sin_addr, &host->s6_addr32[3], sizeof address->v4.sin_addr);
    return sizeof address->v4;
}

static struct in6_addr host_of(const void *socket_address)
{
    const struct sockaddr *any = socket_address;
    struct in6_addr host = IN6ADDR_ANY_INIT;
    if (any->sa_family == AF_INET6)
        return ((const struct sockaddr_in6 *)socket_address)->sin6_addr;
    if (any->sa_family == AF_INET) {
        host.s6_addr32[2] = htonl(0xffff);
        host.s6_addr32[3] = ((const struct sockaddr_in *)socket_address)->sin_addr.s_addr;
    }
    return host;
}

static bool draw_digits(char *digits, size_t count)
{
    if (getrandom(digits, count, 0) != (ssize_t)count)
        return false;
    for (size_t i = 0; i < count; i++)
        digits[i] = "0123456789abcdef"[digits[i] & 15];
    return true;
}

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

static void send_challenge(struct mb_call *call)
{
    call->channel.limit = sizeof(struct hello);
    if (draw_digits(call->challenge.of_caller, MB_CHALLENGE_BYTES))
        mb_channel_send(&call->channel, MB_MSG_GREETING, call->challenge.of_caller,
                        MB_CHALLENGE_BYTES);
    else
        mb_channel_close(&call->channel);
}

static bool is_supervisor(const struct mb_ticket *ticket, struct mb_call *call,
                          const struct mb_frame *frame)
{
    if (frame->len != sizeof(struct greeting))
        return false;
    memcpy(call->challenge.of_supervisor, frame->data + offsetof(struct greeting, challenge),
           MB_CHALLENGE_BYTES);
    return mb_ticket_check(ticket, &call->challenge, MB_MSG_GREETING, frame);
}

static bool call_local(const struct mb_ticket *ticket, struct mb_call *call)
{
    struct sockaddr_un address;
    socklen_t len = local_address(ticket, &address);
    struct mb_frame frame;
    call->channel = mb_channel_of(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (call->channel.fd < 0 || connect(call->channel.fd, (struct sockaddr *)&address, len) != 0)
        return false;
    send_challenge(call);
    return mb_channel_await(&call->channel, &frame) && is_supervisor(ticket, call, &frame);
}

static struct mb_call dial(const struct in6_addr *host, unsigned port)
{
    union address address;
    socklen_t len = network_address(host, port, &address);
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct mb_call call = {.channel = mb_channel_of(fd), .challenge.called = *host};
    if (fd < 0)
        return call;
    tune_tcp(fd);
    if (connect(fd, &address.any, len) != 0 && errno != EINPROGRESS)
        mb_channel_close(&call.channel);
    send_challenge(&call);
    return call;
}

/* Try every address at once, and again those that refuse, until the supervisor answers at one. */
static bool call_remote(const struct mb_ticket *ticket, struct mb_call *call)
{
    struct mb_call tries[MB_TICKET_ADDRESSES];
    struct pollfd wanted[MB_TICKET_ADDRESSES];
    size_t count = ticket->address_count;
    for (size_t i = 0; i < count; i++)
        tries[i].channel = mb_channel_of(-1);
    uint64_t start = mb_clock_ns();
    for (uint64_t pause = 0; call->channel.fd < 0 && mb_clock_ns() - start < CALL_PATIENCE;
         pause = (mb_clock_ns() - start) / 4 + MB_MS) {
        mb_clock_sleep(pause);
        for (size_t i = 0; i < count; i++) {
            if (tries[i].channel.fd < 0) {
                mb_channel_close(&tries[i].channel);
                tries[i] = dial(&ticket->addresses[i], ticket->port);
            }
            wanted[i] = mb_channel_poll(&tries[i].channel);
        }
        poll(wanted, count, CALL_ROUND_MS);
        for (size_t i = 0; i < count && call->channel.fd < 0; i++) {
            struct mb_frame frame;
            mb_channel_move(&tries[i].channel);
            if (mb_channel_take(&tries[i].channel, &frame) &&
                is_supervisor(ticket, &tries[i], &frame)) {
                *call = tries[i];
                tries[i].channel = mb_channel_of(-1);
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        mb_channel_close(&tries[i].channel);
    return call->channel.fd >= 0;
}

mb_status mb_listener_call(const struct mb_ticket *ticket, const struct mb_caller *who,
                           struct mb_channel *channel)
{
    bool is_local = strcmp(ticket->host, mb_host_id().text) == 0;
    if (!is_local && ticket->port == 0)
        return mb_fail(MB_ERR_ARG, "%s is another host: for that, give --launcher",
                       mb_host_name().text);
    if (!is_local && ticket->address_count == 0)
        return mb_fail(MB_ERR_PEER,
                       "%s cannot call the supervisor, whose host has only loopback and link-local "
                       "addresses",
                       mb_host_name().text);
    if (!is_local)
        dprintf(STDERR_FILENO, MB_PORT_REQUEST "\n");
    struct mb_call call = {.channel = mb_channel_of(-1)};
    if (!(is_local ? call_local : call_remote)(ticket, &call)) {
        mb_channel_close(&call.channel);
        if (is_local)
            return mb_fail(MB_ERR_PEER, "%s cannot reach the supervisor", mb_host_name().text);
        return mb_fail(MB_ERR_PEER,
                       "%s cannot reach the supervisor on TCP port %u: check the firewall, or set "
                       "MB_CONTROL_DEVICE or MB_CONTROL_PORTS",
                       mb_host_name().text, ticket->port);
    }
    struct hello hello = {mb_ticket_prove(ticket, &call.challenge, MB_MSG_HELLO), *who};
    *channel = call.channel;
    channel->limit = MB_FRAME_LIMIT;
    mb_channel_send(channel, MB_MSG_HELLO, &hello, sizeof hello);
    mb_channel_flush(channel);
    return MB_OK;
}

static void list_family(struct mb_ticket *ticket, const struct ifaddrs *all, const char *device,
                        int family)
{
    for (const struct ifaddrs *one = all; one != NULL; one = one->ifa_next) {
        bool wanted = device[0] != '\0' ? strcmp(one->ifa_name, device) == 0
                                        : (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
        if (!wanted || one->ifa_addr == NULL || one->ifa_addr->sa_family != family)
            continue;
        struct in6_addr host = host_of(one->ifa_addr);
        if (!IN6_IS_ADDR_LINKLOCAL(&host) && ticket->address_count < MB_TICKET_ADDRESSES)
            ticket->addresses[ticket->address_count++] = host;
    }
}

/* Fill in the ticket's addresses, and give the one to listen on. */
static mb_status list_addresses(struct mb_ticket *ticket, struct in6_addr *own)
{
    const char *device = mb_setting_text(&mb_harness_settings[MB_SETTING_CONTROL_DEVICE]);
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot list the network interfaces: %s", strerror(errno));
    list_family(ticket, all, device, AF_INET);
    size_t of_ipv4 = ticket->address_count;
    list_family(ticket, all, device, AF_INET6);
    freeifaddrs(all);
    *own = ticket->address_count > of_ipv4 ? in6addr_any
                                           : host_of(&(struct sockaddr_in){.sin_family = AF_INET});
    if (device[0] == '\0')
        return MB_OK;
    if (ticket->address_count == 0)
        return mb_fail(MB_ERR_ARG, "MB_CONTROL_DEVICE=%s: no such interface has an IP address",
                       device);
    ticket->address_count = 1;
    *own = ticket->addresses[0];
    return MB_OK;
}

/* A port that is bound, but not listened on, refuses every connection. A given port must be free
 * for the next job at once, and only listening then keeps another run from binding it too. */
static bool take_port(struct mb_listener *listener, const struct in6_addr *own, unsigned port)
{
    union address address;
    socklen_t len = network_address(own, port, &address);
    if (listener->remote >= 0)
        close(listener->remote);
    listener->remote = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->remote < 0)
        return false;
    tune_tcp(listener->remote);
    setsockopt(listener->remote, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    setsockopt(listener->remote, SOL_SOCKET, SO_REUSEADDR, &(int){port != 0}, sizeof(int));
    if (bind(listener->remote, &address.any, len) != 0 ||
        getsockname(listener->remote, &address.any, &len) != 0)
        return false;
    listener->ticket.port =
        ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
    if (port != 0)
        mb_listener_open_remote(listener);
    return port == 0 || listener->remote_is_open;
}

static mb_status reserve_port(struct mb_listener *listener)
{
    struct mb_harness_values settings;
    struct in6_addr own = IN6ADDR_ANY_INIT;
    mb_status status = mb_harness_settings_read(&settings);
    if (status == MB_OK)
        status = list_addresses(&listener->ticket, &own);
    if (status != MB_OK)
        return status;
    for (unsigned port = settings.first_port; port <= settings.last_port; port++)
        if (take_port(listener, &own, port))
            return MB_OK;
    return mb_fail(MB_ERR_SYSTEM, "cannot reserve a TCP port%s: %s",
                   settings.first_port != 0 ? " in MB_CONTROL_PORTS" : "", strerror(errno));
}

mb_status mb_listener_open(struct mb_listener *listener, int ranks, bool other_hosts)
{
    *listener = (struct mb_listener){.local = -1, .remote = -1};
    struct mb_ticket *ticket = &listener->ticket;
    if (!draw_digits(ticket->id, MB_TICKET_ID) || !draw_digits(ticket->secret, MB_TICKET_SECRET))
        return mb_fail(MB_ERR_SYSTEM, "cannot draw the job's secret: %s", strerror(errno));
    snprintf(ticket->host, sizeof ticket->host, "%.127s", mb_host_id().text);
    size_t count = (size_t)ranks * (other_hosts ? MB_TICKET_ADDRESSES : 1) + MB_LISTENER_SPARE;
    listener->callers = calloc(count, sizeof *listener->callers);
    if (listener->callers == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the control connections");
    while (listener->caller_count < count)
        listener->callers[listener->caller_count++].channel = mb_channel_of(-1);
    struct sockaddr_un address;
    socklen_t len = local_address(ticket, &address);
    listener->local = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->local < 0 || bind(listener->local, (struct sockaddr *)&address, len) != 0 ||
        listen(listener->local, SOMAXCONN) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot open the control socket: %s", strerror(errno));
    return other_hosts ? reserve_port(listener) : MB_OK;
}

void mb_listener_open_remote(struct mb_listener *listener)
{
    if (listener->remote >= 0 && !listener->remote_is_open)
        listener->remote_is_open = listen(listener->remote, SOMAXCONN) == 0;
}

void mb_listener_close(struct mb_listener *listener)
{
    for (size_t i = 0; i < listener->caller_count; i++)
        mb_channel_close(&listener->callers[i].channel);
    free(listener->callers);
    if (listener->local >= 0)
        close(listener->local);
    if (listener->remote >= 0)
        close(listener->remote);
    *listener = (struct mb_listener){.local = -1, .remote = -1};
}

size_t mb_listener_poll(const struct mb_listener *listener, struct pollfd *wanted)
{
    size_t count = 0;
    wanted[count++] = (struct pollfd){listener->local, POLLIN, 0};
    wanted[count++] = (struct pollfd){listener->remote_is_open ? listener->remote : -1, POLLIN, 0};
    for (size_t i = 0; i < listener->caller_count; i++)
        if (listener->callers[i].channel.fd >= 0)
            wanted[count++] = mb_channel_poll(&listener->callers[i].channel);
    return count;
}

static struct mb_call *next_place(struct mb_listener *listener)
{
    if (++listener->next_caller == listener->caller_count)
        listener->next_caller = 0;
    return &listener->callers[listener->next_caller];
}

static mb_status accept_call(struct mb_listener *listener, const struct pollfd *socket_poll)
{
    int fd = socket_poll->revents != 0 ? accept4(socket_poll->fd, NULL, NULL, SOCK_CLOEXEC) : -2;
    if (fd == -1 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        return mb_fail(MB_ERR_SYSTEM, "cannot accept a rank's connection: %s", strerror(errno));
    if (fd < 0)
        return MB_OK;
    /* After a whole turn with no free place, this is back at the one that it started from. */
    struct mb_call *caller = next_place(listener);
    for (size_t i = 0; i < listener->caller_count && caller->channel.fd >= 0; i++)
        caller = next_place(listener);
    mb_channel_close(&caller->channel);
    union address called = {.any.sa_family = AF_UNSPEC};
    getsockname(fd, &called.any, &(socklen_t){sizeof called});
    *caller = (struct mb_call){.channel = mb_channel_of(fd), .challenge.called = host_of(&called)};
    caller->channel.limit = sizeof(struct hello);
    return MB_OK;
}

static bool answer(const struct mb_ticket *ticket, struct mb_call *caller,
                   const struct mb_frame *frame)
{
    struct mb_challenge *challenge = &caller->challenge;
    if (frame->kind != MB_MSG_GREETING || frame->len != MB_CHALLENGE_BYTES ||
        !draw_digits(challenge->of_supervisor, MB_CHALLENGE_BYTES))
        return false;
    memcpy(challenge->of_caller, frame->data, MB_CHALLENGE_BYTES);
    struct greeting greeting = {.proof = mb_ticket_prove(ticket, challenge, MB_MSG_GREETING)};
    memcpy(greeting.challenge, challenge->of_supervisor, MB_CHALLENGE_BYTES);
    mb_channel_send(&caller->channel, MB_MSG_GREETING, &greeting, sizeof greeting);
    return caller->is_answered = true;
}

static void hear(struct mb_listener *listener, struct mb_call *caller, mb_listener_fn *admit,
                 void *context)
{
    struct mb_frame frame;
    mb_channel_move(&caller->channel);
    if (!mb_channel_take(&caller->channel, &frame) ||
        (!caller->is_answered && answer(&listener->ticket, caller, &frame)))
        return;
    struct hello hello;
    if (!caller->is_answered || frame.len != sizeof hello ||
        !mb_ticket_check(&listener->ticket, &caller->challenge, MB_MSG_HELLO, &frame)) {
        mb_channel_close(&caller->channel);
        return;
    }
    caller->channel.limit = MB_FRAME_LIMIT;
    memcpy(&hello, frame.data, sizeof hello);
    admit(context, caller->channel, &hello.who);
    caller->channel = mb_channel_of(-1);
}

mb_status mb_listener_serve(struct mb_listener *listener, const struct pollfd *found,
                            mb_listener_fn *admit, void *context)
{
    const struct pollfd *next = found + 2;
    for (size_t i = 0; i < listener->caller_count; i++)
        if (listener->callers[i].channel.fd >= 0 && next++->revents != 0)
            hear(listener, &listener->callers[i], admit, context);
    mb_status status = accept_call(listener, &found[0]);
    return status == MB_OK ? accept_call(listener, &found[1]) : status;
}
