// Sums a table of block counts over the newest symbol. Both tables are laid out as `counters` are.

// Mirrors `Sum` in orders.rs.
struct Params { alphabet: u32 }

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> blocks: array<u32>;
@group(0) @binding(1) var<storage, read_write> contexts: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let cells = arrayLength(&contexts) / 2u;
    for (var context = id.x; context < cells; context += groups.x * 256u) {
        var low = 0u;
        var high = 0u;
        for (var block = context * params.alphabet; block < (context + 1u) * params.alphabet; block++) {
            low += blocks[block];
            high += blocks[cells * params.alphabet + block] + u32(low < blocks[block]);
        }
        contexts[context] = low;
        contexts[cells + context] = high;
    }
}
