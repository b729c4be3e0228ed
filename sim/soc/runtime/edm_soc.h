/* What a program may know of edm_soc. */

#ifndef EDM_SOC_H
#define EDM_SOC_H

#include <stdint.h>

/* The addresses that lead to the node's subordinate port. */
#define EDM_SOC_WINDOWS 0xC0000000u
#define EDM_SOC_WINDOWS_BYTES 0x20000000u

/* The clock of 10G line rate, by which the functions of time count. */
#define EDM_SOC_HZ 156250000u

/* Cycles since the simulation began, modulo 2 to the 32. */
static inline uint32_t edm_soc_cycles(void) {
    uint32_t cycles;
    __asm__ volatile("csrr %0, mcycle" : "=r"(cycles)::"memory");
    return cycles;
}

/* The interrupts that this processor has taken. */
extern volatile uint32_t edm_soc_interrupts;

#endif
