#include "impl/match/index.h"
#include "impl/util/compiler.h"
#include <stdlib.h>

static size_t bucket_count(const struct mb_index *index)
{
    return (size_t)1 << (64 - index->shift);
}

void mb_index_init(struct mb_index *index, ptrdiff_t key_offset, struct mb_key open)
{
    *index = (struct mb_index){.shift = 63, .key_offset = key_offset, .open = open};
    index->buckets = index->first_buckets;
}

void mb_index_fini(struct mb_index *index)
{
    if (index->buckets != index->first_buckets)
        free(index->buckets);
}

static void grow(struct mb_index *index)
{
    size_t old_count = bucket_count(index);
    struct mb_index_node **old = index->buckets;
    struct mb_index_node **buckets = calloc(old_count * 2, sizeof *buckets);
    if (buckets == NULL)
        return;
    index->buckets = buckets;
    index->shift--;
    for (size_t i = 0; i < old_count; i++) {
        while (old[i] != NULL) {
            struct mb_index_node *node = old[i];
            struct mb_index_node **bucket = mb_index_bucket(index, mb_index_key(index, node));
            old[i] = node->chain;
            node->chain = *bucket;
            *bucket = node;
        }
    }
    if (old != index->first_buckets)
        free(old);
}

void mb_index_add(struct mb_index *index, struct mb_index_node *node)
{
    struct mb_index_node **link = mb_index_find(index, mb_index_key(index, node));
    if (*link != NULL) {
        mb_list_append(&(*link)->ring, &node->ring);
        return;
    }
    mb_list_init(&node->ring);
    node->chain = NULL;
    *link = node;
    if (++index->keys > bucket_count(index))
        grow(index);
}

void mb_index_remove(struct mb_index *index, struct mb_index_node *node)
{
    struct mb_index_node **link = mb_index_find(index, mb_index_key(index, node));
    if (mb_list_empty(&node->ring)) {
        *link = node->chain;
        index->keys--;
        return;
    }
    if (*link == node) {
        struct mb_index_node *heir = MB_CONTAINER(node->ring.next, struct mb_index_node, ring);
        heir->chain = node->chain;
        *link = heir;
    }
    mb_list_remove(&node->ring);
}
