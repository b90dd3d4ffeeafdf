/* The roofline's section: its controls, and the empty figure that the script fills. */
#include "viz_export/draw/markup.h"
#include "viz_export/page/sections.h"

static void write_radio(FILE *out, const char *group, const struct mproof_choice *choice, bool on)
{
    mproof_markup(out,
                  "<label><input type=radio data-state autocomplete=off name=%s "
                  "value=%s%s><span>%s</span></label>",
                  group, choice->word, on ? " checked" : "", choice->title);
}

static void write_tabs(FILE *out, struct mproof_runs runs)
{
    fputs("<div class=toolbar><div class=tabs role=radiogroup aria-label=Dots>", out);
    for (enum mproof_scope scope = 0; scope < MPROOF_SCOPE_COUNT; scope++)
        if (mproof_scope_exists(runs, scope))
            write_radio(out, "dots", &mproof_scopes[scope], scope == mproof_default_scope(runs));
    fputs("</div><div class=tabs role=radiogroup aria-label=View>", out);
    for (enum mproof_view view = 0; view < MPROOF_VIEW_COUNT; view++)
        write_radio(out, "view", &mproof_views[view], view == mproof_default_view(runs));
    fputs("</div><span><button id=zoom-in aria-label=\"Zoom in\">+</button> "
          "<button id=zoom-out aria-label=\"Zoom out\">−</button> "
          "<button id=zoom-reset>Reset</button></span></div>\n",
          out);
}

static const char figure[] =
    "<figure><figcaption><h3></h3><p class=how><noscript>The charts need JavaScript.</noscript></p>"
    "</figcaption><svg class=chart role=group tabindex=0></svg><div class=legend></div>"
    "<div id=chosen></div></figure>\n";

static const char controls[] =
    "<aside class=card aria-label=\"Roofline controls\">\n"
    "<label class=row>Share of time <select name=share data-state autocomplete=off>"
    "<option value=0>any<option value=0.001>0.1% or more<option value=0.01>1% or more"
    "<option value=0.05>5% or more<option value=0.1>10% or more</select></label>\n"
    "<label class=row>Code <select name=code data-state autocomplete=off><option value=any>any"
    "<option value=vector>mostly vectorised<option value=scalar>mostly scalar</select></label>\n"
    "<h3>Roofs</h3><div id=roofs tabindex=-1></div>\n"
    "<form id=add-roof autocomplete=off><input name=title placeholder=\"New roof\" "
    "aria-label=\"Name of a new roof\"><input name=rate inputmode=decimal placeholder=Rate "
    "aria-label=\"Its rate\"><select name=unit aria-label=\"Its unit\"><option>GB/s"
    "<option>GFLOP/s</select><button>Add</button></form><p id=roof-message role=alert></p>\n"
    "<div class=row><button id=save-roofs>Save roofs file</button><small>Bounds and advice change "
    "once you pass it to <code>--roofs</code>.</small></div>\n"
    "<p class=how>Click a dot to choose it. Drag to pan, Ctrl and wheel to zoom. Keys: arrows step "
    "through dots, Shift and arrows pan, + − 0 zoom.</p></aside>\n";

void mproof_page_roofline(FILE *out, struct mproof_runs runs)
{
    fputs("<section id=roofline aria-label=Roofline><div class=card>\n", out);
    write_tabs(out, runs);
    fprintf(out, "%s</div>\n%s</section>\n", figure, controls);
}
