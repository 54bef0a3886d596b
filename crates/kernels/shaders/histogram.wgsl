// Adds each position to one cell of each lag's table. The cost does not grow with the table, so this
// takes the scans that have too many masks for popcount.wgsl, or too few lags.
//
// A cell's index is a sum of weights, one for each bit plane that is set. The past planes start at the
// largest lag, so offset e into them is the lag `largest_lag - e`.
//
// An invocation loops at most POSITIONS_PER_THREAD * (32 + 32 * 9) times, about 21,000.

// Mirrors `Params` in lags/histogram.rs. Strides are in words.
struct Params {
    positions: u32,
    present_planes: u32,
    present_stride: u32,
    past_planes: u32,
    past_stride: u32,
    // The weight of the lowest past plane.
    past_weight: u32,
    cells_per_lag: u32,
    lags: u32,
    // At most 32.
    lags_per_workgroup: u32,
    largest_lag: u32,
}

// Whether there is more than one record.
override RECORDS: bool;

const THREADS = 256u;
const POSITIONS_PER_THREAD = 64u;
const LOCAL_CELLS = 4096u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> present: array<u32>;
@group(0) @binding(1) var<storage, read> present_valid: array<u32>;
@group(0) @binding(2) var<storage, read> weights: array<u32>;
@group(0) @binding(3) var<storage, read> past: array<u32>;
@group(0) @binding(4) var<storage, read> past_valid: array<u32>;
@group(0) @binding(5) var<storage, read> records: array<vec2<u32>>;
// The tables by offset, and then the number of workgroups that finished.
@group(0) @binding(6) var<storage, read_write> counters: array<atomic<u32>>;

var<workgroup> local: array<atomic<u32>, LOCAL_CELLS>;

fn bit(word: u32, position: u32) -> u32 {
    return (word << (position % 32u)) >> 31u;
}

// How many positions of its record precede a position.
fn age(position: u32) -> u32 {
    if !RECORDS { return ALL; }
    let record = records[position / 32u];
    let starts = record.x >> (31u - position % 32u);
    return select(firstTrailingBit(starts), record.y + position % 32u, starts == 0u);
}

fn count(position: u32, first: u32, end: u32) {
    if bit(present_valid[position / 32u], position) == 0u { return; }
    var row = 0u;
    for (var plane = 0u; plane < params.present_planes; plane++) {
        row += weights[plane] * bit(present[plane * params.present_stride + position / 32u], position);
    }
    let reachable = params.largest_lag - min(params.largest_lag, age(position));
    for (var offset = max(first, reachable); offset < end; offset++) {
        let then = position + offset;
        if bit(past_valid[then / 32u], then) == 0u { continue; }
        var symbol = 0u;
        for (var plane = 0u; plane < params.past_planes; plane++) {
            symbol |= bit(past[plane * params.past_stride + then / 32u], then) << plane;
        }
        let cell = (offset - first) * params.cells_per_lag + row + symbol * params.past_weight;
        if params.cells_per_lag <= LOCAL_CELLS {
            atomicAdd(&local[cell], 1u);
        } else {
            add(first * params.cells_per_lag + cell, 1u);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    for (var cell = thread; cell < LOCAL_CELLS; cell += THREADS) { atomicStore(&local[cell], 0u); }
    workgroupBarrier();

    let first = group.y * params.lags_per_workgroup;
    let start = group.x * THREADS * POSITIONS_PER_THREAD;
    let end = min(start + THREADS * POSITIONS_PER_THREAD, params.positions);
    for (var position = start + thread; position < end; position += THREADS) {
        count(position, first, min(first + params.lags_per_workgroup, params.lags));
    }

    workgroupBarrier();
    for (var cell = thread; cell < LOCAL_CELLS; cell += THREADS) {
        let sum = atomicLoad(&local[cell]);
        if sum != 0u { add(first * params.cells_per_lag + cell, sum); }
    }
    if thread == 0u { add(params.lags * params.cells_per_lag, 1u); }
}
