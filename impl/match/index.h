/* A hash table from a key to the first-in, first-out ring of the items that have it. Nodes live
 * inside the items, so adding never fails: with no memory to grow, chains only get longer. */
#ifndef MB_MATCH_INDEX_H
#define MB_MATCH_INDEX_H

#include "impl/util/list.h"
#include <matchbench.h>

struct mb_index_node {
    struct mb_list ring;         /* the items with an equal key */
    struct mb_index_node *chain; /* in a ring's first item: the next ring in the bucket */
};

struct mb_index {
    struct mb_index_node **buckets;
    struct mb_index_node *first_buckets[2];
    unsigned shift; /* 64 less the logarithm of the bucket count */
    size_t keys;
    ptrdiff_t key_offset; /* from a node to its item's key */
    struct mb_key open;   /* has all ones in the fields that this table ignores */
};

/* A wildcard is all ones, so OR opens a field. */
static inline struct mb_key mb_key_opened(struct mb_key key, struct mb_key open)
{
    return mb_key_of(key.context, key.rank | open.rank, key.tag | open.tag);
}

static inline bool mb_key_equal(struct mb_key a, struct mb_key b)
{
    return a.tag == b.tag && a.context == b.context && a.rank == b.rank;
}

static inline struct mb_key mb_index_key(const struct mb_index *index,
                                         const struct mb_index_node *node)
{
    const struct mb_key *key = (const void *)((const char *)node + index->key_offset);
    return mb_key_opened(*key, index->open);
}

static inline struct mb_index_node **mb_index_bucket(const struct mb_index *index,
                                                     struct mb_key key)
{
    uint64_t rest = (uint64_t)key.context << 32 | (uint32_t)key.rank;
    uint64_t mixed = key.tag + rest * UINT64_C(0xd6e8feb86659fd93);
    return &index->buckets[(mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> index->shift];
}

/* The link that points to key's earliest item; it holds NULL if there is none. */
static inline struct mb_index_node **mb_index_find(const struct mb_index *index, struct mb_key key)
{
    struct mb_index_node **link = mb_index_bucket(index, key);
    while (*link != NULL && !mb_key_equal(mb_index_key(index, *link), key))
        link = &(*link)->chain;
    return link;
}

void mb_index_init(struct mb_index *index, ptrdiff_t key_offset, struct mb_key open);
void mb_index_fini(struct mb_index *index);
void mb_index_add(struct mb_index *index, struct mb_index_node *node);
void mb_index_remove(struct mb_index *index, struct mb_index_node *node);

#endif
