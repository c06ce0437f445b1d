//! The two ends of a stream, in memory that depends on the cap alone.

use super::MARGIN;

pub(crate) struct Ends {
    /// The cap, and enough beyond it to tell where a character at the edge begins and ends.
    keep: usize,
    first: Vec<u8>,
    last: Vec<u8>,
    total: u64,
}

impl Ends {
    pub fn new(cap: usize) -> Self {
        Self { keep: cap.saturating_add(MARGIN), first: Vec::new(), last: Vec::new(), total: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        self.first.extend_from_slice(&bytes[..bytes.len().min(self.keep - self.first.len())]);
        self.last.extend_from_slice(&bytes[bytes.len().saturating_sub(self.keep)..]);
        // Trimming only at twice the need keeps many small writes linear.
        if self.last.len() / 2 >= self.keep {
            self.last.drain(..self.last.len() - self.keep);
        }
    }

    pub fn cap(&self) -> usize {
        self.keep - MARGIN
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    /// Every byte, while there are no more than the cap.
    pub fn whole(&self) -> Option<&[u8]> {
        (self.total <= self.cap() as u64).then_some(&self.first)
    }

    /// The stored bytes at the start that are shown in `room`, which is at most the cap.
    pub fn head(&self, room: usize) -> &[u8] {
        super::head(&self.first, room)
    }

    /// The stored bytes at the end that are shown in `room`, which is at most the cap.
    pub fn tail(&self, room: usize) -> &[u8] {
        super::tail(&self.last, room)
    }
}
