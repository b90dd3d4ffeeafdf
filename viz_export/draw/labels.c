/* Text widths, and greedy placement of labels among turned rectangles. */
#include "viz_export/draw/labels.h"

#include <math.h>
#include <string.h>

#include "common/memory.h"
#include "common/names.h"
#include "common/text.h"

#define LINE_HEIGHT 1.25
#define LINE_MARGIN 8 /* from the end of a line to its label */
#define ELLIPSIS "…"

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* In font sizes, for the character that this UTF-8 byte begins. */
static double advance(char byte)
{
    static const struct {
        const char *members;
        double width;
    } classes[] = {
        {" ijlIJ.,:;'|/\\", 0.33}, {"ftr()[]-!", 0.41},   {"cszL_?*\"", 0.55}, {"mMW%@", 1.0},
        {"w+<=>#&^~DGOQ", 0.84},   {"ABCHKNRUVXZ", 0.75},
    };
    if (continues_character(byte))
        return 0;
    if (byte & 0x80)
        return 1.05;
    for (size_t i = 0; i < sizeof(classes) / sizeof(*classes); i++)
        if (strchr(classes[i].members, byte))
            return classes[i].width;
    return 0.64;
}

static double em(struct mproof_font font)
{
    return font.size * (font.bold ? 1.14 : 1);
}

double mproof_label_width(const char *text, struct mproof_font font)
{
    double width = 0;
    for (; *text; text++)
        width += advance(*text);
    return width * em(font);
}

/* A call path begins with what matters most; other names also end with it. */
static const char *cut(const char *text, double letters)
{
    double tail_share = strstr(text, " < ") ? 0 : 0.4 * letters;
    size_t head = 0, tail = strlen(text);
    while (text[head] && letters - advance(text[head]) >= tail_share)
        letters -= advance(text[head++]);
    while (tail_share > 0 && tail > head && letters >= advance(text[tail - 1]))
        letters -= advance(text[--tail]);
    while (continues_character(text[tail]))
        tail++;
    return mproof_kept_text("%.*s" ELLIPSIS "%s", (int)head, text, text + tail);
}

const char *mproof_label_fit(const char *bytes, struct mproof_font font, double width)
{
    const char *text = mproof_keep(mproof_text_printable(bytes));
    if (mproof_label_width(text, font) > width)
        text = mproof_keep(mproof_name_brief(text));
    if (mproof_label_width(text, font) > width)
        text = cut(text, (width - mproof_label_width(ELLIPSIS, font)) / em(font));
    return text;
}

void mproof_draw_fitted(struct mproof_canvas *canvas, struct mproof_xy at, const char *text,
                        struct mproof_font font, double width)
{
    canvas->text(canvas, at, mproof_label_fit(text, font, width), font);
}

/* Half the length of a patch's projection onto a direction. */
static double reach(const struct mproof_patch *patch, double direction)
{
    double turn = patch->radians - direction;
    return (fabs(cos(turn)) * patch->size.x + fabs(sin(turn)) * patch->size.y) / 2;
}

/* The separating axis test: rectangles are apart if their projections onto a side of one are. */
static bool overlap(const struct mproof_patch *a, const struct mproof_patch *b)
{
    double dx = a->centre.x - b->centre.x, dy = a->centre.y - b->centre.y;
    if (fmax(fabs(dx), fabs(dy)) > (a->size.x + a->size.y + b->size.x + b->size.y) / 2)
        return false;
    for (int side = 0; side < 4; side++) {
        double direction = (side < 2 ? a : b)->radians + side * M_PI_2;
        if (fabs(dx * cos(direction) + dy * sin(direction)) >=
            reach(a, direction) + reach(b, direction))
            return false;
    }
    return true;
}

static bool is_free(const struct mproof_room *room, const struct mproof_patch *patch)
{
    const struct mproof_box *box = &room->bounds;
    if (fabs(patch->centre.x - box->x - box->width / 2) + reach(patch, 0) > box->width / 2 ||
        fabs(patch->centre.y - box->y - box->height / 2) + reach(patch, M_PI_2) > box->height / 2)
        return false;
    for (size_t i = 0; i < room->count; i++)
        if (overlap(patch, &room->taken[i]))
            return false;
    return true;
}

