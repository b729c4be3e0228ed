// A Verilated core behind a C interface. verilator.rs fills in a line for each port.
#include "Vcore.h"
#include "verilated.h"
#if VM_COVERAGE
#include "verilated_cov.h"
#endif
#include <cstdint>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {
struct Context : VerilatedContext {
    Context() {
#if defined(VERILATOR_VERSION_INTEGER) && VERILATOR_VERSION_INTEGER >= 5000000
        threads(1);  // Or else each instance starts a pool of idle threads.
#endif
    }
};

struct Model {
    Context context;
    Vcore core{&context};
};
}  // namespace

double sc_time_stamp() { return 0; }

EXPORT void* edm_create() { return new Model; }

EXPORT void edm_destroy(void* model) {
    // Verilator finds the context of what it destroys through the thread.
    Verilated::threadContextp(&static_cast<Model*>(model)->context);
    delete static_cast<Model*>(model);
}

EXPORT void edm_write_coverage(void* model, const char* file) {
#if VM_COVERAGE
    static_cast<Model*>(model)->context.coveragep()->write(file);
#endif
}

EXPORT void edm_evaluate(void* model, uint64_t* pins) {
    Vcore& core = static_cast<Model*>(model)->core;
    // INPUTS
    core.eval();
    // OUTPUTS
}
