/* Dividing one figure's values over time into levels, between which it really changed. */
#ifndef MB_RESULTS_TREND_LEVELS_H
#define MB_RESULTS_TREND_LEVELS_H

#include <stdbool.h>
#include <stddef.h>

#define MB_OUTLIER_BINS 64

/* Values are on a scale where higher is worse, and 0.01 is about 1%. */
struct mb_levels_point {
    double value;
    double error; /* its standard error, by its own run; NAN if that has none */
    bool starts;  /* set by mb_levels_find() where a new level does */
};

struct mb_levels_series {
    struct mb_levels_point *points; /* oldest first */
    size_t count;
    double margins[2]; /* a fall, or a rise, of no more than this does not count */
};

/* How often single runs lay far from their neighbours, among series that are judged together. */
struct mb_levels_outliers {
    size_t series;
    size_t points;
    size_t inner;                      /* points that have neighbours on both sides */
    size_t counts[2][MB_OUTLIER_BINS]; /* of those below them and above them, by how far */
};

enum mb_levels_outcome {
    MB_LEVELS_WELL,
    MB_LEVELS_NOISY,    /* the last point looks worse, as noise or outliers often make it */
    MB_LEVELS_DOUBTFUL, /* it is worse, and may be a rare outlier; or it alone has recovered */
    MB_LEVELS_REGRESSED,
};

struct mb_levels_result {
    enum mb_levels_outcome outcome;
    size_t good;  /* unless all is well, the first point of the level that was better */
    size_t since; /* and the first point after that level */
};

/* Add a series to the outliers, which start all zero. Add all before any is divided. */
void mb_levels_survey(const struct mb_levels_series *series, struct mb_levels_outliers *outliers);

/* Mark where levels start, and say how the last point stands against the earlier levels. */
struct mb_levels_result mb_levels_find(const struct mb_levels_series *series,
                                       const struct mb_levels_outliers *all);

#endif