void mproof_room_take(struct mproof_room *room, struct mproof_patch patch)
{
    room->taken = mproof_resize(room->taken, room->count + 1, sizeof(patch));
    room->taken[room->count++] = patch;
}

static struct mproof_patch line_patch(struct mproof_xy from, struct mproof_xy to)
{
    double dx = to.x - from.x, dy = to.y - from.y;
    return (struct mproof_patch){
        {from.x + dx / 2, from.y + dy / 2}, {hypot(dx, dy), 1}, .radians = atan2(dy, dx)};
}

void mproof_room_take_line(struct mproof_room *room, struct mproof_xy from, struct mproof_xy to)
{
    mproof_room_take(room, line_patch(from, to));
}

static bool crosses_text(const struct mproof_room *room, struct mproof_patch line)
{
    for (size_t i = 0; i < room->count; i++)
        if (room->taken[i].is_text && overlap(&line, &room->taken[i]))
            return true;
    return false;
}

static void try_label(struct mproof_room *room, struct mproof_label *label, double width)
{
    double turn = label->font.radians;
    double shift = width * (MPROOF_MIDDLE - (int)label->font.align) / 2;
    struct mproof_patch patch = {{label->at.x + shift * cos(turn), label->at.y + shift * sin(turn)},
                                 {width + 4, label->font.size * LINE_HEIGHT},
                                 turn,
                                 .is_text = true};
    label->placed = is_free(room, &patch);
    if (label->placed)
        mproof_room_take(room, patch);
}

struct mproof_label mproof_label_dot(struct mproof_room *room, const char *text,
                                     struct mproof_font font, struct mproof_xy dot, double radius)
{
    static const struct mproof_xy directions[] = {
        {1, 0},     {-1, 0},     {0, 1},     {0, -1},     {.9, .45},   {.9, -.45},
        {-.9, .45}, {-.9, -.45}, {.55, .85}, {.55, -.85}, {-.55, .85}, {-.55, -.85},
    };
    double width = mproof_label_width(text, font);
    struct mproof_label label = {.font = font};
    for (int ring = 0; ring < 6; ring++)
        for (size_t i = 0; i < sizeof(directions) / sizeof(*directions); i++) {
            struct mproof_xy way = directions[i];
            double distance = radius + 4 + 14 * ring;
            label.at = (struct mproof_xy){dot.x + way.x * distance,
                                          dot.y + way.y * (distance + font.size / 2)};
            label.font.align = way.x > 0 ? MPROOF_START : way.x < 0 ? MPROOF_END : MPROOF_MIDDLE;
            label.far = ring > 0;
            if (label.far && crosses_text(room, line_patch(dot, label.at)))
                continue;
            try_label(room, &label, width);
            if (label.placed && label.far)
                mproof_room_take_line(room, dot, label.at);
            if (label.placed)
                return label;
        }
    return label;
}

struct mproof_label mproof_label_line(struct mproof_room *room, const char *text,
                                      struct mproof_font font, struct mproof_xy from,
                                      struct mproof_xy to)
{
    double width = mproof_label_width(text, font), length = hypot(to.x - from.x, to.y - from.y);
    bool leftwards = to.x < from.x;
    struct mproof_xy way = {(to.x - from.x) / length, (to.y - from.y) / length};
    struct mproof_label label = {.font = font};
    label.font.align = leftwards ? MPROOF_END : MPROOF_START;
    label.font.radians = atan(way.y / way.x);
    for (int side = -1; side <= 1; side += 2)
        for (int along = LINE_MARGIN; along + width < length; along += 12) {
            double lift = side * (font.size * LINE_HEIGHT / 2 + 1.5);
            label.at = (struct mproof_xy){from.x + along * way.x - lift * sin(label.font.radians),
                                          from.y + along * way.y + lift * cos(label.font.radians)};
            try_label(room, &label, width);
            if (label.placed)
                return label;
        }
    return label;
}
