/* Each PE hands a number to the next, and all add up what they were given.
 *
 *     edm run ring.c --nodes 4
 */

#include <shmem.h>
#include <stdio.h>

/* Static variables are symmetric: every PE can reach every other's. */
static int given, sum;

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();

    shmem_int_p(&given, 10 * me, (me + 1) % pes);
    shmem_barrier_all();
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &sum, &given, 1);
    printf("PE %d was given %d, and the sum is %d\n", me, given, sum);

    shmem_finalize();
    return 0;
}
