/* Roofs that other programs and commands wrote, turned into the JSON of a roofs file. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define MPROOF_ROOFS_FORMATS                                                                 \
    "expected is a roofs file as mproof roofs --json writes it, the output of mproof merge " \
    "--json, the Empirical Roofline Toolkit's roofline.json, or the CARM Tool's NAME_roofline.csv"

/*
 * The Empirical Roofline Toolkit's roofline.json, the output of mproof merge --json, or a list of
 * roofs from that. Other JSON is returned as it is. The caller owns a reference to the result.
 */
json_t *mproof_roofs_from_json(json_t *root);

bool mproof_is_carm_csv(const char *text);

/* NULL sets `fault`, which the caller frees. The text is overwritten. */
json_t *mproof_roofs_from_carm_csv(char *text, char **fault);
