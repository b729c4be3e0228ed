/* What the library needs of the system that it runs on. ../runtime has all of it for edm_soc. */

#ifndef EDM_PLATFORM_H
#define EDM_PLATFORM_H

#include <stdint.h>

/* Where the processor finds the node's registers. */
#ifndef EDM_NODE_BASE
#define EDM_NODE_BASE 0xF0000000u
#endif

/* The node reaches memory at the processor's own addresses, and no cache stands between the two. This keeps
 * the accesses before it ahead of those behind it. A processor that reorders them needs a fence here. */
static inline void edm_platform_order(void) { __asm__ volatile("" ::: "memory"); }

/* From now on, the node's `irq` calls edm_interrupt(). */
void edm_platform_enable_interrupt(void);

/* The rest is for OpenSHMEM alone. */

/* The job's nodes are those from 0 up to this, less one. */
int edm_platform_nodes(void);

/* Each ends the program on every node. The second first prints a line, as printf does. */
_Noreturn void edm_platform_end_job(int status);
_Noreturn void edm_platform_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* In rising order: constants, static variables, and the symmetric heap. Every node has the same addresses. */
extern char edm_constants_start[], edm_variables_start[], edm_heap_start[], edm_heap_end[];

#endif
