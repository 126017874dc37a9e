//! Finds where a JSON value ends. Every byte of a dump passes through here, so it looks at 64 bytes at a time.

use wide::u8x16;

const BLOCK: usize = 64;

/// How far the search for the end of one value has come, across buffers.
#[derive(Default)]
pub(super) struct Extent {
    depth: usize,
    in_string: bool,
    /// Whether the next byte follows a backslash.
    is_escaped: bool,
}

impl Extent {
    /// The length of the rest of the value, if it ends in this buffer.
    pub fn find_end(&mut self, buffer: &[u8]) -> Option<usize> {
        if self.depth == 0 && (self.in_string || !matches!(buffer.first(), Some(b'{' | b'['))) {
            return self.end_of_scalar(buffer);
        }
        for (number, bytes) in buffer.chunks(BLOCK).enumerate() {
            let block = Block::new(bytes);
            let strings = self.strings_in(&block, bytes.len());
            // `[` and `]` differ from `{` and `}` in this one bit.
            let folded = Block(block.0.map(|byte| byte | 0x20));
            let opening = folded.find(b'{');
            for position in positions((opening | folded.find(b'}')) & !strings) {
                self.depth = if opening >> position & 1 == 1 { self.depth + 1 } else { self.depth - 1 };
                if self.depth == 0 {
                    return Some(number * BLOCK + position + 1);
                }
            }
        }
        None
    }

    fn end_of_scalar(&mut self, buffer: &[u8]) -> Option<usize> {
        for (position, byte) in buffer.iter().enumerate() {
            match (self.in_string, byte) {
                _ if self.is_escaped => self.is_escaped = false,
                (true, b'\\') => self.is_escaped = true,
                (true, b'"') => return Some(position + 1),
                (false, b'"') => self.in_string = true,
                // The delimiter after a number or a literal is not part of it.
                (false, b'{' | b'[' | b'}' | b']' | b',' | b':' | b'\n') => return Some(position),
                _ => {}
            }
        }
        None
    }

    /// A bit for each byte of the block that is within a string.
    fn strings_in(&mut self, block: &Block, length: usize) -> u64 {
        let (mut escaped, mut escapes_next) = (u64::from(self.is_escaped), false);
        for position in positions(block.find(b'\\')) {
            if escaped >> position & 1 == 0 {
                escaped |= 2 << position;
                escapes_next = position + 1 == length;
            }
        }
        // Each quote flips its own bit and all that follow.
        let mut strings = block.find(b'"') & !escaped ^ u64::from(self.in_string);
        for distance in [1, 2, 4, 8, 16, 32] {
            strings ^= strings << distance;
        }
        (self.in_string, self.is_escaped) = (strings >> (BLOCK - 1) == 1, escapes_next);
        strings
    }
}

/// Appends text without its indentation, and tells how many line ends it has.
///
/// Indentation is two thirds of a dump, and the decoder would pass it a byte at a time.
pub(super) fn copy_unindented(text: &[u8], into: &mut Vec<u8>) -> usize {
    let (mut start, mut lines) = (0, 0);
    for (number, bytes) in text.chunks(BLOCK).enumerate() {
        for position in positions(Block::new(bytes).find(b'\n')) {
            let end = number * BLOCK + position + 1;
            let length = into.len() + end - start;
            // Copying a fixed length takes no call, and most lines are shorter.
            match text[start..].first_chunk::<BLOCK>() {
                Some(line) if end - start <= BLOCK => into.extend_from_slice(line),
                _ => into.extend_from_slice(&text[start..end]),
            }
            into.truncate(length);
            start = end + (!Block::new(&text[end..]).find(b' ')).trailing_zeros() as usize;
            lines += 1;
        }
    }
    into.extend_from_slice(&text[start..]);
    lines
}

/// The first 64 bytes of some text, filled up with zeros.
struct Block([u8; BLOCK]);

impl Block {
    fn new(bytes: &[u8]) -> Self {
        Self(bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut filled = [0; BLOCK];
            filled[..bytes.len()].copy_from_slice(bytes);
            filled
        }))
    }

    /// A bit for each byte that is `wanted`, the lowest for the first.
    fn find(&self, wanted: u8) -> u64 {
        let in_lane = |lane: &[u8; 16]| u8x16::new(*lane).cmp_eq(u8x16::splat(wanted)).move_mask().cast_unsigned();
        self.0.as_chunks().0.iter().rev().fold(0, |found, lane| found << 16 | u64::from(in_lane(lane)))
    }
}

/// The positions of the bits that are set, the lowest first.
fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZeroU64::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(lowest as usize)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_value_ends_in_its_place_wherever_its_buffers_end(
            words in prop::collection::vec(r#"[ a"\\{}\[\]]{0,90}"#, 1..5),
            size in 1..200_usize,
        ) {
            for value in [json!(words[0]), json!({"words": words, "first": [{&words[0]: 1}]})] {
                let text = format!("{value:#}");
                let (mut extent, mut end) = (Extent::default(), None);
                for (number, buffer) in format!("{text}, {{\"}}").as_bytes().chunks(size).enumerate() {
                    end = end.or_else(|| Some(number * size + extent.find_end(buffer)?));
                }
                prop_assert_eq!(end, Some(text.len()));

                let mut copy = Vec::new();
                let lines: usize = text.as_bytes().chunks(size).map(|buffer| copy_unindented(buffer, &mut copy)).sum();
                prop_assert_eq!((lines + 1, serde_json::from_slice::<Value>(&copy)?), (text.lines().count(), value));
            }
        }
    }
}
