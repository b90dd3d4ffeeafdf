/*
 * Sets a roofs file beside a run's own roofs. Every guess is an analogy with the run's own node, so
 * that this node, however little a file says of it, comes out as itself.
 */
#include "merge/comparison/target.h"

#include <string.h>
#include <sys/param.h>

#include "merge/statistics/node_roofs.h"

enum {
    WIDEST_BITS = 512
};

/* One of the job's nodes, and the node that would replace it. */
struct pair {
    const struct mproof_type_row *type;
    const struct mproof_roofs *curves; /* of that type */
    const struct mproof_roofs_section *section;
    uint32_t used, new_used; /* cores */
    uint32_t most_used;      /* on any node of the job */
    const struct mproof_node_roofs *before, *after;
    uint32_t widest_before, widest_after; /* in bits */
};

static void guess(struct mproof_target *target, const char *text)
{
    for (size_t i = 0; i < target->guesses.count; i++)
        if (!strcmp(target->guesses.rows[i], text))
            return;
    MPROOF_APPEND(target->guesses, text);
}

static const struct mproof_roof *find(const struct mproof_node_roofs *node, const char *name)
{
    const struct mproof_roofs roofs = {.rows = node->roofs.rows, .count = node->roofs.count};
    return name ? mproof_roofs_find(&roofs, name) : NULL;
}

static int width_of(uint32_t vector_bits)
{
    int width = 0;
    while (width < MPROOF_WIDEST && mproof_vector_bits(width) < vector_bits)
        width++;
    return width;
}

static int precision_of(const struct mproof_roof *peak)
{
    return peak->precision_bits == 32 ? MPROOF_SINGLE : MPROOF_DOUBLE;
}

static bool states_width(const struct mproof_roof *peak)
{
    return peak->precision_bits && peak->vector_bits != MPROOF_UNSTATED_WIDTH;
}

/* A node that lists no vector peak is not taken to be without vectors. */
static uint32_t widest_of(const struct mproof_node_roofs *node)
{
    uint32_t widest = 0;
    for (const struct mproof_roof *roof = node->roofs.rows;
         roof < node->roofs.rows + node->roofs.count; roof++)
        if (roof->kind == MPROOF_ROOF_COMPUTE && states_width(roof))
            widest = MAX(widest, roof->vector_bits);
    return widest ? mproof_vector_bits(width_of(widest)) : WIDEST_BITS;
}

static bool has_fma(const struct mproof_node_roofs *node)
{
    for (size_t i = 0; i < node->roofs.count; i++)
        if (node->roofs.rows[i].fused)
            return true;
    return false;
}

/* The run's own peak, as if its vectors were at least that wide. */
static double widened_peak(const struct pair *pair, int precision, int width, bool fused)
{
    return pair->before->peaks[precision][width][fused].gflops *
           fmax((double)mproof_vector_bits(width) / pair->widest_before, 1);
}

/* Cores differ far more in the width of their vectors than in their clocks. */
static int likeliest_width(const struct pair *pair, const struct mproof_roof *peak)
{
    int best = MPROOF_WIDEST;
    double least_miss = INFINITY;
    for (int width = MPROOF_WIDEST; width > 0; width--) {
        double own = widened_peak(pair, precision_of(peak), width, peak->fused) / pair->used;
        double miss = fabs(log(peak->rate / pair->new_used / own));
        best = miss < least_miss ? width : best;
        least_miss = fmin(miss, least_miss);
    }
    return best;
}

static uint32_t most_cores_of(const struct mproof_roofs *roofs, const char *name)
{
    uint32_t most = 0;
    for (size_t i = 0; i < roofs->count; i++)
        if (!strcasecmp(roofs->rows[i].name, name))
            most = MAX(most, roofs->rows[i].cores);
    return most;
}

/* A roof given for one number of cores changes with that number as the run's own does. */
static double rate_for_cores(const struct pair *pair, const struct mproof_roof *roof,
                             struct mproof_target *target)
{
    const struct mproof_roofs *given = &pair->section->roofs;
    uint32_t from = roof->cores ?: pair->most_used, to = pair->new_used;
    if (most_cores_of(given, roof->name) !=
        roof->cores) /* it has a curve, which rises from `roof` */
        return mproof_roofs_rate(given, roof->name, to);
    if (from == to)
        return roof->rate;

