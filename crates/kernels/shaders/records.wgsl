// For each word of positions: where records start in it, and how far into its record the word starts.

// Mirrors `Records` in lags/frame.rs.
struct Params { words: u32, first_position: u32 }

var<immediate> params: Params;
// The records.
@group(0) @binding(0) var<storage, read> ranges: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> records: array<vec2<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= params.words { return; }
    let first = params.first_position + id.x * 32u;
    let record = range_at(first);
    var starts = 0u;
    for (var i = record + 1u; i < arrayLength(&ranges) && ranges[i].x < first + 32u; i++) {
        starts |= 0x80000000u >> (ranges[i].x - first);
    }
    records[id.x] = vec2(starts, first - min(ranges[record].x, first));
}
