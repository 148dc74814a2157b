#include "bench/curve.h"
#include <math.h>

/* The least step that counts, as a share of the time before it. */
#define LEAST_STEP 0.2

struct mb_curve_line mb_curve_fit(const struct mb_curve_point *curve, size_t count)
{
    double weights = 0;
    double mean_x = 0;
    double mean_y = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = 1 / (curve[i].ns * curve[i].ns);
        weights += weight;
        mean_x += weight * curve[i].bytes;
        mean_y += weight * curve[i].ns;
    }
    mean_x /= weights;
    mean_y /= weights;
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (size_t i = 0; i < count; i++) {
        double x = (curve[i].bytes - mean_x) / curve[i].ns;
        double y = (curve[i].ns - mean_y) / curve[i].ns;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    return (struct mb_curve_line){mean_y - mean_x * xy / xx, xy / xx, xy * xy / (xx * yy)};
}

/* The slope from point index to the next; 0 between sizes too close to give one. */
static double slope_after(const struct mb_curve_point *curve, size_t index)
{
    double run = curve[index + 1].bytes - curve[index].bytes;
    return run < curve[index].bytes / 16 ? 0 : (curve[index + 1].ns - curve[index].ns) / run;
}

bool mb_curve_steps(const struct mb_curve_point *curve, size_t count, size_t index)
{
    const struct mb_curve_point *before = &curve[index];
    const struct mb_curve_point *after = &curve[index + 1];
    if (after->ns < (1 - LEAST_STEP / 2) * before->ns)
        return after->high < before->low;
    double slope = index > 0 ? fmax(0, slope_after(curve, index - 1)) : 0;
    if (index + 2 < count)
        slope = fmax(slope, slope_after(curve, index + 1));
    double explained = slope * (after->bytes - before->bytes);
    return after->ns - before->ns > explained + LEAST_STEP * before->ns &&
           after->low > before->high + explained;
}
