/*
 * Gates: the exported functions of the library. The software engine lets them run natively, on an
 * untouched stack, and takes the thread back when they return. Each is written as
 *
 *     MPROOF_GATE int MPI_Barrier(MPI_Comm comm)
 *     {
 *         MPROOF_GATE_FRAME;
 *         ...
 *
 * and is never called from inside the library.
 */
#ifndef MPROOF_GATE_H
#define MPROOF_GATE_H

#define MPROOF_GATE __attribute__((section("mproof_gates"), visibility("default"), noinline))
#define MPROOF_GATE_FRAME (void)0

#endif
