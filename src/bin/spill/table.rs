//! Tables for a terminal, in which users' text stays text.

use unicode_width::UnicodeWidthStr;

/// `text` with whatever would move the cursor, recolour or reorder a line written as an escape.
pub fn printable(text: &str) -> String {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Rows of left-aligned columns, with no newline after the last.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| printable(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded =
            row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
        padded.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
