/* Declaring the cases that call MPI. Their bodies are in site/, which each library's own mpicc
 * builds at run time, one folder at a time. Their names, rules and planted faults are declared in
 * this folder, since the supervisor needs them before any MPI library is loaded. */
#ifndef MB_CONFORMANCE_CASES_MPI_DECLARE_H
#define MB_CONFORMANCE_CASES_MPI_DECLARE_H

#include "conformance/faults/fault.h"
#include "conformance/rank/case.h"

/* The case mpi_FOLDER/id, whose body is MB_MPI_BODY(id) in site/FOLDER/. */
#define MB_MPI_CASE(folder, id, ...)                                                               \
    MB_CASE(mpi_##folder, id, .site = #folder, .only = MB_OF_MPI, .no_exchange_after = true,       \
            __VA_ARGS__)                                                                           \
    {                                                                                              \
        mb_case_site_function(c, "mb_mpi_body_" #id)(c);                                           \
    }

/* A row for MB_RULES(): the rule mpi_FOLDER.id, which the standard promises to correct programs. */
#define MB_MPI_RULE(folder, rule_id, section, version, sentence)                                   \
    {                                                                                              \
        .id = "mpi_" #folder "." #rule_id, .text = (sentence), .cites = "MPI 4.1 §" section,       \
        .since = (version), .required = MB_OF_MPI                                                  \
    }

/* The same for what it does not promise. */
#define MB_MPI_ADVISORY(folder, rule_id, section, version, sentence)                               \
    {                                                                                              \
        .id = "mpi_" #folder "." #rule_id, .text = (sentence), .cites = "MPI 4.1 §" section,       \
        .since = (version)                                                                         \
    }

/* A row for MB_FAULTS(): the fault mpi_FOLDER/id, which is PLANTED(id) in site/FOLDER/faults/.
 * cases names, with commas, every case that it makes fail. */
#define MB_MPI_FAULT(folder, id, cases, sentence)                                                  \
    {                                                                                              \
        .name = "mpi_" #folder "/" #id, .what = (sentence), .suspects = (cases), .site = #folder   \
    }

#endif
