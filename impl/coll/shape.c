#include "impl/coll/shape.h"
#include <matchbench/transport.h>
#include <stdlib.h>

/* Number the hosts from 0 in shape->host, and count them. 0 with no memory. */
static int number_hosts(struct mb_shape *shape, const int *host)
{
    int highest = 0;
    for (int rank = 0; rank < shape->size; rank++)
        highest = host[rank] > highest ? host[rank] : highest;
    int *seen = calloc((size_t)highest + 1, sizeof *seen);
    if (seen == NULL)
        return 0;
    int hosts = 0;
    for (int rank = 0; rank < shape->size; rank++) {
        if (seen[host[rank]] == 0) {
            shape->leaders[hosts] = rank;
            seen[host[rank]] = ++hosts;
        }
        shape->host[rank] = seen[host[rank]] - 1;
    }
    free(seen);
    return hosts;
}

static void sort_by_host(struct mb_shape *shape)
{
    for (int rank = 0; rank < shape->size; rank++)
        shape->position[rank] = shape->first[shape->host[rank] + 1]++;
    for (int host = 0; host < shape->hosts; host++)
        shape->first[host + 1] += shape->first[host];
    for (int rank = 0; rank < shape->size; rank++) {
        shape->position[rank] += shape->first[shape->host[rank]];
        shape->order[shape->position[rank]] = rank;
    }
}

mb_status mb_shape_init(struct mb_shape *shape, int rank, int size, const int *host)
{
    const struct mb_shape flat = {.rank = rank, .size = size};
    *shape = flat;
    if (host == NULL)
        return MB_OK;
    size_t n = (size_t)size;
    int hosts = 0;
    shape->host = calloc(5 * n + 1, sizeof(int));
    if (shape->host != NULL) {
        shape->order = shape->host + n;
        shape->position = shape->order + n;
        shape->leaders = shape->position + n;
        shape->first = shape->leaders + n;
        hosts = number_hosts(shape, host);
    }
    if (hosts > 1 && hosts < size) {
        shape->hosts = hosts;
        sort_by_host(shape);
        return MB_OK;
    }
    free(shape->host);
    *shape = flat;
    return hosts != 0 ? MB_OK : mb_fail(MB_ERR_NOMEM, "no memory for a group of %d ranks", size);
}

void mb_shape_fini(struct mb_shape *shape)
{
    free(shape->host);
}

struct mb_team mb_team_all(const struct mb_shape *shape)
{
    return (struct mb_team){NULL, shape->size, shape->rank};
}

struct mb_team mb_team_by_host(const struct mb_shape *shape)
{
    if (shape->hosts == 0)
        return mb_team_all(shape);
    return (struct mb_team){shape->order, shape->size, shape->position[shape->rank]};
}

struct mb_team mb_team_local(const struct mb_shape *shape)
{
    const int *first = &shape->first[shape->host[shape->rank]];
    return (struct mb_team){shape->order + first[0], first[1] - first[0],
                            shape->position[shape->rank] - first[0]};
}

struct mb_team mb_team_leaders(const struct mb_shape *shape)
{
    int host = shape->host[shape->rank];
    return (struct mb_team){shape->leaders, shape->hosts,
                            shape->leaders[host] == shape->rank ? host : -1};
}

struct mb_tree mb_tree_of_team(const struct mb_team *team, int root, enum mb_tree_form form)
{
    struct mb_tree tree = {.parent = -1};
    int me = (team->me - root + team->size) % team->size;
    if (form == MB_TREE_BINARY) {
        if (me != 0)
            tree.parent = mb_team_at(team, root + (me - 1) / 2);
        for (int child = 2 * me + 1; child <= 2 * me + 2 && child < team->size; child++)
            tree.children[tree.count++] = mb_team_at(team, root + child);
        return tree;
    }
    if (me != 0)
        tree.parent = mb_team_at(team, root + (me & (me - 1)));
    for (int bit = 1; (me & bit) == 0 && me + bit < team->size; bit *= 2)
        tree.children[tree.count++] = mb_team_at(team, root + me + bit);
    return tree;
}

struct mb_tree mb_tree_of_group(const struct mb_shape *shape, int root, enum mb_tree_form form)
{
    if (shape->hosts == 0) {
        struct mb_team all = mb_team_all(shape);
        return mb_tree_of_team(&all, root, form);
    }
    /* The root stands in for its host's leader. */
    int host = shape->host[shape->rank];
    int root_host = shape->host[root];
    struct mb_team local = mb_team_local(shape);
    int top = host == root_host ? shape->position[root] - shape->first[host] : 0;
    struct mb_tree tree = mb_tree_of_team(&local, top, form);
    if (local.me != top)
        return tree;
    struct mb_team leaders = {shape->leaders, shape->hosts, host};
    struct mb_tree across = mb_tree_of_team(&leaders, root_host, form);
    tree.parent = across.parent == shape->leaders[root_host] ? root : across.parent;
    for (int i = 0; i < across.count; i++)
        tree.children[tree.count++] = across.children[i];
    return tree;
}
