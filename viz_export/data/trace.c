/* The time series as a Chrome trace: one process for the job and one for each node. */
#include <jansson.h>
#include <math.h>

#include "viz_export/data/formats.h"
#include "viz_export/summary.h"

static void write_process(FILE *out, size_t process, const char *name)
{
    fprintf(out, "%s\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%zu,\"args\":{\"name\":",
            process > 1 ? "," : "", process);
    json_t *text = json_string(name);
    json_dumpf(text, out, JSON_ENCODE_ANY);
    json_decref(text);
    fputs("}}", out);
}

static void write_counter(FILE *out, size_t process, const char *name, double seconds, double value)
{
    char microseconds[MPROOF_NUMBER_BYTES + 1], number[MPROOF_NUMBER_BYTES + 1];
    if (!isfinite(value))
        return;
    *mproof_json_number(microseconds, round(seconds * 1e6)) = '\0';
    *mproof_json_number(number, value) = '\0';
    fprintf(out, ",\n{\"name\":\"%s\",\"ph\":\"C\",\"pid\":%zu,\"ts\":%s,\"args\":{\"value\":%s}}",
            name, process, microseconds, number);
}

static void write_intervals(FILE *out, const struct mproof_interval *rows, size_t count,
                            const struct mproof_dot *job)
{
    const char *flops = mproof_flops_are_rough(job) ? "GFLOP/s (estimate)" : "GFLOP/s";
    const char *dram = job->dram_estimated ? "DRAM GB/s (estimate)" : "DRAM GB/s";
    for (const struct mproof_interval *at = rows; at < rows + count; at++) {
        size_t process = at->node ? at->node_row + 2 : 1;
        bool last = at + 1 == rows + count || at[1].node != at->node;
        /* A counter holds its value until the next, so the last is repeated where it ends. */
        for (int end = 0; end <= last; end++) {
            double seconds = at->start_seconds + end * at->seconds;
            write_counter(out, process, flops, seconds, at->gflops);
            write_counter(out, process, dram, seconds, at->dram_gbytes_per_s);
            write_counter(out, process, "MPI %", seconds, 100 * at->mpi_share);
        }
    }
}

void mproof_trace_series(FILE *out, const struct mproof_analysis *analysis)
{
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    write_process(out, 1, "whole job");
    for (size_t i = 0; i < analysis->nodes.count; i++)
        write_process(out, i + 2, analysis->nodes.rows[i].dot.name);
    write_intervals(out, analysis->series.rows, analysis->series.count, &analysis->job.dot);
    write_intervals(out, analysis->node_series.rows, analysis->node_series.count,
                    &analysis->job.dot);
    fputs("\n]}\n", out);
}
