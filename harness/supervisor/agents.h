/* Agents: one process on each host, which starts ranks there on request. They let jobs run on
 * chosen hosts where the launcher cannot choose. MPI ranks need their own launcher instead. */
#ifndef MB_HARNESS_SUPERVISOR_AGENTS_H
#define MB_HARNESS_SUPERVISOR_AGENTS_H

#include "harness/job.h"

/* Have the site's launcher start an agent for each of these hosts. Those that do not call get one
 * more launch, and are then left out. names must outlive the agents. */
mb_status mb_agents_start(const struct mb_site *site, const char *const *names, int count,
                          struct mb_agents **agents);

/* Whether a host has no agent, though the launcher may never have been asked to put one there. */
bool mb_agents_passed_over(const struct mb_agents *agents, const char *name);

/* Have the agents of the site's hosts start the monitors of a job. A child process may call this,
 * so long as no other has a job on those hosts. */
mb_status mb_agents_order(const struct mb_site *site, int ranks, json_t *environment);

/* agents may be NULL. */
void mb_agents_stop(struct mb_agents *agents);

#endif
