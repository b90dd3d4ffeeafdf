/* Names a node's type after its CPU, its cores and a fingerprint of the rest. */
#include "roofs/node_type.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "common/memory.h"
#include "common/suggest.h"
#include "roofs/kernels.h"

mproof_status mproof_topology_load(hwloc_topology_t *out)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return mproof_fail(MPROOF_ERR_NOMEM, "no memory for the node's topology");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    /* That back end visits every CPU in turn, which is slow on a busy node, and adds nothing. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(topology) != 0) {
        mproof_say("cannot read the node's topology: %s", strerror(errno));
        hwloc_topology_destroy(topology);
        return MPROOF_ERR_SYSTEM;
    }
    *out = topology;
    return MPROOF_OK;
}

static const char *cpu_fact(hwloc_topology_t topology, const char *name)
{
    hwloc_obj_t object = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
    for (; object; object = object->parent)
        if (hwloc_obj_get_info_by_name(object, name))
            return hwloc_obj_get_info_by_name(object, name);
    return "";
}

static uLong mix(uLong hash, uint64_t number)
{
    return crc32(hash, (const Bytef *)&number, sizeof(number));
}

static uint32_t fingerprint(hwloc_topology_t topology)
{
    static const char *const facts[] = {"CPUVendor", "CPUFamilyNumber", "CPUModelNumber",
                                        "CPUModel",  "CPUImplementer",  "CPUPart"};
    static const hwloc_obj_type_t parts[] = {
        HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE,
        HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE,     HWLOC_OBJ_PU};

    uLong hash = 0;
    for (size_t i = 0; i < sizeof(facts) / sizeof(*facts); i++) {
        const char *fact = cpu_fact(topology, facts[i]);
        hash = crc32(hash, (const Bytef *)fact, strlen(fact) + 1);
    }
    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
        hwloc_obj_t first = hwloc_get_obj_by_type(topology, parts[i], 0);
        hash = mix(hash, hwloc_get_nbobjs_by_type(topology, parts[i]));
        if (first && hwloc_obj_type_is_cache(parts[i]))
            hash = mix(hash, first->attr->cache.size);
    }
    /* A hypervisor may hide instruction sets. */
    for (size_t i = 0; mproof_flop_kernel(i); i++)
        hash = mix(hash, mproof_flop_kernel(i)->vector_bits);
    /*
     * The memory size hints at how many channels are filled. It is rounded, because nodes of one
     * type report slightly different sizes.
     */
    return mix(hash, lround(2 * log2(1.0 + (double)hwloc_get_root_obj(topology)->total_memory)));
}

/* "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz" becomes "intel-xeon-gold-6148-". */
static void write_slug(const char *cpu, char *slug)
{
    char *words = mproof_format("%.*s", (int)strcspn(cpu, "@"), cpu), *rest = words;
    for (char *letter = words; *letter; letter++)
        *letter = isascii(*letter) && isalnum(*letter) ? (char)tolower(*letter) : ' ';
    for (char *word; (word = strsep(&rest, " "));)
        if (*word && !mproof_choice_find("r|tm|cpu|processor", word, strlen(word)))
            slug += sprintf(slug, "%s-", word);
    free(words);
}

/* Where instances differ, as on a hybrid CPU, this is their mean. */
static struct mproof_cache describe_cache(hwloc_topology_t topology, hwloc_obj_type_t level,
                                          uint32_t cores)
{
    double bytes = 0, count = hwloc_get_nbobjs_by_type(topology, level);
    for (hwloc_obj_t cache = NULL; (cache = hwloc_get_next_obj_by_type(topology, level, cache));)
        bytes += (double)cache->attr->cache.size;
    return bytes ? (struct mproof_cache){round(bytes / count), (uint32_t)ceil(cores / count)}
                 : (struct mproof_cache){0};
}

struct mproof_node_type mproof_node_type_of(hwloc_topology_t topology)
{
    struct mproof_node_type type = {0};
    struct utsname system = {0};
    uname(&system);
    const char *model = cpu_fact(topology, "CPUModel");
    snprintf(type.cpu, sizeof(type.cpu), "%s", *model ? model : system.machine);
    type.cores = hwloc_get_nbobjs_by_depth(topology,
                                           hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE));
    static const hwloc_obj_type_t caches[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                              HWLOC_OBJ_L3CACHE};
    for (int level = 0; level < MPROOF_SIZED_CACHES; level++)
        type.caches[level] = describe_cache(topology, caches[level], type.cores);

    char slug[sizeof(type.cpu) + 1] = "";
    write_slug(type.cpu, slug);
    snprintf(type.name, sizeof(type.name), "%s%uc-%06x", slug, type.cores,
             fingerprint(topology) & 0xffffff);
    return type;
}

bool mproof_is_node_type_name(const char *text)
{
    return !fnmatch("*[0-9]c-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]", text, FNM_CASEFOLD);
}
