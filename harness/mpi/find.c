/* Finding an MPI library's compiler wrapper and launcher. */
#include "harness/mpi/find.h"
#include "harness/host/system.h"
#include "impl/util/text.h"
#include "support/globs.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_LINKS 8

bool mb_mpi_is_target(const char *target)
{
    return mb_target_family(target) == MB_FAMILY_MPI;
}

/* The name of the target's mpicc, to be found on the PATH unless it has a slash. */
static mb_status name_mpicc(const char *target, struct mb_path *name)
{
    static const char *const known[] = {"mpi", "mpi:openmpi", "mpi:mpich", NULL};
    if (strcmp(target, "mpi") == 0)
        return mb_path_format(name, "mpicc");
    if (strchr(target, '/') != NULL)
        return mb_path_format(name, "%s/bin/mpicc", target + 4);
    const char *nearest = mb_text_nearest(target, known);
    if (strcmp(target, nearest) == 0)
        return mb_path_format(name, "mpicc.%s", target + 4);
    return mb_fail(
        MB_ERR_ARG,
        "no such target '%s': an MPI library is mpi, mpi:openmpi, mpi:mpich or mpi:/PREFIX%s",
        target, mb_text_hint(target, known).text);
}

/* Debian chooses mpicc and mpiexec separately, so follow mpicc's links to a name such as
 * mpicc.mpich, which says whose it is. */
static struct mb_path name_by_library(const struct mb_path *mpicc)
{
    struct mb_path path = *mpicc;
    for (int i = 0; i < MOST_LINKS; i++) {
        if (strncmp(strrchr(path.text, '/'), "/mpicc.", strlen("/mpicc.")) == 0)
            return path;
        struct mb_path link = {""};
        if (readlink(path.text, link.text, sizeof link.text - 1) <= 0 || link.text[0] != '/')
            break;
        path = link;
    }
    return *mpicc;
}

static bool find_mpiexec_beside(const struct mb_path *mpicc, struct mb_path *mpiexec)
{
    static const char *const names[] = {"mpiexec", "mpirun"};
    const char *base = strrchr(mpicc->text, '/');
    for (size_t i = 0; base != NULL && i < MB_COUNT(names); i++) {
        struct mb_path name;
        if (mb_path_format(&name, "%.*s/%s%s", (int)(base - mpicc->text), mpicc->text, names[i],
                           strchrnul(base, '.')) == MB_OK &&
            mb_program_find(name.text, mpiexec))
            return true;
    }
    mpiexec->text[0] = '\0';
    return false;
}

static bool find_mpicc(const char *name, struct mb_path *mpicc)
{
    struct mb_path found;
    bool exists = mb_program_find(name, &found);
    *mpicc = exists ? name_by_library(&found) : (struct mb_path){""};
    return exists;
}

mb_status mb_mpi_find(const char *target, const struct mb_site *site, struct mb_mpi_library *mpi)
{
    struct mb_path name;
    mb_status status = name_mpicc(target, &name);
    if (status != MB_OK)
        return status;
    if (!find_mpicc(name.text, &mpi->mpicc) && site->mpicc == NULL)
        return mb_fail(MB_ERR_UNAVAILABLE, "%s: there is no %s%s", target, name.text,
                       strchr(name.text, '/') != NULL ? "" : " on the PATH");
    find_mpiexec_beside(&mpi->mpicc, &mpi->mpiexec);
    if (site->mpicc != NULL) {
        struct mb_path beside;
        mb_path_format(&name, "%.*s", (int)strcspn(site->mpicc, " "), site->mpicc);
        if (find_mpicc(name.text, &mpi->mpicc) && strcmp(target, "mpi") == 0 &&
            find_mpiexec_beside(&mpi->mpicc, &beside))
            mpi->mpiexec = beside;
    }
    if (mpi->mpiexec.text[0] == '\0' && site->launcher == NULL)
        return mb_fail(MB_ERR_UNAVAILABLE, "%s: it has no mpiexec; give --launcher", target);
    mpi->is_hydra = realpath(mpi->mpiexec.text, name.text) != NULL &&
                    strstr(strrchr(name.text, '/'), "hydra") != NULL;
    return MB_OK;
}

bool mb_mpi_is_same(const struct mb_mpi_library *a, const struct mb_mpi_library *b)
{
    struct mb_path left;
    struct mb_path right;
    return realpath(a->mpicc.text, left.text) != NULL &&
           realpath(b->mpicc.text, right.text) != NULL && strcmp(left.text, right.text) == 0;
}
