/* What the parts of the OpenSHMEM library share. */

#ifndef SHMEM_PRIVATE_H
#define SHMEM_PRIVATE_H

#include "edm.h"
#include "shmemx.h"

/* The switch's group of the world team. */
#define SHMEM_GROUP 0

/* The PEs of each leaf but the last. A lone switch is one leaf. */
#define SHMEM_LEAF_PES ((int)EDM_SWITCH_CORE_PORTS_VALUE)

/* The bytes of one step of a collective in software. */
#define SHMEM_SOFTWARE_STEP 1024

/* There are no PEs before shmem_init and after shmem_finalize. */
extern int shmem_me_, shmem_pes_;

_Noreturn void shmem_refuse_pe_(int pe);

static inline void shmem_check_pe_(int pe) {
    if ((unsigned)pe >= (unsigned)shmem_pes_) shmem_refuse_pe_(pe);
}

/* The calls of shmem_fail_ so far. */
extern unsigned shmem_failures_;

/* Runs one descriptor once all others have ended, for as long as a guard is in its way. It reports no failure. */
EDM_MUST_CHECK edm_status shmem_run_(unsigned op, unsigned node, uintptr_t remote, const void *source,
                                     void *destination, size_t length);

/* A barrier without the reducer. It reports a `mismatch`, and returns false, at every PE unless all bring the same
 * lowest bits of `terms`. The first of a job waits for each PE to open its regions. */
#define SHMEM_TERMS_BITS 29
bool shmem_meet_(uint32_t terms, bool is_first);

/* Deals with one descriptor that has ended, if one has. */
void shmem_progress_(void);

/* Empties the symmetric heap. */
void shmem_start_heap_(void);

#endif
