/* The cycles that each routine takes on PE 0, from its call until it returns with its work done at PE 1.
 * Each is the quickest of three calls, as the first fills the instruction cache and opens a session.
 *
 *     edm run latency.c --nodes 2
 */

#include <edm_soc.h>
#include <shmemx.h>
#include <stdio.h>

enum { PAGE = 4096, STREAM = 16 * PAGE, MESSAGE = 64, CALLS = 3 };

static _Alignas(8) char near[STREAM], far[STREAM];
static long word;
static int64_t wide;

#define MEASURE(name, call)                                                                                  \
    do {                                                                                                     \
        uint32_t least = UINT32_MAX;                                                                         \
        for (volatile int calls = 0; calls < CALLS; calls++) {                                               \
            uint32_t start = edm_soc_cycles();                                                               \
            call;                                                                                            \
            uint32_t cycles = edm_soc_cycles() - start;                                                      \
            if (cycles < least) least = cycles;                                                              \
        }                                                                                                    \
        if (shmem_my_pe() == 0) printf("%-28s %6lu\n", name, (unsigned long)least);                          \
    } while (0)

static bool commit(void *bytes, size_t length, int pe) {
    (void)bytes, (void)length, (void)pe;
    return true;
}

static void reflect(void) {
    if (!shmemx_putmem_reflect(far, near, MESSAGE, 1)) shmem_global_exit(1);
}

int main(void) {
    shmemx_set_consumer(commit);
    shmem_init();
    if (shmem_my_pe() == 0) {
        MEASURE("p of 4 B", shmem_long_p(&word, 1, 1));
        MEASURE("g of 4 B", shmem_long_g(&word, 1));
        MEASURE("fetch-add of 4 B", shmem_long_atomic_fetch_add(&word, 1, 1));
        MEASURE("fetch-add of 8 B", shmem_int64_atomic_fetch_add(&wide, 1, 1));
        MEASURE("put of 64 B", shmem_putmem(far, near, MESSAGE, 1));
        MEASURE("get of 64 B", shmem_getmem(near, far, MESSAGE, 1));
        MEASURE("put of 4 KiB", shmem_putmem(far, near, PAGE, 1));
        MEASURE("get of 4 KiB", shmem_getmem(near, far, PAGE, 1));
        MEASURE("put of 64 KiB", shmem_putmem(far, near, STREAM, 1));
        MEASURE("get of 64 KiB", shmem_getmem(near, far, STREAM, 1));
        MEASURE("reflecting put of 64 B", reflect());
    }
    shmem_barrier_all();
    MEASURE("barrier", shmem_barrier_all());
    MEASURE("sum of 16 ints", shmem_int_sum_reduce(SHMEM_TEAM_WORLD, (int *)far, (int *)near, 16));
    if (shmem_my_pe() == 1) printf("%-28s %6lu\n", "interrupts for 3 reflects", (unsigned long)edm_soc_interrupts);
    shmem_finalize();
    return 0;
}
