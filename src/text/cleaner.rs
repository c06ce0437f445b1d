//! Many lines at once as a terminal would leave them, at about the speed of a copy.
//!
//! Line ends, colours and progress frames are handled here. A line with anything else goes to [`terminal`],
//! which defines the result.

use wide::u8x32;

use super::terminal;

const STRIDE: usize = 32;

#[derive(Default)]
pub(crate) struct Cleaner {
    /// Longer than the text in it, so that every copy can be a whole stride.
    out: Vec<u8>,
    line: String,
}

impl Cleaner {
    /// Valid UTF-8 without NUL, with as many newlines as `raw`.
    pub fn clean<'a>(&'a mut self, raw: &'a [u8]) -> &'a [u8] {
        let shown = super::show(raw);
        let text = shown.as_bytes();
        if matches!(shown, std::borrow::Cow::Borrowed(_)) && terminal::find_control(text).is_none() {
            return raw;
        }
        self.out.resize(self.out.len().max(text.len() + STRIDE), 0);
        let out = &mut self.out[..];
        // The next byte to read and to write, and where the present line starts in each.
        let (mut from, mut to, mut line_from, mut line_to) = (0, 0, 0, 0);
        while line_from < text.len() {
            if let Some(stride) = text[from..].first_chunk::<STRIDE>() {
                out[to..to + STRIDE].copy_from_slice(stride);
                let plain = printable_len(stride);
                (from, to) = (from + plain, to + plain);
                if plain == STRIDE {
                    continue;
                }
                match text[from..] {
                    [b'\n', ..] | [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..] => {
                        from += 1
                            + usize::from(text[from] == b'\r')
                            + usize::from(text[from..].starts_with(b"\r\r"));
                        out[to] = b'\n';
                        to += 1;
                        (line_from, line_to) = (from, to);
                        continue;
                    }
                    [b'\r', b' '..=b'~', ..]
                    | [b'\r', 0x1b, b'[', b'K', ..]
                    | [b'\r', 0x1b, b'[', b'0', b'K', ..] => {
                        (from, to) = (from + 1, line_to);
                        continue;
                    }
                    [0x1b, b'[', ref rest @ ..] => {
                        if let Some(len) = harmless_len(rest) {
                            from += 2 + len;
                            continue;
                        }
                    }
                    _ => {}
                }
            }
            let end = memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |len| from + len);
            self.line.clear();
            terminal::push_line(&text[line_from..end], &mut self.line);
            to = line_to + self.line.len();
            out[line_to..to].copy_from_slice(self.line.as_bytes());
            out[to] = b'\n';
            (from, to) = (end + 1, to + usize::from(end < text.len()));
            (line_from, line_to) = (from, to);
        }
        &self.out[..to]
    }
}

/// How many bytes precede the first control character other than a tab.
#[inline]
fn printable_len(stride: &[u8; STRIDE]) -> usize {
    let bytes = u8x32::from(*stride);
    let is = |byte: u8| bytes.simd_eq(u8x32::splat(byte));
    let is_low = bytes.min(u8x32::splat(0x1f)).simd_eq(bytes);
    ((is_low ^ is(b'\t')) | is(0x7f)).to_bitmask().trailing_zeros() as usize
}

/// The length of what follows `ESC [`, if that sets a colour or erases what lies ahead of the cursor.
#[inline]
fn harmless_len(rest: &[u8]) -> Option<usize> {
    let parameters = rest.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b';'))?;
    matches!(rest[..=parameters], [.., b'm'] | [b'K'] | [b'0', b'K']).then_some(parameters + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_agree_with_the_terminal() {
        let pieces: Vec<&[u8]> = b"\n,\r\n,\r,\x1b[1;31m,\x1b[K,\x1b[0K,\x1b[2K,\x1b[G,\x1b[,\x1b,\x08,\x7f,\t,\0,\xff,\xc3\xa9,m,\
            plain text that is longer than a stride"
            .split(|&byte| byte == b',')
            .collect();
        let (mut random, mut cleaner) = (fastrand::Rng::with_seed(1), Cleaner::default());
        for _ in 0..10_000 {
            let raw: Vec<u8> =
                (0..random.usize(0..30)).flat_map(|_| *random.choice(&pieces).unwrap()).copied().collect();
            let mut expected = String::new();
            for line in raw.split(|&byte| byte == b'\n') {
                terminal::push_line(line, &mut expected);
                expected.push('\n');
            }
            expected.pop();
            assert_eq!(cleaner.clean(&raw), expected.as_bytes(), "{}", raw.escape_ascii());
        }
    }
}
