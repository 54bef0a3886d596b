// Tallies how many cells of a table hold each count: in workgroup memory for the smallest counts, in
// `counters` for middling ones, and in a list for the few that are larger still.

// Mirrors `Params` in counts_of_counts.rs.
struct Params {
    // How many cells to tally, and whether they are those in `picks` or the whole table.
    cells: u32,
    picked: u32,
}

struct List { length: atomic<u32>, entries: array<vec4<u32>> }

const THREADS = 256u;
const CELLS_PER_THREAD = 64u;
const LOCAL_COUNTS = 1024u;

var<immediate> params: Params;
// Laid out as `counters` are.
@group(0) @binding(0) var<storage, read> table: array<u32>;
// A cell, and how many times to tally it.
@group(0) @binding(1) var<storage, read> picks: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> counters: array<atomic<u32>>;
// The low and high words of a count, and how many times it was seen.
@group(0) @binding(3) var<storage, read_write> list: List;

var<workgroup> local: array<atomic<u32>, LOCAL_COUNTS>;

fn tally(cell: u32, times: u32) {
    let low = table[cell];
    let high = table[arrayLength(&table) / 2u + cell];
    if high != 0u || low >= arrayLength(&counters) / 2u {
        list.entries[atomicAdd(&list.length, 1u)] = vec4(low, high, times, 0u);
    } else if low >= LOCAL_COUNTS || times > 1u {
        add(low, times);
    } else if low != 0u {
        atomicAdd(&local[low], 1u);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    for (var count = thread; count < LOCAL_COUNTS; count += THREADS) { atomicStore(&local[count], 0u); }
    workgroupBarrier();
    let start = group.x * THREADS * CELLS_PER_THREAD;
    for (var i = start + thread; i < min(start + THREADS * CELLS_PER_THREAD, params.cells); i += THREADS) {
        if params.picked != 0u { tally(picks[i].x, picks[i].y); } else { tally(i, 1u); }
    }
    workgroupBarrier();
    for (var count = thread; count < LOCAL_COUNTS; count += THREADS) {
        let times = atomicLoad(&local[count]);
        if times != 0u { add(count, times); }
    }
}
