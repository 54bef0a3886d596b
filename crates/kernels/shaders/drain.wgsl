// Counts the buckets of partition.wgsl, one for each row of workgroups. Rows start in turn, so the
// counters in use at any time are those of a bucket or two, which stay in the cache.

const BUCKETS = 256u;
const THREADS = 256u;
const CELLS_PER_THREAD = 8u;

@group(0) @binding(0) var<storage, read> buckets: array<u32>;
@group(0) @binding(1) var<storage, read> claimed: array<u32, BUCKETS>;
@group(0) @binding(2) var<storage, read_write> counters: array<atomic<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let room = arrayLength(&buckets) / BUCKETS;
    let start = group.x * THREADS * CELLS_PER_THREAD;
    let end = min(start + THREADS * CELLS_PER_THREAD, min(claimed[group.y], room));
    for (var place = start + thread; place < end; place += THREADS) {
        add(buckets[group.y * room + place], 1u);
    }
}
