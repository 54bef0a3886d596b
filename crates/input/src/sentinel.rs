//! Which numbers mark a missing value: those spelt like -9999 that lie far outside all the others.

/// Whether `number` is spelt as instruments and archives mark a missing value: all nines from 99 up
/// or from -9.9 down, one of a few well-known marks, or a fill value such as 1e20.
pub(crate) fn may_be_sentinel(number: f64) -> bool {
    const MARKS: [f64; 6] = [-999.25, -7777.0, -8888.0, -32767.0, -32768.0, i32::MIN as f64];
    let is_nines = || number.abs().to_string().bytes().all(|byte| matches!(byte, b'9' | b'.'));
    number.is_finite()
        && (number >= 99.0 || number <= -9.9)
        && (number.abs() >= 1e20 || MARKS.contains(&number) || is_nines())
}

/// The extremes of `parts` that are spelt like sentinels, and the least and the greatest of the
/// other numbers.
#[inline(always)]
pub(crate) fn suspects(parts: &[&[f64]]) -> (Vec<f64>, [f64; 2]) {
    let (mut found, mut bounds) = (Vec::new(), [f64::NEG_INFINITY, f64::INFINITY]);
    loop {
        let extremes = extremes(parts, bounds);
        let before = found.len();
        for (bound, extreme) in bounds.iter_mut().zip(extremes) {
            if may_be_sentinel(extreme) {
                *bound = extreme;
                found.push(extreme);
            }
        }
        if found.len() == before {
            return (found, extremes);
        }
        // A whole column of numbers as large as fill values has no others.
        if found.len() > 8 {
            return (Vec::new(), extremes);
        }
    }
}

/// The sentinels among the numbers of `parts`, in ascending order.
pub(crate) fn sentinels(parts: &[&[f64]]) -> Vec<f64> {
    let (mut found, [least, most]) = suspects(parts);
    let spread = most - least;
    // Counts and amounts have long tails upwards, so a high number must lie much further out.
    found.retain(|&number| {
        let is_low = number < 0.0 && (least >= 0.0 || least - number > spread / 4.0);
        least <= most && (is_low || spread > 0.0 && number - most > 2.0 * spread)
    });
    found.sort_by(f64::total_cmp);
    found
}

/// The least and the greatest number that lie strictly between `bounds`.
#[inline(always)]
fn extremes(parts: &[&[f64]], [low, high]: [f64; 2]) -> [f64; 2] {
    const LANES: usize = 32;
    let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    for numbers in parts.iter().flat_map(|part| part.chunks(LANES)) {
        for ((&number, least), most) in numbers.iter().zip(&mut least).zip(&mut most) {
            let is_inside = (number > low) & (number < high);
            *least = if is_inside & (number < *least) { number } else { *least };
            *most = if is_inside & (number > *most) { number } else { *most };
        }
    }
    [
        least.into_iter().fold(f64::INFINITY, f64::min),
        most.into_iter().fold(f64::NEG_INFINITY, f64::max),
    ]
}
