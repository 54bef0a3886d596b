// Shared: 64-bit counters made of 32-bit atomics. The stage declares `counters`, which holds all the
// low words and then all the high ones, so that only the low half competes for the cache.

fn add(cell: u32, amount: u32) {
    if atomicAdd(&counters[cell], amount) > ~amount {
        atomicAdd(&counters[arrayLength(&counters) / 2u + cell], 1u);
    }
}
