// Splits packed symbols into bit planes: plane p holds bit p of each symbol, 32 positions a word.

// Mirrors `Planes` in lags/masks.rs.
struct Params {
    // Where the first word's symbols start in the page. Before the series it wraps below zero, and
    // what is read there is masked later.
    first_bit: u32,
    words: u32,
    width: u32,
    // Where the first word of plane 0 goes, and how far apart the planes are.
    destination: u32,
    stride: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> page: array<u32>;
@group(0) @binding(1) var<storage, read_write> planes: array<u32>;

fn word_at(bit: u32) -> u32 {
    return page[min(bit / 32u, arrayLength(&page) - 1u)];
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= params.words { return; }
    let start = params.first_bit + id.x * 32u * params.width;
    var plane = 0u;
    if params.width == 1u {
        plane = join(word_at(start), word_at(start + 32u), start % 32u);
    } else {
        for (var symbol = 1u; symbol <= 32u; symbol++) {
            let bit = start + symbol * params.width - 1u - id.y;
            plane = (plane << 1u) | ((word_at(bit) << (bit % 32u)) >> 31u);
        }
    }
    planes[params.destination + id.y * params.stride + id.x] = plane;
}
