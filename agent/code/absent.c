/* On processors that the software engine has no decoder for, no rank records any code. */
#include "agent/part_builder.h"

void mproof_part_add_code(struct mproof_part_builder *builder)
{
    (void)builder;
}
