// Shared: 64-bit counters made of 32-bit atomics. The stage declares `counters`, which holds all the
// low words and then all the high ones, so that only the low half competes for the cache.

// Whether a count may reach 2^32. If not, no invocation has to wait for the old value.
override WRAPS = true;

fn add(cell: u32, amount: u32) {
    if !WRAPS {
        atomicAdd(&counters[cell], amount);
    } else if atomicAdd(&counters[cell], amount) > ~amount {
        atomicAdd(&counters[arrayLength(&counters) / 2u + cell], 1u);
    }
}
