#include "results/verdict/touches.h"
#include "support/json.h"
#include <string.h>

/* A call's form for large counts runs the same code. */
static size_t stem_length(const char *call)
{
    size_t length = strlen(call);
    return length > 2 && strcmp(call + length - 2, "_c") == 0 ? length - 2 : length;
}

static bool makes_a_call(const json_t *application, const json_t *calls)
{
    size_t i, k;
    json_t *call, *imported;
    json_array_foreach (calls, i, call) {
        const char *name = json_string_value(call);
        json_array_foreach (json_object_get(application, "calls"), k, imported) {
            const char *other = json_is_string(imported) ? json_string_value(imported) : "";
            if (stem_length(name) == stem_length(other) &&
                strncmp(name, other, stem_length(name)) == 0)
                return true;
        }
    }
    return false;
}

void mb_touches_find(struct mb_defects *defects, const json_t *applications)
{
    if (json_array_size(applications) == 0)
        return;
    MB_EACH_DEFECT (defect, defects) {
        struct mb_defect_record *record = &defect->record;
        mb_defects_hold(defects, record->touches = json_array());
        mb_defects_hold(defects, record->unread = json_array());
        size_t index;
        json_t *application;
        json_array_foreach (applications, index, application) {
            json_t *name = mb_json_text(mb_field_text(application, "name"));
            bool sure = makes_a_call(application, record->calls);
            bool unsure = !sure && (!mb_field_is(application, "unread", "") ||
                                    json_array_size(record->calls) == 0);
            if (sure || unsure)
                json_array_append(record->touches, name);
            if (unsure)
                json_array_append(record->unread, name);
            json_decref(name);
        }
    }
}

json_t *mb_touches_sentence(const struct mb_defects *defects, const json_t *application)
{
    const char *name = mb_field_text(application, "name"),
               *why = mb_field_text(application, "unread");
    size_t all = 0, sure = 0, unsure = 0;
    MB_EACH_DEFECT (defect, defects) {
        if (!mb_defect_is_serious(defect))
            continue;
        bool unread = mb_json_lists(defect->record.unread, name);
        all++;
        unsure += unread;
        sure += !unread && mb_json_lists(defect->record.touches, name);
    }
    if (*why != '\0' && sure == 0)
        return mb_json_textf("cannot tell which calls it makes, so any defect may touch it: %s",
                             why);
    if (*why != '\0')
        return mb_json_textf("touched by at least %zu of the %zu defects: %s", sure, all, why);
    if (all == 0)
        return mb_json_text("what ran broke no required rule");
    if (unsure > 0)
        return mb_json_textf(
            "touched by %zu of the %zu defects, and perhaps by %zu that name no call", sure, all,
            unsure);
    return mb_json_textf("touched by %zu of the %zu defect%s", sure, all, all == 1 ? "" : "s");
}

struct mb_label mb_touches_label(const struct mb_defect_record *record)
{
    struct mb_label label = {""};
    size_t index;
    json_t *item;
    json_array_foreach (record->touches, index, item) {
        const char *name = json_is_string(item) ? json_string_value(item) : "";
        mb_label_add(&label, ", ", name);
        mb_label_add(&label, " ", mb_json_lists(record->unread, name) ? "(cannot tell)" : "");
    }
    mb_label_add(&label, "",
                 record->touches != NULL && index == 0 ? "none of the applications" : "");
    return label;
}
