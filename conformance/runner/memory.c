/* Which cases run on device memory, and the record of what that covered. */
#include "conformance/runner/state.h"
#include "support/globs.h"
#include "support/json.h"

/* These call a library in ways that need more than a pointer for device memory, make their own
 * buffers, or move no data. */
#define HOST_ONLY                                                                                  \
    "ofi/*, ofi_*, ucx_*, memory/*, leftovers/*, restricted/*, huge/*, coll/trigger_*, "           \
    "*/returns_its_resources, message/buffer_at_the_edge_of_its_pages, mpi_comm/*, "               \
    "mpi_coll/*algorithms"

bool mb_memory_suits(const struct mb_certify_state *run, const struct mb_case_def *def)
{
    if (mb_pairing_kinds(run->pairing) == 0)
        return !def->on_device;
    /* Of the engines that a library brings, only MPI's come with a word on device memory. */
    return !mb_globs_fit(HOST_ONLY, def->name) &&
           (run->attr.family == MB_FAMILY_MPI || !mb_globs_fit("coll/native_*", def->name));
}

void mb_memory_note_job(struct mb_certify_state *run)
{
    if (mb_pairing_kinds(run->pairing) == 0)
        return;
    json_t *described = mb_job_gpus(run->job);
    unsigned tested = mb_memory_kinds_named(json_object_get(run->memory, "tested"));
    json_object_update(run->memory, described);
    json_object_set_new(run->memory, "tested",
                        mb_memory_kind_names(tested | mb_pairing_kinds(run->pairing)));
    json_decref(described);
}

void mb_memory_note_refusal(struct mb_certify_state *run, const char *cause)
{
    /* Each kind meets itself in some pairing, and only there is a refusal sure to be of it. */
    if (run->pairing.sender == run->pairing.receiver)
        json_object_set_new(mb_json_table(run->memory, "unclaimed"),
                            mb_memory_kind_words[run->pairing.sender], mb_json_text(cause));
}
