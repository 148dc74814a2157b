/* What a job would leave on its host if it were killed now. */
#include "conformance/rank/stream.h"
#include "conformance/variant.h"
#include <limits.h>
#include <string.h>

MB_CASE(leftovers, segments_have_no_name, .rule = "host.leftovers", .only = MB_OF_REFERENCE,
        .needs = MB_CAP_ORDER)
{
    if (mb_variant_fits(mb_case_view(c)->attr->notes, "link=fabric")) {
        mb_case_skip(c, "the segments are a libfabric provider's, which may name them");
        return;
    }
    struct mb_stream stream = mb_stream_of(c, 100, 1, 256 * MB_KIB);
    mb_streams_run(c, &stream, 1);
    FILE *maps = fopen("/proc/self/maps", "re");
    if (mb_case_least(c, maps != NULL) == 0)
        mb_case_skip(c, "/proc does not list a rank's mappings");
    if (maps == NULL)
        return;
    char line[PATH_MAX + 128];
    while (fgets(line, sizeof line, maps) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path == NULL || strstr(line, " rw-s ") == NULL)
            continue;
        bool device = strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0;
        mb_case_expect(c, "segment_name", device || strstr(path, " (deleted)") != NULL,
                       "shared memory with no name", "%s", path);
    }
    fclose(maps);
}
