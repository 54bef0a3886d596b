// Shared: finds the blocks of a page that begin with a prefix. The stage declares `take`, which gets the
// cell of the symbols after the prefix, and how many such blocks came in a row.
//
// An invocation looks at the 32 bits of a word at once: those at which a block starts, narrowed to
// those at which the prefix stands. Only these are taken, so a pass that fills one shard of
// many is little more than a read of the input. With two bits a symbol and the prefix 11:
//
//   word     11 01 11 11 00
//   starts   10 10 10 10 10
//   prefix   10 00 10 10 00    three blocks
//
// A walk loops at most WORDS_PER_THREAD * (64 + 32 + 16 * 17) times, about 12,000. Mesa's software
// adapter silently stops an invocation at 65,535.

// Mirrors `Count` in blocks.rs.
struct Params {
    first_word: u32,
    end_word: u32,
    // Symbols start at the bits that leave this remainder by WIDTH.
    phase: u32,
    // Packed, from the most significant bit down.
    prefix: u32,
    suffix_bits: u32,
    alphabet: u32,
    // In count.wgsl, log2 of the copies of a cell. In partition.wgsl, log2 of the cells in a bucket.
    spread: u32,
}

override WIDTH: u32;
override PREFIX_BITS: u32;

const THREADS = 256u;
const WORDS_PER_THREAD = 32u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> page: array<u32>;
// The bits at which a block may start.
@group(0) @binding(1) var<storage, read> ranges: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> counters: array<atomic<u32>>;

// Equal blocks in a row are added at once, or constant input would queue on a single counter.
var<private> pending_suffix: u32;
var<private> pending: u32;

fn cell_of(suffix: u32) -> u32 {
    if params.alphabet == 1u << WIDTH { return suffix; }
    var cell = 0u;
    for (var rest = params.suffix_bits; rest > 0u; rest -= WIDTH) {
        cell = cell * params.alphabet + extractBits(suffix, rest - WIDTH, WIDTH);
    }
    return cell;
}

fn flush(thread: u32) {
    if pending != 0u { take(cell_of(pending_suffix), pending, thread); }
    pending = 0u;
}

// The bits of a word at which symbols start.
fn symbol_starts(word: u32) -> u32 {
    var every = 0u;
    for (var bit = 0u; bit < 32u; bit += WIDTH) { every |= 0x80000000u >> bit; }
    return every >> ((params.phase + WIDTH - word * 32u % WIDTH) % WIDTH);
}

fn count_word(word: u32, unbroken: bool, thread: u32) {
    let a = page[word];
    let b = page[word + 1u];
    var starts = symbol_starts(word);
    for (var bit = 0u; bit < PREFIX_BITS; bit++) {
        starts &= ~(join(a, b, bit) ^ u32(i32(params.prefix << bit) >> 31u));
    }
    if !unbroken { starts &= inside(word * 32u); }
    if starts == 0u { return; }

    // The suffixes of the blocks that start in this word lie in these 64 bits.
    let c = page[word + 2u];
    let first = select(join(a, b, PREFIX_BITS & 31u), b, PREFIX_BITS == 32u);
    let second = select(join(b, c, PREFIX_BITS & 31u), c, PREFIX_BITS == 32u);
    // Silence, as between spikes, is one block many times over.
    var times = 1u;
    if (first | second) == 0u {
        times = countOneBits(starts);
        starts = 1u;
    }
    for (; starts != 0u; starts &= starts - 1u) {
        let suffix = join(first, second, 31u - firstTrailingBit(starts)) >> (32u - params.suffix_bits);
        if suffix != pending_suffix { flush(thread); }
        pending_suffix = suffix;
        pending += times;
    }
}

fn walk(group: u32, thread: u32) {
    let start = params.first_word + group * THREADS * WORDS_PER_THREAD;
    let end = min(start + THREADS * WORDS_PER_THREAD, params.end_word);
    let range = ranges[range_at(start * 32u)];
    let unbroken = range.x <= start * 32u && end * 32u <= range.y;
    for (var word = start + thread; word < end; word += THREADS) { count_word(word, unbroken, thread); }
    flush(thread);
}
