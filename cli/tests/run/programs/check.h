/* A check that ends the job if it fails. */

#include <shmemx.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition)                                                                                     \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "line %d on PE %d: %s\n", __LINE__, shmem_my_pe(), #condition);                  \
            shmem_global_exit(1);                                                                            \
        }                                                                                                    \
    } while (0)
