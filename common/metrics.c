/* The names of metrics and of their sources. */
#include "common/metrics.h"

#define INFO(id, name, unit, meaning) [MPROOF_##id] = {name, unit, meaning},
const struct mproof_metric_info mproof_metrics[MPROOF_METRIC_COUNT] = {
    MPROOF_BASIC_METRICS(INFO) MPROOF_DETAIL_METRICS(INFO)};

const char *const mproof_source_names[MPROOF_SOURCE_COUNT] = {
    [MPROOF_SOURCE_PAPI] = "papi",     [MPROOF_SOURCE_SOFTWARE] = "software",
    [MPROOF_SOURCE_UNCORE] = "uncore", [MPROOF_SOURCE_CORE] = "core",
    [MPROOF_SOURCE_MODEL] = "model",   [MPROOF_SOURCE_MIXED] = "mixed",
};
