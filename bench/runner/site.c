#include "bench/runner/site.h"
#include "harness/mpi/find.h"
#include "support/json.h"

void mb_bench_site_attach(json_t *args, const struct mb_bench *bench,
                          const struct mb_bench_request *request,
                          const struct mb_bench_target *target, const struct mb_job *job)
{
    if (bench->site == NULL || !mb_mpi_is_target(target->target))
        return;
    json_t *site = json_pack("{s:b}", "planted", request->layer != NULL);
    struct mb_path object;
    if (mb_mpi_compile_bench(target->target, request->site, bench->site, &object) == MB_OK) {
        json_object_set_new(site, "object", mb_json_text(object.text));
        json_object_set_new(site, "bytes", mb_job_pack_file(job, object.text));
    } else {
        json_object_set_new(site, "error", mb_json_text(mb_last_error()));
    }
    json_object_set_new(args, "site", site);
}
