/* matchbench certify: run the cases on each target, and give it a verdict under a profile. */
#include "cli/certify_print.h"
#include "cli/certify_summary.h"
#include "cli/certify_target.h"
#include "cli/command.h"
#include "support/memory.h"
#include <stdlib.h>

static void print_next_steps(const struct mb_judgement *judgements, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (json_array_size(judgements[i].result.verdict.defects) == 0)
            continue;
        puts(
            "Next: 'matchbench advise TARGET' searches for settings that avoid a defect. Beside "
            "the\n"
            "report, waivers.ini is a draft for accepting one, and bug-reports/ is ready to send.");
        return;
    }
}

static int certify_all(struct mb_certify_setup *setup, int argc, char **argv)
{
    mb_shared_find_targets(&setup->shared);
    struct mb_certification certification;
    int status = mb_certification_begin(&certification, setup, argc, argv);
    if (status != MB_EXIT_OK)
        return status;
    const struct mb_words *targets = &setup->shared.targets;
    struct mb_judgement *judgements =
        mb_memory_or_exit(calloc(targets->count + 1, sizeof *judgements));
    size_t done = 0;
    for (bool written = true; written && done < targets->count && !mb_interrupted(); done++) {
        mb_certification_judge(&certification, targets->items[done], &judgements[done]);
        written = mb_certification_record(&certification, &judgements[done]);
    }
    for (size_t i = 0; i < done; i++) {
        putchar('\n');
        mb_certify_summary_print(&judgements[i], setup->applications, setup->verbose);
    }
    putchar('\n');
    print_next_steps(judgements, done);
    for (size_t i = 0; i < done; i++)
        mb_judgement_free(&judgements[i]);
    free(judgements);
    return mb_certification_end(&certification, false);
}

MB_COMMAND(certify, "check that targets keep their rules, and give each a verdict")
{
    static struct mb_certify_setup setup;
    const struct mb_usage usage = {
        .operands = "[[NAME=]TARGET...]",
        .description =
            "Check each target against the rules, and give it a verdict with its defects.\n"
            "With no target, take all that `matchbench info` finds.",
        .examples = "matchbench certify shm 'ofi:tcp;ofi_rxm' mpi\n"
                    "# two groups of cases, with a fixed seed\n"
                    "matchbench certify mpi:mpich --only probe,cancel --seed 1\n"
                    "# two named libraries, and whether their defects touch a program\n"
                    "matchbench certify old=mpi:mpich new=mpi:/opt/mpich --application ./solver\n"
                    "# between two hosts, under the site's own profile\n"
                    "matchbench certify verbs --launcher 'srun -N2 -n {n}' --profile site.ini",
    };
    mb_certify_setup_parse(argc, argv, usage, &setup);
    int status = mb_certify_setup_load(&setup);
    if (status == MB_EXIT_OK && setup.rules)
        mb_certify_print_rules();
    else if (status == MB_EXIT_OK && setup.shared.list)
        mb_certify_print_list(&setup.options);
    else if (status == MB_EXIT_OK)
        status = certify_all(&setup, argc, argv);
    mb_certify_setup_free(&setup);
    return status;
}
