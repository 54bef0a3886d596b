//! Reads a column of plain numbers, one on each line.

/// Adds the number on each line of `text` to `numbers`, unless a line has anything else.
pub(super) fn parse_lines(mut text: &[u8], numbers: &mut Vec<f64>) -> Option<()> {
    while !text.is_empty() {
        let (number, len) = fast_float2::parse_partial::<f64, _>(text)
            .ok()
            .filter(|(number, _)| !number.is_nan())?;
        let ([b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | rest @ []) = &text[len..] else {
            return None;
        };
        numbers.push(number + 0.0);
        text = rest;
    }
    Some(())
}
