// Turns the uploaded bytes of a page into words whose oldest bit is the most significant.

// Mirrors `Orient` in pages.rs.
struct Params { vectors: u32, least_first: u32 }

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read_write> page: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= params.vectors { return; }
    let words = page[id.x];
    let halves = (words << vec4(16u)) | (words >> vec4(16u));
    let even = vec4(0x00ff00ffu);
    let swapped = ((halves & even) << vec4(8u)) | ((halves >> vec4(8u)) & even);
    page[id.x] = select(swapped, reverseBits(words), params.least_first != 0u);
}
