/* The forms of a call, and its requests. */
#include "conformance/generator/writer.h"
#include <ctype.h>

const char *mb_write_function(struct mb_script_writer *w, const char *verb, enum mb_step_form form)
{
    const char *prefix = form == MB_MPI_PARTITIONED             ? "P"
                         : form != MB_MPI_NONBLOCKING           ? ""
                         : w->step->verb->area == MB_MPI_ACCESS ? "R"
                                                                : "I";
    return mb_write_text(w, "MPI_%s%c%s%s%s", prefix, *prefix != '\0' ? tolower(*verb) : *verb,
                         verb + 1, form >= MB_MPI_PERSISTENT ? "_init" : "",
                         w->step->is.large ? "_c" : "");
}

void mb_write_issue(struct mb_script_writer *w, struct mb_script_line *line, int which)
{
    struct mb_write_step *step = w->step;
    enum mb_step_form form = step->is.form;
    if (form == MB_MPI_BLOCKING && which == 1)
        return;
    if (step->requests[which].kind == MB_ARG_END)
        step->requests[which] = mb_write_var(w, MB_VAR_REQUEST);
    step->requesting[which] |= line->ranks;
    if (form == MB_MPI_PARTITIONED ||
        (form == MB_MPI_PERSISTENT && step->verb->area != MB_MPI_MESSAGE))
        APPEND(line, NAME("MPI_INFO_NULL"));
    APPEND(line, OUT(step->requests[which]));
    /* A request that is restarted has been made already. */
    w->script->line_count -= form >= MB_MPI_PERSISTENT && step->round > 0;
}

void mb_write_start(struct mb_script_writer *w, int which)
{
    struct mb_write_step *step = w->step;
    if (step->is.form >= MB_MPI_PERSISTENT && step->requesting[which] != 0)
        CALL(step->requesting[which], MPI_Start, OUT(step->requests[which]));
}

void mb_write_wait(struct mb_script_writer *w, int which)
{
    struct mb_write_step *step = w->step;
    unsigned ranks = step->requesting[which];
    bool receives = which == 0 || step->verb->area == MB_MPI_SHIFT;
    struct mb_script_arg status = receives ? OUT(step->status) : NAME("MPI_STATUS_IGNORE");
    if (ranks != 0 && step->is.polled)
        CALL(ranks, MPI_Test, OUT(step->requests[which]), OUT(w->flag), status)->kind =
            MB_LINE_POLL;
    else if (ranks != 0)
        CALL(ranks, MPI_Wait, OUT(step->requests[which]), status);
}
