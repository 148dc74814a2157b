#include "harness/supervisor/agents.h"
#include "harness/control/protocol.h"
#include "harness/supervisor/launch.h"
#include "impl/util/clock.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

#define LAUNCHES 2
#define POLL_MS 100
#define SPARE_FILES 64

struct mb_agents {
    json_t *places; /* under each host's name, its index in channels */
    struct mb_channel *channels;
    int count, present;
    int callers;  /* in the latest launch */
    bool strayed; /* in that launch, one came from another host, or two from one */
    json_t *seen; /* the hosts that have called in it */
    struct mb_launcher_guard guards[LAUNCHES];
    struct mb_output_tail said; /* by the launcher */
};

static struct mb_channel *channel_of(const struct mb_agents *agents, const char *name, size_t len)
{
    struct mb_line key;
    snprintf(key.text, sizeof key.text, "%.*s", (int)len, name);
    json_int_t place = mb_field_integer(agents->places, key.text);
    return place >= 0 ? &agents->channels[place] : NULL;
}

/* A host may know itself by a longer name than the scheduler has for it. */
static void admit(void *context, struct mb_channel channel, const struct mb_caller *who)
{
    struct mb_agents *agents = context;
    struct mb_line name = who->name;
    mb_text_clean(name.text, sizeof name.text);
    struct mb_channel *own = channel_of(agents, name.text, strlen(name.text))
                                 ?: channel_of(agents, name.text, strcspn(name.text, "."));
    agents->callers++;
    agents->strayed |= own == NULL || json_object_get(agents->seen, name.text) != NULL;
    json_object_set_new(agents->seen, name.text, json_true());
    if (own != NULL && own->fd < 0) {
        *own = channel;
        agents->present++;
    } else {
        mb_channel_close(&channel);
    }
}

static mb_status await_calls(struct mb_agents *agents, struct mb_listener *listener,
                             struct mb_launcher_guard *guard, uint64_t patience)
{
    struct pollfd *polls = mb_memory_or_exit(calloc(listener->caller_count + 3, sizeof *polls));
    uint64_t deadline = mb_clock_ns() + patience * MB_SECOND;
    mb_status status = MB_OK;
    while (status == MB_OK && agents->callers < agents->count && mb_clock_ns() < deadline &&
           !mb_launcher_guard_has_exit(guard) && !mb_interrupted()) {
        polls[0] = mb_channel_poll(&guard->channel);
        poll(polls, 1 + mb_listener_poll(listener, polls + 1), POLL_MS);
        mb_launcher_guard_listen(guard);
        status = mb_listener_serve(listener, polls + 1, admit, agents);
    }
    free(polls);
    agents->said = mb_output_tail_line(&guard->output);
    return status;
}

static mb_status launch_agents(struct mb_agents *agents, const struct mb_site *site,
                               struct mb_launcher_guard *guard)
{
    struct mb_job_spec spec = {.site = site, .ranks = agents->count};
    struct mb_launch launch = {0};
    struct mb_listener listener;
    agents->callers = 0;
    agents->strayed = false;
    json_object_clear(agents->seen);
    mb_status status = mb_listener_open(&listener, agents->count, true);
    mb_listener_open_remote(&listener);
    if (status == MB_OK)
        status = mb_launch_prepare(&launch, &spec);
    launch.command = "agent";
    if (status == MB_OK)
        status = mb_launch_start(&launch, &spec, &listener.ticket, guard);
    if (status == MB_OK)
        status = await_calls(agents, &listener, guard, site->patience);
    mb_launch_free(&launch);
    mb_listener_close(&listener);
    return status;
}

mb_status mb_agents_start(const struct mb_site *site, const char *const *names, int count,
                          struct mb_agents **out)
{
    if (count > MB_JOB_MAX_RANKS)
        return mb_fail(MB_ERR_ARG, "more than %d hosts need {hosts} in --launcher",
                       MB_JOB_MAX_RANKS);
    struct mb_agents *agents = mb_memory_or_exit(malloc(sizeof *agents));
    *agents = (struct mb_agents){.places = json_object(), .count = count, .seen = json_object()};
    agents->channels = mb_memory_or_exit(calloc((size_t)count, sizeof *agents->channels));
    for (int i = 0; i < count; i++) {
        agents->channels[i] = mb_channel_of(-1);
        json_object_set_new(agents->places, names[i], json_integer(i));
    }
    mb_status status = mb_files_reserve(2 * (size_t)count + SPARE_FILES);
    for (int i = 0; i < LAUNCHES && status == MB_OK && agents->present < count; i++)
        status = mb_interrupted() ? mb_fail(MB_ERR_CANCELLED, "interrupted")
                                  : launch_agents(agents, site, &agents->guards[i]);
    if (status == MB_OK)
        *out = agents;
    else
        mb_agents_stop(agents);
    return status;
}

bool mb_agents_passed_over(const struct mb_agents *agents, const char *name)
{
    return agents->strayed && channel_of(agents, name, strlen(name))->fd < 0;
}

mb_status mb_agents_order(const struct mb_site *site, int ranks, json_t *environment)
{
    const struct mb_agents *agents = site->agents;
    json_t *order =
        json_pack("{si sO}", "ranks", ranks / site->host_count, "environment", environment);
    mb_status status = MB_OK;
    size_t len;
    for (const char *name = site->hosts; status == MB_OK && *name != '\0';
         name += len + (name[len] == ',')) {
        len = strcspn(name, ",");
        struct mb_channel *channel = channel_of(agents, name, len);
        if (channel->fd < 0) {
            status =
                mb_fail(MB_ERR_PEER, "no agent called from %.*s%s%s", (int)len, name,
                        agents->said.len != 0 ? "; the launcher said: " : "", agents->said.text);
            break;
        }
        mb_channel_move(channel);
        mb_channel_send_json(channel, MB_MSG_START, order);
        mb_channel_flush(channel);
        if (channel->fd < 0)
            status = mb_fail(MB_ERR_PEER, "the agent on %.*s has gone", (int)len, name);
    }
    json_decref(order);
    return status;
}

void mb_agents_stop(struct mb_agents *agents)
{
    if (agents == NULL)
        return;
    for (int i = 0; i < agents->count; i++)
        mb_channel_close(&agents->channels[i]);
    for (int i = 0; i < LAUNCHES; i++)
        mb_launcher_guard_stop(&agents->guards[i], false);
    json_decref(agents->places);
    json_decref(agents->seen);
    free(agents->channels);
    free(agents);
}
