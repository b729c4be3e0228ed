/* A producer sends numbered updates to a slow consumer's one mailbox. A put returns once its bytes are in the
 * mailbox, so the next overwrites them before they are read. A reflecting put returns once they are consumed.
 *
 *     edm run mailbox.c --nodes 2
 */

#include <edm_soc.h>
#include <shmemx.h>
#include <stdio.h>

enum { PRODUCER, CONSUMER };
enum { UPDATES = 20, WORDS = 16, WORK_CYCLES = 1000 };

/* Every word of an update has its number, from 1. */
static volatile int mailbox[WORDS];
static volatile int consumed, last;

static bool consume(void *bytes, size_t length, int pe) {
    (void)length, (void)pe;
    const volatile int *update = bytes;
    int number = update[0];
    for (uint32_t start = edm_soc_cycles(); edm_soc_cycles() - start < WORK_CYCLES;) {}
    bool is_whole = update[WORDS - 1] == number;
    consumed += is_whole;
    last = number;
    return is_whole;
}

static void produce(bool reflects) {
    for (int number = 1; number <= UPDATES; number++) {
        int update[WORDS];
        for (int word = 0; word < WORDS; word++) update[word] = number;
        if (!reflects) {
            shmem_putmem((void *)mailbox, update, sizeof update, CONSUMER);
        } else if (!shmemx_putmem_reflect((void *)mailbox, update, sizeof update, CONSUMER)) {
            shmem_global_exit(1);
        }
    }
}

/* Returns the updates that this PE has lost. */
static int run(bool reflects) {
    int me = shmem_my_pe();
    mailbox[0] = consumed = last = 0;
    shmem_barrier_all();
    if (me == PRODUCER) produce(reflects);
    while (me == CONSUMER && last < UPDATES) {
        if (!reflects && mailbox[0] != last) consume((void *)mailbox, sizeof mailbox, PRODUCER);
    }
    shmem_barrier_all();
    if (me != CONSUMER) return 0;
    printf("%s reflect, %d of %d updates were lost\n", reflects ? "With" : "Without", UPDATES - consumed, UPDATES);
    return UPDATES - consumed;
}

int main(void) {
    shmemx_set_consumer(consume);
    shmem_init();
    run(false);
    int lost = run(true);
    shmem_finalize();
    return lost != 0;
}
