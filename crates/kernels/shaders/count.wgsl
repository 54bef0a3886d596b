// Counts the blocks of a walk: in workgroup memory if their table fits there, or else in the table itself.

// The counters in workgroup memory. With 1 it is not used, and so leaves room for more workgroups.
override LOCAL_CELLS: u32;

var<workgroup> local: array<atomic<u32>, LOCAL_CELLS>;

fn take(cell: u32, times: u32, thread: u32) {
    if LOCAL_CELLS > 1u {
        // Neighbours take different copies of a cell, so that they rarely collide.
        let copy = thread & ((1u << params.spread) - 1u);
        atomicAdd(&local[(cell << params.spread) | copy], times);
    } else {
        add(cell, times);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let cells = arrayLength(&counters) / 2u;
    if LOCAL_CELLS > 1u {
        for (var i = thread; i < cells << params.spread; i += THREADS) { atomicStore(&local[i], 0u); }
        workgroupBarrier();
    }

    walk(group.x, thread);

    if LOCAL_CELLS > 1u {
        workgroupBarrier();
        for (var cell = thread; cell < cells; cell += THREADS) {
            var sum = 0u;
            for (var copy = 0u; copy < 1u << params.spread; copy++) {
                sum += atomicLoad(&local[(cell << params.spread) | copy]);
            }
            if sum != 0u { add(cell, sum); }
        }
    }
}
