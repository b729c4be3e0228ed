/* What EDM adds to OpenSHMEM. */

#ifndef SHMEMX_H
#define SHMEMX_H

#include <stdbool.h>

#include "shmem.h"

/* A put of 1 to `max_length` bytes that returns once the consumer at `pe` has had exactly those, and says whether
 * that has committed them. Until then, no other PE can change them. */
__attribute__((warn_unused_result)) bool shmemx_putmem_reflect(void *dest, const void *source, size_t nelems, int pe);

/* Has `consume` called with each such put to this PE, from an interrupt. It returns true to commit the bytes, and
 * false to reject them. It must not call OpenSHMEM, and must return within a tick of the put's arrival. */
void shmemx_set_consumer(bool (*consume)(void *bytes, size_t nelems, int pe));

/* Sums of narrow floats, like shmem_float_sum_reduce, with each element given as its bits. FP16, E4M3 and E5M2 are
 * summed exactly and BF16 as `float` is, and then each is rounded once, to nearest with ties to even. The PEs work
 * out the same bits themselves if the switch lacks the format. */
int shmemx_bf16_sum_reduce(shmem_team_t team, uint16_t *dest, const uint16_t *source, size_t nreduce);
int shmemx_f16_sum_reduce(shmem_team_t team, uint16_t *dest, const uint16_t *source, size_t nreduce);
int shmemx_e4m3_sum_reduce(shmem_team_t team, uint8_t *dest, const uint8_t *source, size_t nreduce);
int shmemx_e5m2_sum_reduce(shmem_team_t team, uint8_t *dest, const uint8_t *source, size_t nreduce);

/* An operation of the node that didn't succeed. `op` and `status` are the codes of edm_node.h. */
struct shmemx_failure {
    unsigned op, status;
    /* The target and its address. A reduction has neither. */
    int pe;
    const void *address;
    size_t length;
};

/* A failure prints a line and ends the job, unless there is a handler. If that returns, so does the routine that
 * met the failure, and what it should have read means nothing. Only shmem_set_lock ends the job all the same.
 * The handler must not call OpenSHMEM. */
void shmemx_set_failure_handler(void (*handler)(const struct shmemx_failure *failure));

#endif
