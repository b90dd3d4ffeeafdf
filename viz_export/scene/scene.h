/* What one roofline shows. The chart, the terminal and gnuplot all draw from this. */
#pragma once

#include "merge/comparison/changes.h"
#include "viz_export/draw/axes.h"

/* One run, or several to be laid over each other. Charts of a single run show the first. */
struct mproof_runs {
    const struct mproof_run *rows;
    size_t count;
    const struct mproof_comparison *comparison; /* NULL for a single run */
};

enum mproof_scope {
    MPROOF_SCOPE_TYPES, /* each node type of each run, with its phases */
    MPROOF_SCOPE_PHASES,
    MPROOF_SCOPE_FUNCTIONS,
    MPROOF_SCOPE_LOOPS,
    MPROOF_SCOPE_NODES,
    MPROOF_SCOPE_RANKS,
    MPROOF_SCOPE_COUNT,
};

enum mproof_view {
    MPROOF_VIEW_DRAM,
    MPROOF_VIEW_CACHE_AWARE,
    MPROOF_VIEW_HIERARCHICAL,
    MPROOF_VIEW_COUNT,
};

struct mproof_choice {
    const char *word; /* on the command line and in the page's ids */
    const char *title;
};
extern const struct mproof_choice mproof_scopes[MPROOF_SCOPE_COUNT];
extern const struct mproof_choice mproof_views[MPROOF_VIEW_COUNT];

/* Dots that lie under the same roofs. */
struct mproof_scene_series {
    const char *name;
    const char *type; /* NULL for a mix of types */
    double cores;
    struct mproof_ceilings roofs;
    double scale; /* the part of those roofs that is theirs */
    const struct mproof_dot *example;
};

struct mproof_scene_roof {
    const struct mproof_roof *roof;
    size_t series;
    double rate;
    const char *label; /* as in "DRAM 41.2 GB/s" */
    bool flat;         /* it is a compute roof */
    bool applies;      /* it bounds the series' work in this view */
    bool hidden;
    struct mproof_xy ends[2]; /* from left to right, as intensity and GFLOP/s */
    bool drawn;               /* it is not hidden, and a part of it lies within the axes */
};

struct mproof_scene_dot {
    const struct mproof_dot *dot;
    const char *label; /* NULL if another dot carries it */
    const char *node;  /* of a rank */
    size_t row;        /* in the scope's list; SIZE_MAX if the first run has no such row */
    size_t series;
    double time_share;
    bool whole;
    bool outside; /* a point that was measured elsewhere */
    bool minor;   /* so little of the time that it neither stretches the axes nor gets a label */
    /* NaN if the view has no mark for a level; infinite if the dot moved nothing there. */
    double intensities[MPROOF_LEVEL_COUNT];
    struct mproof_xy at;   /* of its outermost mark, as intensity and GFLOP/s */
    struct mproof_xy from; /* where its arrow starts; all zeros if it has none */
};

struct mproof_scene {
    enum mproof_scope scope;
    enum mproof_view view;
    const char *heading, *note;
    const char *note_on_all; /* the same without the count of dots that lie outside the axes */
    const char *why_empty;   /* NULL if there are dots */
    struct mproof_range x, y;
    struct mproof_scene_series series[MPROOF_SERIES_COLOURS];
    size_t series_count, series_left_out;
    MPROOF_LIST(struct mproof_scene_roof) roofs;
    MPROOF_LIST(struct mproof_scene_dot) dots;
    bool retimed;      /* the rates are over the time outside MPI */
    size_t candidates; /* how many dots there would be with no limit */
};

bool mproof_scope_exists(struct mproof_runs runs, enum mproof_scope scope);
enum mproof_scope mproof_work_scope(const struct mproof_analysis *analysis);
enum mproof_scope mproof_default_scope(struct mproof_runs runs);
enum mproof_view mproof_default_view(struct mproof_runs runs);

struct mproof_scene *mproof_scene_make(struct mproof_runs runs, enum mproof_scope scope,
                                       enum mproof_view view);

/* An end that is NaN or 0 stays as it was chosen. */
void mproof_scene_set_ranges(struct mproof_scene *scene, struct mproof_range x,
                             struct mproof_range y);

/* Fills in the dot's intensities and its place. False if it has no mark in this view. */
bool mproof_scene_place(const struct mproof_scene *scene, struct mproof_scene_dot *dot);

bool mproof_scene_contains(const struct mproof_scene *scene, struct mproof_xy point);

const char *mproof_scene_x_title(const struct mproof_scene *scene);

/* Adds the roofs, the ranges and the captions to a scene that has its series and dots. */
void mproof_scene_frame(struct mproof_scene *scene, const struct mproof_job *job);
