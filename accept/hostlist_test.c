/* Lists of hosts, and topologies. */
#include "accept/cluster.h"
#include "accept/hostlist.h"
#include "tests/unit.h"
#include <string.h>
#include <unistd.h>

static void expect_list(const char *list, size_t count, const char *compressed)
{
    json_t *set = json_object(), *again = json_object(), *value;
    const char *names[64], *name;
    size_t found = 0;
    ck_assert_int_eq(mb_hostlist_expand(list, set), MB_OK);
    ck_assert_uint_eq(json_object_size(set), count);
    json_object_foreach (set, name, value)
        names[found++] = name;
    json_t *text = mb_hostlist_compress(names, count);
    ck_assert_str_eq(json_string_value(text), compressed);
    ck_assert_int_eq(mb_hostlist_expand(compressed, again), MB_OK);
    ck_assert(json_equal(set, again));
    json_decref(text);
    json_decref(set);
    json_decref(again);
}

START_TEST(lists_expand_and_compress)
{
    expect_list("", 0, "");
    expect_list("n3 n1,n2,n2,login", 4, "login,n[1-3]");
    expect_list("n[8-11],n7", 5, "n[7-11]");
    expect_list("n[008-011,20],n09", 6, "n[09,20,008-011]");
    expect_list("r[1-2]n[01-02]", 4, "r1n[01-02],r2n[01-02]");
    expect_list("n,n1,n[2-3]-ib", 4, "n,n1,n2-ib,n3-ib");
    expect_list("10.0.0.[1-3]", 3, "10.0.0.[1-3]");
}
END_TEST

START_TEST(bad_lists_are_refused)
{
    static const char *const lists[] = {
        "n[1-2",
        "n[2-1]",
        "n[]",
        "n[1,]",
        "n[a]",
        "n1]",
        "n[1-2-3]",
        "-n1",
        "n;ls",
        "$(n)",
        "n[1-99999]",
        "n[12345678901]",
        "n[1-999][1-999][1-999]",
    };
    for (size_t i = 0; i < MB_COUNT(lists); i++) {
        json_t *set = json_object();
        ck_assert_msg(mb_hostlist_expand(lists[i], set) == MB_ERR_ARG, "%s", lists[i]);
        json_decref(set);
    }
}
END_TEST

static struct mb_cluster cluster;

static mb_status read_topology(const char *text)
{
    char path[] = "/tmp/matchbench-topology-XXXXXX";
    int fd = mkstemp(path);
    ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
    close(fd);
    json_t *hosts = json_object(), *adapters = json_array();
    mb_hostlist_expand("n[0-6]", hosts);
    mb_cluster_free(&cluster);
    mb_cluster_init(&cluster, hosts, adapters, (struct mb_accept_terms){0});
    json_decref(hosts);
    json_decref(adapters);
    mb_status status = mb_cluster_read_topology(&cluster, path);
    unlink(path);
    return status;
}

START_TEST(topologies_give_distances)
{
    ck_assert_int_eq(read_topology("# a tree\nSwitchName=top Switches=pod[1-2]\n"
                                   "switchname=pod1 Switches=a,b LinkSpeed=9\r\n"
                                   "SwitchName=pod2 Switches=c\nSwitchName=spare Switches=a\n"
                                   "SwitchName=a Nodes=n[0-1],other\nSwitchName=b Nodes=n[2-3]\n"
                                   "SwitchName=c Nodes=n[4-5] # and no n6\n"),
                     MB_OK);
    ck_assert_int_eq(mb_cluster_distance(&cluster, 0, 1), 0);
    ck_assert_int_eq(mb_cluster_distance(&cluster, 0, 2), 1);
    ck_assert_int_eq(mb_cluster_distance(&cluster, 4, 2), 2);
    ck_assert_int_eq(cluster.hosts[6].leaf, 0);
    ck_assert_int_eq(read_topology("n[0-3] left\nn4 right\n"), MB_OK);
    ck_assert_str_eq(cluster.switches[cluster.hosts[4].leaf].name, "right");
    ck_assert_int_eq(mb_cluster_distance(&cluster, 3, 4), 1);
    ck_assert_int_eq(read_topology("n0 a\nn1\n"), MB_ERR_ARG);
    ck_assert_ptr_nonnull(strstr(mb_last_error(), "line 2"));
    ck_assert_int_eq(read_topology("SwitchName=a Switches=b\nSwitchName=b Switches=a"), MB_ERR_ARG);
    ck_assert_int_eq(read_topology("x1 a"), MB_ERR_UNAVAILABLE);
}
END_TEST

MB_UNIT_MAIN("hostlist", NULL, NULL, lists_expand_and_compress, bad_lists_are_refused,
             topologies_give_distances)
