// For each pattern, marks the positions at which the bit planes spell it and nothing is missing.

// Mirrors `Combine` in lags/masks.rs.
struct Params { words: u32, planes: u32, stride: u32 }

const MASKS_PER_THREAD = 16u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> planes: array<u32>;
// Bit p of a pattern is what plane p must hold.
@group(0) @binding(1) var<storage, read> patterns: array<u32>;
@group(0) @binding(2) var<storage, read> ranges: array<vec2<u32>>;
@group(0) @binding(3) var<storage, read_write> masks: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= params.words { return; }
    let present = inside(id.x * 32u);
    let first = id.y * MASKS_PER_THREAD;
    for (var i = first; i < min(first + MASKS_PER_THREAD, arrayLength(&patterns)); i++) {
        var mask = present;
        for (var plane = 0u; plane < params.planes; plane++) {
            mask &= planes[plane * params.stride + id.x] ^ (((patterns[i] >> plane) & 1u) - 1u);
        }
        masks[i * params.stride + id.x] = mask;
    }
}
