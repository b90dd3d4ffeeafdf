/* Built twice, with the same layout and different work. */
int plugin(void);

int plugin(void)
{
#ifdef SINGLE
    __asm__ volatile("nop; addps %%xmm1, %%xmm1" : : : "xmm1");
    return 4;
#else
    __asm__ volatile("addpd %%xmm1, %%xmm1" : : : "xmm1");
    return 2;
#endif
}
