/* What both ends of the "traffic" task know. */
#ifndef MB_HARNESS_RANK_TRAFFIC_H
#define MB_HARNESS_RANK_TRAFFIC_H

#define MB_TRAFFIC_PAYLOAD (4 << 20)

/* What one host found in one trial. The job's finding is the last in this order. */
enum mb_traffic_finding {
    MB_TRAFFIC_COUNTED,
    MB_TRAFFIC_BUSY,
    MB_TRAFFIC_UNCOUNTED,
    MB_TRAFFIC_SHORT
};

#endif
