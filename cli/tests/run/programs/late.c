/* Two jobs, one after the other, to each of which the PE that the argument names comes late. No collective is under
 * way from cycle 18,000 to 22,000, so a spine may die then. */

#include <edm.h>
#include <edm_soc.h>
#include <stdlib.h>

#include "check.h"

static void job(bool is_late) {
    for (uint32_t start = edm_soc_cycles(); is_late && edm_soc_cycles() - start < 4000;) {}
    shmem_init();
    int bit = 1 << shmem_my_pe(), bits;
    shmem_sum_reduce(SHMEM_TEAM_WORLD, &bits, &bit, 1);
    CHECK(bits == (1 << shmem_n_pes()) - 1);
    shmem_finalize();
}

int main(int count, char **arguments) {
    bool is_late = (int)edm_wait_for_link() == atoi(arguments[count - 1]);
    job(is_late);
    CHECK(edm_soc_cycles() < 18000);
    while (edm_soc_cycles() < 22000) {}
    job(is_late);
    puts("passed");
    return 0;
}
