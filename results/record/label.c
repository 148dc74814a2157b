#include "results/record/label.h"
#include "support/globs.h"
#include "support/json.h"
#include <string.h>

struct mb_label mb_target_label(const char *target, const json_t *record)
{
    const json_t *library = json_object_get(record, "library");
    enum mb_family family = mb_target_family(target);
    struct mb_label label = {""};
    mb_label_add(&label, "", mb_field_text(record, "label"));
    if (*label.text != '\0')
        return label;
    if (mb_field_is(library, "name", "") || family == MB_FAMILY_OTHER) {
        mb_label_add(&label, "", target);
        return label;
    }
    mb_label_add(&label, "", mb_field_text(library, "name"));
    mb_label_add(&label, " ", mb_field_text(library, "version"));
    if (family != MB_FAMILY_MPI && strchr(target, ':') != NULL)
        mb_label_add(&label, " ", strchr(target, ':') + 1);
    return label;
}
