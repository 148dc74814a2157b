#include "bench/runner/headline.h"
#include "bench/bench.h"
#include "support/memory.h"

#define K (UINT64_C(1) << 10)
#define M (UINT64_C(1) << 20)

#define REUSED "{\"buffers\": \"reused\"}"
#define ROTATED "{\"buffers\": \"rotated\"}"

json_t *mb_headline_wanted(bool quick)
{
    const struct {
        const char *bench;
        const char *params;
        const char *axis;
        struct mb_values full;
        struct mb_values quick;
    } rows[] = {
        {"latency", REUSED, "bytes",
         MB_VALUES(8, 64, 256, K, 4 * K, 16 * K, 64 * K, 256 * K, M, 4 * M),
         MB_VALUES(8, 256, 4 * K, 64 * K, M)},
        {"latency", ROTATED, "bytes", MB_VALUES(64 * K)},
        {"bandwidth", REUSED, "bytes", MB_VALUES(256, K, 4 * K, 16 * K, 64 * K, 256 * K, M, 4 * M),
         MB_VALUES(256, 4 * K, 64 * K, M)},
        {"bandwidth", ROTATED, "bytes", MB_VALUES(4 * M), MB_VALUES(4 * M)},
        {"bibandwidth", REUSED, "bytes", MB_VALUES(4 * K, M), MB_VALUES(M)},
        {"rate", "{\"pairs\": 1, \"threads\": 1}", "bytes", MB_VALUES(8, 512), MB_VALUES(8)},
        {"iovec", "{\"segments\": 16}", "bytes", MB_VALUES(4 * K)},
        {"put", "{\"metric\": \"latency\"}", "bytes", MB_VALUES(8), MB_VALUES(8)},
        {"put", "{\"metric\": \"bandwidth\"}", "bytes", MB_VALUES(64 * K)},
        {"get", "{\"metric\": \"latency\"}", "bytes", MB_VALUES(8)},
        {"get", "{\"metric\": \"bandwidth\"}", "bytes", MB_VALUES(64 * K)},
        {"match", "{\"queue\": \"posted\", \"wildcard\": \"none\"}", "depth", MB_VALUES(0, K),
         MB_VALUES(0, K)},
        {"match", "{\"queue\": \"unexpected\", \"wildcard\": \"none\"}", "depth", MB_VALUES(0, K)},
        {"probe", "{\"result\": \"miss\", \"wildcard\": \"none\"}", "depth", MB_VALUES(0, K)},
        {"coll", "{\"op\": \"barrier\"}", "bytes", MB_VALUES(0)},
        {"coll", "{\"op\": \"bcast\"}", "bytes", MB_VALUES(4 * K)},
        {"coll", "{\"op\": \"allreduce\"}", "bytes", MB_VALUES(8, 64 * K), MB_VALUES(8, 64 * K)},
        {"coll", "{\"op\": \"alltoall\"}", "bytes", MB_VALUES(4 * K)},
    };
    json_t *wanted = json_array();
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        const struct mb_values *values = quick ? &rows[i].quick : &rows[i].full;
        for (size_t k = 0; k < values->count; k++) {
            json_t *params = mb_memory_or_exit(json_loads(rows[i].params, 0, NULL));
            json_object_set_new(params, rows[i].axis, json_integer((json_int_t)values->at[k]));
            json_array_append_new(
                wanted, json_pack("{s:s, s:o}", "bench", rows[i].bench, "params", params));
        }
    }
    return wanted;
}
