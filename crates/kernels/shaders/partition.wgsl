// Sorts the blocks of a walk into buckets by the first bits of their cells, for drain.wgsl to count.
//
// A workgroup walks twice: first to learn how much room it needs in each bucket, then to fill that room.
// What a full bucket cannot take, and equal blocks in a row, are added to the table at once.

const BUCKETS = THREADS;

// The buckets, end to end and equally long, and how much of each has been claimed.
@group(0) @binding(3) var<storage, read_write> buckets: array<u32>;
@group(0) @binding(4) var<storage, read_write> claimed: array<atomic<u32>, BUCKETS>;

// For each bucket: the workgroup's blocks so far, or on the second walk the place of the next.
var<workgroup> next: array<atomic<u32>, BUCKETS>;
var<private> is_filling: bool;

fn take(cell: u32, times: u32, thread: u32) {
    let room = arrayLength(&buckets) / BUCKETS;
    let bucket = cell >> params.spread;
    var place = room;
    if times == 1u { place = atomicAdd(&next[bucket], 1u); }
    if !is_filling { return; }
    if place < room { buckets[bucket * room + place] = cell; } else { add(cell, times); }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    atomicStore(&next[thread], 0u);
    workgroupBarrier();
    walk(group.x, thread);
    workgroupBarrier();

    // A full bucket is not claimed from any more, so its number cannot wrap.
    var first = arrayLength(&buckets) / BUCKETS;
    if atomicLoad(&claimed[thread]) < first {
        first = atomicAdd(&claimed[thread], atomicLoad(&next[thread]));
    }
    atomicStore(&next[thread], first);
    workgroupBarrier();
    is_filling = true;
    walk(group.x, thread);
}
