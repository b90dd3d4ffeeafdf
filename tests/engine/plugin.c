/* Built twice, with the same layout and different work. */
int plugin(void);

int plugin(void)
{
    __asm__ volatile(INSTRUCTION " %%xmm1, %%xmm1" : : : "xmm1");
    return FLOPS;
}
