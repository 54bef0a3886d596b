// Counts, for many lags, the positions that a mask of the present shares with a mask of the past.
//
// A team of 32 invocations takes two present masks, one past mask, 256 lags and a span of words. An
// invocation's eight lags are 32 apart, so one shifted word of the past serves them all in turn, and
// the whole team loads the same addresses. The 16 sums stay in registers. A carry-save step halves
// the population counts, which run at a quarter of the rate of logic on NVIDIA's cards.
//
// The past masks start at the largest lag, so offset e into them is the lag `largest_lag - e`.

// Mirrors `Params` in lags/popcount.rs. Lengths are in vectors of four words, and even.
struct Params {
    vectors: u32,
    present_masks: u32,
    present_stride: u32,
    past_masks: u32,
    past_stride: u32,
    lag_groups: u32,
    largest_lag: u32,
}

// Whether there is more than one record.
override RECORDS: bool;

const TEAM = 32u;
const GROUP_LAGS = 256u;
const SPAN_VECTORS = 256u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> present: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read> past: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read> records: array<vec2<u32>>;
// The sums by [past mask][present mask][offset], the weight of each present mask, and the number of
// teams that finished.
@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;

// The sums of four lags: the set bits of `ones`, and twice `twos`.
struct Sums { ones: vec4<u32>, twos: vec4<u32> }

// Four lags under both present masks.
struct Tile { first: Sums, second: Sums }

fn carry_save(sums: Sums, a: vec4<u32>, b: vec4<u32>) -> Sums {
    let carries = (a & b) | (sums.ones & (a ^ b));
    return Sums(sums.ones ^ a ^ b, sums.twos + countOneBits(carries));
}

fn join4(words: vec4<u32>, next: u32, offset: u32) -> vec4<u32> {
    return (words << vec4(offset)) | (vec4(words.yzw, next) >> vec4(1u) >> vec4(31u - offset));
}

// For four lags, the first the largest: the positions of a word whose record reaches that far back.
fn in_record(word: u32, lags: vec4<u32>) -> vec4<u32> {
    if !RECORDS { return vec4(ALL); }
    let record = records[word];
    if record.x == 0u && record.y >= lags.x { return vec4(ALL); }
    // Each start is widened to the `lag` positions from it on, by doubling.
    var young = vec4(record.x);
    for (var width = 1u; width < 32u; width *= 2u) {
        young |= young >> (clamp(lags, vec4(width), vec4(2u * width)) - width);
    }
    let wait = max(lags, vec4(record.y)) - record.y;
    return ~young & vec4(bits_from(wait.x), bits_from(wait.y), bits_from(wait.z), bits_from(wait.w));
}

// Adds four words of both masks. Word i meets words i to i + 3 of the eight in `a` and `b`.
fn meet(tile: Tile, word: u32, lags: vec4<u32>, m: vec4<u32>, n: vec4<u32>, a: vec4<u32>, b: vec4<u32>) -> Tile {
    let x = in_record(word, lags) & a;
    let y = in_record(word + 1u, lags) & vec4(a.yzw, b.x);
    let z = in_record(word + 2u, lags) & vec4(a.zw, b.xy);
    let w = in_record(word + 3u, lags) & vec4(a.w, b.xyz);
    return Tile(
        carry_save(carry_save(tile.first, x & m.xxxx, y & m.yyyy), z & m.zzzz, w & m.wwww),
        carry_save(carry_save(tile.second, x & n.xxxx, y & n.yyyy), z & n.zzzz, w & n.wwww),
    );
}

fn store(cell: u32, sums: Sums) {
    let totals = countOneBits(sums.ones) + 2u * sums.twos;
    for (var i = 0u; i < 4u; i++) {
        if totals[i] != 0u { add(cell + i * TEAM, totals[i]); }
    }
}

fn weigh(cell: u32, start: u32, end: u32) {
    var weights = vec4(0u);
    for (var i = start; i < end; i += TEAM) { weights += countOneBits(present[i]); }
    add(cell, weights.x + weights.y + weights.z + weights.w);
}

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let lane = id.x % TEAM;
    let pairs = (params.present_masks + 1u) / 2u;
    var team = id.x / TEAM;
    let group = team % params.lag_groups;
    team /= params.lag_groups;
    let past_mask = team % params.past_masks;
    team /= params.past_masks;
    let mask = team % pairs * 2u;
    let start = team / pairs * SPAN_VECTORS;
    if start >= params.vectors { return; }
    let end = min(start + SPAN_VECTORS, params.vectors);

    let paired = mask + 1u < params.present_masks;
    let first = mask * params.present_stride;
    let second = first + select(0u, params.present_stride, paired);
    let source = past_mask * params.past_stride + group * (GROUP_LAGS / 128u);
    let offset = group * GROUP_LAGS + lane;
    let far_lags = params.largest_lag - offset - vec4(0u, 32u, 64u, 96u);
    let near_lags = far_lags - 128u;

    var far = Tile();
    var near = Tile();
    var ahead = past[source + start + 2u];
    var a = join4(past[source + start], past[source + start + 1u].x, lane);
    var b = join4(past[source + start + 1u], ahead.x, lane);
    for (var i = start; i < end; i += 2u) {
        let middle = past[source + i + 3u];
        let c = join4(ahead, middle.x, lane);
        ahead = past[source + i + 4u];
        let d = join4(middle, ahead.x, lane);
        let m = array(present[first + i], present[first + i + 1u]);
        let n = array(present[second + i], present[second + i + 1u]);
        far = meet(meet(far, 4u * i, far_lags, m[0], n[0], a, b), 4u * i + 4u, far_lags, m[1], n[1], b, c);
        near = meet(meet(near, 4u * i, near_lags, m[0], n[0], b, c), 4u * i + 4u, near_lags, m[1], n[1], c, d);
        a = c;
        b = d;
    }

    let row = params.lag_groups * GROUP_LAGS;
    let cell = (past_mask * params.present_masks + mask) * row + offset;
    store(cell, far.first);
    store(cell + 128u, near.first);
    if paired {
        store(cell + row, far.second);
        store(cell + row + 128u, near.second);
    }
    let weights = params.past_masks * params.present_masks * row;
    if group == 0u && past_mask == 0u {
        weigh(weights + mask, first + start + lane, first + end);
        if paired { weigh(weights + mask + 1u, second + start + lane, second + end); }
    }
    if lane == 0u { add(weights + params.present_masks, 1u); }
}
