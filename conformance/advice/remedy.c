#include "conformance/advice/remedy.h"
#include "results/verdict/topic.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/settings.h"
#include <ctype.h>
#include <string.h>

#define ANY MB_ALL_AREAS
#define COLLECTIVES (1U << MB_AREA_COLLECTIVES | 1U << MB_AREA_TOPOLOGIES)
#define WINDOWS (1U << MB_AREA_WINDOWS | 1U << MB_AREA_THREADS)

#define OPEN_MPI "Open MPI *, *Spectrum MPI*"
#define OPEN_MPI_4 "Open MPI [34].*, *Spectrum MPI*"
#define OPEN_MPI_5 "Open MPI [5-9].*"
#define MPICH "*MPICH *, MVAPICH*"
#define INTEL_MPI "Intel* MPI*"
#define OVER_UCX "UCX *, MPICH *, MVAPICH*, Open MPI *ucx*"
#define TUNED "OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_"

/* In a name, @ stands for the collective that failed, in the letter case of what comes before it.
 * Within a library they are in order of how much they change. */
static const struct {
    const char *libraries; /* globs for "NAME VERSION PATH TARGET" */
    unsigned areas;
    const char *settings;
} remedies[] = {
    {OPEN_MPI, COLLECTIVES | WINDOWS, "OMPI_MCA_op=^avx"},
    {OPEN_MPI, COLLECTIVES, TUNED "@_algorithm=1"},
    {OPEN_MPI, COLLECTIVES, TUNED "@_algorithm=2"},
    {OPEN_MPI, COLLECTIVES, "OMPI_MCA_coll_libnbc_@_algorithm=1"},
    {OPEN_MPI, COLLECTIVES, "OMPI_MCA_coll_libnbc_@_algorithm=2"},
    {OPEN_MPI, 1U << MB_AREA_TOPOLOGIES, "OMPI_MCA_topo=basic"},
    {OPEN_MPI_5, COLLECTIVES, "OMPI_MCA_coll=^han,adapt"},
    {OPEN_MPI, COLLECTIVES, "OMPI_MCA_coll=^tuned"},
    {OPEN_MPI, WINDOWS, "OMPI_MCA_osc_rdma_acc_use_amo=0"},
    {OPEN_MPI, WINDOWS, "OMPI_MCA_osc=^sm"},
    {OPEN_MPI, WINDOWS, "OMPI_MCA_osc=^rdma"},
    {OPEN_MPI_4, WINDOWS, "OMPI_MCA_osc=sm,pt2pt"},
    {OPEN_MPI, WINDOWS, "OMPI_MCA_osc=sm,ucx"},
    {OPEN_MPI_4, ANY, "OMPI_MCA_btl_vader_single_copy_mechanism=none"},
    {OPEN_MPI_5, ANY, "OMPI_MCA_smsc=^cma,xpmem,knem"},
    {OPEN_MPI_4, ANY, "OMPI_MCA_btl_vader_eager_limit=32768"},
    {OPEN_MPI_5, ANY, "OMPI_MCA_btl_sm_eager_limit=32768"},
    {"Open MPI *tcp*", ANY, "OMPI_MCA_btl_tcp_flags=send,inplace"},
    {"Open MPI *ucx*, Open MPI *pml=cm*", ANY, "OMPI_MCA_pml=ob1"},
    {"Open MPI *pml=ob1*", ANY,
     "OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any"},
    {"Open MPI *pml=ob1*", ANY, "OMPI_MCA_btl=self,tcp"},

    {MPICH, COLLECTIVES, "MPIR_CVAR_@_INTRA_ALGORITHM=binomial"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_@_INTRA_ALGORITHM=recursive_doubling"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_@_INTRA_ALGORITHM=nb"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_@_INTRA_ALGORITHM=sched_auto"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_@_INTRA_ALGORITHM=tsp_tree"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_@_DEVICE_COLLECTIVE=0"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_DEVICE_COLLECTIVES=none"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_@_INTRA_ALGORITHM=binomial"},
    {MPICH, COLLECTIVES, "MPIR_CVAR_DEVICE_COLLECTIVES=none MPIR_CVAR_@_INTRA_ALGORITHM=nb"},
    {MPICH, WINDOWS, "MPIR_CVAR_CH4_OFI_ENABLE_ATOMICS=0"},
    {MPICH, WINDOWS, "MPIR_CVAR_CH4_OFI_ENABLE_RMA=0"},
    {MPICH, ANY, "MPIR_CVAR_CH4_CMA_ENABLE=0"},
    {MPICH, ANY, "MPIR_CVAR_CH4_XPMEM_ENABLE=0"},
    {MPICH, ANY, "MPIR_CVAR_CH4_NETMOD=ofi"},
    {MPICH, ANY, "MPIR_CVAR_NOLOCAL=1"},

    {INTEL_MPI, COLLECTIVES, "I_MPI_ADJUST_@=1"},
    {INTEL_MPI, COLLECTIVES, "I_MPI_ADJUST_@=2"},
    {INTEL_MPI, ANY, "I_MPI_FABRICS=ofi"},

    {OVER_UCX, ANY, "UCX_TLS=^cma,xpmem,knem"},
    {OVER_UCX, ANY, "UCX_RNDV_THRESH=inf"},
    {OVER_UCX, ANY, "UCX_PROTO_ENABLE=n"},
    {"UCX *", ANY, "UCX_PROTO_ENABLE=y"},
    {"UCX *", ANY, "UCX_ZCOPY_THRESH=inf"},

    {"libfabric *ofi:shm", ANY, "FI_SHM_DISABLE_CMA=1"},
    {"libfabric *ofi:shm", ANY, "FI_SHM_TX_SIZE=16384 FI_SHM_RX_SIZE=16384"},
    {"libfabric *rxm", ANY, "FI_OFI_RXM_ENABLE_DYN_RBUF=0"},
    {"libfabric *rxm", ANY, "FI_OFI_RXM_ENABLE_DIRECT_SEND=0"},
    {"libfabric *rxm", ANY, "FI_OFI_RXM_SAR_LIMIT=0"},
    {"libfabric *rxm", ANY, "FI_OFI_RXM_BUFFER_SIZE=131072"},
    {"libfabric *rxm", ANY, "FI_OFI_RXM_USE_SRX=0"},
    {"libfabric *rxm", ANY, "FI_OFI_RXM_USE_SRX=1"},
    {"libfabric *rxd", ANY, "FI_OFI_RXD_MAX_UNACKED=1024"},
    {"libfabric *", ANY, "FI_MR_CACHE_MONITOR=disabled"},
};

/* "ibcast" for MPI_Bcast_init_c, since a persistent collective runs the non-blocking one's code. */
static struct mb_label collective_of(const struct mb_case_record *failure)
{
    const char *call = mb_field_text(failure->variant, "call");
    struct mb_label name = {""};
    if (strncmp(call, "MPI_", strlen("MPI_")) != 0) {
        mb_label_add(&name, "", mb_field_text(failure->variant, "op"));
        return name;
    }
    const char *persistent = strstr(call, "_init");
    size_t length = persistent != NULL ? (size_t)(persistent - call)
                                       : strlen(call) - (mb_globs_fit("*_c", call) ? 2 : 0);
    snprintf(name.text, sizeof name.text, "%s%.*s", persistent != NULL ? "i" : "",
             (int)(length - strlen("MPI_")), call + strlen("MPI_"));
    return name;
}

static void add_remedy(json_t *list, const char *settings, const char *collective)
{
    const char *mark = strchr(settings, '@');
    if (*settings == '\0' || (mark != NULL && *collective == '\0'))
        return;
    char text[512];
    snprintf(text, sizeof text, "%s", settings);
    if (mark != NULL) {
        char *name = text + (mark - settings);
        snprintf(name, sizeof text - (size_t)(name - text), "%.64s%s", collective, mark + 1);
        for (size_t i = 0; i < strnlen(collective, 64); i++)
            name[i] = (char)(isupper((unsigned char)mark[-2]) ? toupper((unsigned char)name[i])
                                                              : tolower((unsigned char)name[i]));
    }
    json_t *remedy = json_object();
    if (mb_setting_is_assignment(text) && mb_settings_add(remedy, text) == MB_OK)
        json_array_append(list, remedy);
    json_decref(remedy);
}

json_t *mb_remedies_for(const json_t *target, const struct mb_defect *defect)
{
    const json_t *library = json_object_get(target, "library");
    json_t *list = json_array();
    json_t *identity = mb_json_textf(
        "%s %s %s %s", mb_field_text(library, "name"), mb_field_text(library, "version"),
        mb_field_text(target, "path"), mb_field_text(target, "target"));
    add_remedy(list, defect->failures[0]->workaround, "");
    for (size_t i = 0; i < MB_COUNT(remedies); i++) {
        bool fits = mb_globs_fit(remedies[i].libraries, json_string_value(identity));
        if (fits && (remedies[i].areas & 1U << defect->record.area) != 0)
            add_remedy(list, remedies[i].settings, collective_of(defect->failures[0]).text);
    }
    json_decref(identity);
    return list;
}

json_t *mb_remedy_add(const json_t *settings, const json_t *remedy, const json_t *in_force)
{
    json_t *all = json_deep_copy(settings), *value;
    const char *name;
    json_object_foreach ((json_t *)remedy, name, value) {
        const char *wanted = json_string_value(value);
        const json_t *own = json_object_get(all, name);
        const char *before = mb_field_text(own != NULL ? all : in_force, name);
        if (*wanted == '^' && *before == '^') {
            bool listed = mb_globs_fit(before + 1, wanted + 1) || strcmp(before, wanted) == 0;
            json_object_set_new(all, name,
                                mb_json_textf(listed ? "%s" : "%s,%s", before, wanted + 1));
        } else if (own == NULL || json_equal(own, value)) {
            json_object_set(all, name, value);
        } else {
            json_decref(all);
            return NULL;
        }
    }
    return all;
}