    const char *twin = roof->name;
    if (roof->kind == MPROOF_ROOF_COMPUTE)
        twin =
            pair->before->peaks[precision_of(roof)][width_of(roof->vector_bits)][roof->fused].name;
    double in_proportion = roof->rate * to / from;
    bool is_shared = !mproof_roof_is_per_core(roof);
    if (is_shared)
        guess(target,
              mproof_kept_text("The %s bandwidth for %u core%s is guessed from that for %u.",
                               roof->name, to, to == 1 ? "" : "s", from));
    if (twin && most_cores_of(pair->curves, twin) >= MAX(from, to))
        return roof->rate * mproof_roofs_rate(pair->curves, twin, to) /
               mproof_roofs_rate(pair->curves, twin, from);
    /* A few cores draw more than their part of a shared roof: about what they draw here. */
    return is_shared && to < from
               ? fmax(in_proportion, fmin(roof->rate, mproof_roofs_rate(pair->curves, twin, to)))
               : in_proportion;
}

static const struct mproof_node_roofs *new_roofs(const struct pair *pair,
                                                 struct mproof_target *target)
{
    const struct mproof_roofs *given = &pair->section->roofs;
    struct mproof_roofs points = {0};
    for (const struct mproof_roof *row = given->rows; row < given->rows + given->count; row++) {
        if (row != mproof_roofs_find(given, row->name))
            continue;
        struct mproof_roof point = *row;
        mproof_roof_inherit(&point, mproof_roofs_find(pair->curves, row->name));
        point.rate = rate_for_cores(pair, &point, target);
        point.cores = pair->new_used;
        mproof_roofs_add(&points, &point);
    }
    const struct mproof_node_roofs *roofs = mproof_node_roofs_of(&points, pair->new_used);
    mproof_roofs_free(&points);
    return roofs;
}

/* The file's nearest peak stands to the one asked for as they do on the run's own node. */
static struct mproof_peak_change change_peak(const struct pair *pair, int precision, int width,
                                             bool fused)
{
    const struct mproof_peak *own = &pair->before->peaks[precision][width][fused];
    struct mproof_peak_change change = {own->gflops, own->gflops * pair->new_used / pair->used,
                                        own->name, true};
    const struct mproof_roof *nearest =
        find(pair->after, pair->after->peaks[precision][width][fused].name);
    if (!nearest || !own->name)
        return change;
    int its_width =
        states_width(nearest) ? width_of(nearest->vector_bits) : likeliest_width(pair, nearest);
    int usable = MIN(width, states_width(nearest) ? width_of(pair->widest_after) : its_width);
    change.after = nearest->rate *
                   widened_peak(pair, precision, usable, fused && has_fma(pair->after)) /
                   widened_peak(pair, precision_of(nearest), its_width, nearest->fused);
    change.is_guessed = strcasecmp(nearest->name, own->name) != 0 &&
                        !(states_width(nearest) && precision_of(nearest) == precision &&
                          its_width == width && !!nearest->fused == fused);
    return change;
}

static bool lacks_l3(const struct mproof_roofs_section *section)
{
    return section->roofs.caches[MPROOF_LEVEL_L2].bytes &&
           !section->roofs.caches[MPROOF_LEVEL_L3].bytes &&
           mproof_roofs_find(&section->roofs, "L2") && !mproof_roofs_find(&section->roofs, "L3");
}

/* NaN for a level that the run's own node has no roof for. */
static double new_bandwidth(const struct pair *pair, int level, struct mproof_target *target)
{
    const double *own = pair->before->gbytes_per_s, *given = pair->after->gbytes_per_s;
    if (!isnan(given[level]) || isnan(own[level]))
        return given[level];
    if (level == MPROOF_LEVEL_L3 && lacks_l3(pair->section))
        return INFINITY;
    if (level == MPROOF_LEVEL_HBM && !isnan(given[MPROOF_LEVEL_DRAM])) {
        guess(target, "The file has no HBM roof, so that traffic is taken to go to DRAM.");
        return given[MPROOF_LEVEL_DRAM];
    }
    target->bandwidth_is_guessed[level] = true;
    if (level >= MPROOF_LEVEL_HBM)
        return mproof_roofs_rate(pair->curves, mproof_level_names[level], pair->new_used);
    /* Caches run with the cores' clock, of which the scalar peak tells. */
    struct mproof_peak_change scalar = change_peak(pair, MPROOF_DOUBLE, 0, true);
    return own[level] *
           (scalar.name ? scalar.after / scalar.before : (double)pair->new_used / pair->used);
}

/* Ranks are taken to be spread over as many caches as they can be. */
static double bytes_in_use(struct mproof_cache cache, uint32_t used, uint32_t whole)
{
    double instances = ceil(mproof_ratio(MAX(whole, used), cache.cores));
    return cache.bytes > 0 ? cache.bytes * mproof_at_most(instances, used) : NAN;
}

struct sums {
    double before, after;
};

