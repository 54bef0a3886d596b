// Adds the blocks that end a run to a folded table: no longer block begins with them.

// A cell, and how many runs end with its block.
@group(0) @binding(0) var<storage, read> tails: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> counters: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&tails) { add(tails[id.x].x, tails[id.x].y); }
}
