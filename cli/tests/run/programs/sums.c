/* A sum in each format of float. In vectors.h, each has the bits of its sum, and then those of each PE's terms. */

#include "check.h"
#include "vectors.h"

#define CHECK_SUM(T, vectors, routine)                                                                       \
    do {                                                                                                     \
        enum { COUNT = sizeof *vectors / sizeof(T) };                                                        \
        static T sums[COUNT + 1] = {[COUNT] = 7};                                                            \
        CHECK(routine(SHMEM_TEAM_WORLD, sums, (const T *)vectors[1 + shmem_my_pe()], COUNT) == 0);           \
        CHECK(memcmp(sums, vectors[0], sizeof *vectors) == 0 && sums[COUNT] == 7);                           \
    } while (0)

int main(void) {
    shmem_init();
    CHECK_SUM(float, f32, shmem_float_sum_reduce);
    CHECK_SUM(uint16_t, bf16, shmemx_bf16_sum_reduce);
    CHECK_SUM(uint16_t, f16, shmemx_f16_sum_reduce);
    CHECK_SUM(uint8_t, e4m3, shmemx_e4m3_sum_reduce);
    CHECK_SUM(uint8_t, e5m2, shmemx_e5m2_sum_reduce);
    shmem_finalize();
    puts("passed");
    return 0;
}