/* The sum is unknown if either size is. */
static void add_cache(const struct pair *pair, int level, int new_level, struct sums *sums,
                      struct mproof_target *target)
{
    struct mproof_cache own = pair->type->caches[level],
                        given = pair->section->roofs.caches[new_level];
    uint32_t whole = pair->section->cores ?: pair->type->cores;
    if (given.bytes && !given.cores) {
        given.cores = given.bytes == own.bytes       ? own.cores
                      : new_level == MPROOF_LEVEL_L3 ? whole
                                                     : 1;
        guess(target,
              mproof_kept_text(
                  "The file does not say how many cores share the %s cache; that is guessed as %u.",
                  mproof_level_names[new_level], given.cores));
    }
    sums->before += bytes_in_use(own, pair->used, pair->type->cores);
    sums->after += bytes_in_use(given, pair->new_used, whole);
}

/* A job that filled its nodes fills the new ones too; any other keeps its number of cores. */
static uint32_t cores_on_target(uint32_t used, uint32_t whole, uint32_t new_whole)
{
    if (!new_whole)
        return used;
    return whole && used >= whole ? (uint32_t)round((double)used * new_whole / whole)
                                  : MIN(used, new_whole);
}

static struct pair pair_up(const struct mproof_analysis *measured, size_t node,
                           const struct mproof_roofs_section *section, uint32_t most_used,
                           struct mproof_target *target)
{
    size_t type = measured->nodes.rows[node].type_row;
    struct pair pair = {
        .type = &measured->profile->types.rows[type],
        .curves = &measured->workspace->curves[type],
        .section = section,
        .used = (uint32_t)measured->nodes.rows[node].cores,
        .most_used = most_used,
    };
    pair.new_used = cores_on_target(pair.used, pair.type->cores, section->cores);
    pair.before = mproof_node_roofs_at(measured, node, pair.used);
    pair.after = new_roofs(&pair, target);
    pair.widest_before = widest_of(pair.before);
    pair.widest_after = widest_of(pair.after);
    return pair;
}

static void add_peaks(const struct pair *pair, struct mproof_target *target)
{
    for (int precision = 0; precision < MPROOF_PRECISIONS; precision++)
        for (int width = 0; width < MPROOF_WIDTHS; width++)
            for (int fused = 0; fused < 2; fused++) {
                struct mproof_peak_change *sum = &target->peaks[precision][width][fused];
                struct mproof_peak_change term = change_peak(pair, precision, width, fused);
                *sum =
                    (struct mproof_peak_change){sum->before + term.before, sum->after + term.after,
                                                term.name, sum->is_guessed || term.is_guessed};
            }
}

struct mproof_target mproof_target_of(const struct mproof_analysis *measured,
                                      const struct mproof_roofs_section *section)
{
    struct mproof_target target = {0};
    const struct mproof_node_summary *nodes = measured->nodes.rows;
    uint32_t most_used = 0;
    for (size_t i = 0; i < measured->nodes.count; i++)
        most_used = MAX(most_used, (uint32_t)nodes[i].cores);

    struct sums levels[MPROOF_LEVEL_COUNT] = {0}, l2 = {0}, last = {0};
    struct pair pair = {0};
    for (size_t i = 0; i < measured->nodes.count; i++) {
        if (!i || nodes[i].type_row != nodes[i - 1].type_row ||
            nodes[i].cores != nodes[i - 1].cores)
            pair = pair_up(measured, i, section, most_used, &target);
        target.cores += pair.new_used;
        add_peaks(&pair, &target);
        for (int level = 0; level < MPROOF_LEVEL_COUNT; level++) {
            levels[level].before += pair.before->gbytes_per_s[level];
            levels[level].after += new_bandwidth(&pair, level, &target);
        }
        add_cache(&pair, MPROOF_LEVEL_L2, MPROOF_LEVEL_L2, &l2, &target);
        add_cache(&pair,
                  pair.type->caches[MPROOF_LEVEL_L3].bytes > 0 ? MPROOF_LEVEL_L3 : MPROOF_LEVEL_L2,
                  lacks_l3(section) ? MPROOF_LEVEL_L2 : MPROOF_LEVEL_L3, &last, &target);
    }
    target.more_cores = target.cores / measured->job.cores;
    for (int level = 0; level < MPROOF_LEVEL_COUNT; level++)
        target.bandwidth[level] = levels[level].after / levels[level].before;
    target.l2_size = l2.after / l2.before;
    target.last_cache_size = last.after / last.before;

    if (!section->cores && section->roofs.count)
        guess(&target,
              mproof_kept_text("The file has no \"cores\", so its rates are taken for those "
                               "of the %u that the job used on a node.",
                               most_used));
    if (section->counts_threads)
        guess(&target, mproof_kept_text("The node is taken to have %u core%s, as the file's "
                                        "benchmark had that many threads.",
                                        section->cores, section->cores == 1 ? "" : "s"));
    return target;
}
