#include "results/verdict/areas.h"
#include "support/json.h"
#include "support/memory.h"
#include <ctype.h>
#include <stdlib.h>

enum mb_verdict mb_areas_verdict(const json_t *areas, enum mb_area area)
{
    int found = mb_word_find(mb_area_verdict_words, mb_field_text(areas, mb_area_words[area]));
    if (found >= 0)
        return (enum mb_verdict)found;
    /* A record from before libfabric's and UCX's own areas says nothing of them. */
    return area >= MB_AREA_UNTAGGED ? MB_VERDICT_ABSENT : MB_VERDICT_INCOMPLETE;
}

/* "messages, requests and threads" */
static struct mb_label areas_that_are(const json_t *areas, enum mb_verdict verdict)
{
    struct mb_label list = {""};
    const char *last = "";
    for (enum mb_area area = 0; area < MB_AREA_COUNT; area++) {
        if (mb_areas_verdict(areas, area) != verdict)
            continue;
        mb_label_add(&list, ", ", last);
        last = mb_area_words[area];
    }
    mb_label_add(&list, " and ", last);
    return list;
}

json_t *mb_areas_sentence(const json_t *areas, const struct mb_defects *defects)
{
    struct mb_label sound = areas_that_are(areas, MB_VERDICT_CERTIFIED);
    struct mb_label unsure = areas_that_are(areas, MB_VERDICT_INCOMPLETE);
    bool waived = false;
    MB_EACH_DEFECT (defect, defects)
        waived |= defect->record.waived;
    char *text;
    size_t length;
    FILE *out = mb_memory_or_exit(open_memstream(&text, &length));
    if (*sound.text != '\0')
        fprintf(out, "sound for %s%s", sound.text, waived ? ", but for what is waived" : "");
    bool first = true;
    for (enum mb_area area = 0; area < MB_AREA_COUNT; area++) {
        size_t count = mb_defects_in_area(defects, area);
        if (count == 0)
            continue;
        fprintf(out, "%s%s ", ftell(out) == 0 ? "" : first ? "; " : ", ", mb_area_words[area]);
        if (first)
            fprintf(out, count == 1 ? "have one defect" : "have %zu defects", count);
        else
            fprintf(out, "%zu", count);
        first = false;
    }
    if (*unsure.text != '\0')
        fprintf(out, "%s%s", ftell(out) == 0 ? "" : "; ",
                *sound.text != '\0' ? "not all was tested of "
                : first             ? "no area was tested whole"
                                    : "no other area was tested whole");
    fprintf(out, "%s.",
            ftell(out) == 0       ? "no area was tested"
            : *sound.text != '\0' ? unsure.text
                                  : "");
    if (fclose(out) != 0)
        mb_memory_exhausted();
    *text = (char)toupper((unsigned char)*text);
    json_t *sentence = mb_json_text(text);
    free(text);
    return sentence;
}
