//! Bounds on input, far above anything real, so that a small file cannot take all of the memory or the time.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;

use crate::error::ReadError;

/// etcd stores 1.5 MiB, and indentation and escapes make that several times as much.
pub(crate) const MAX_OBJECT_BYTES: usize = 32 << 20;
/// A value takes over a hundred bytes as a tree, however short its text.
pub(crate) const MAX_VALUES: usize = 1_000_000;
/// Dumps of identical replicas reach 150, and the format itself 1,000.
const MAX_GZIP_RATIO: u64 = 500;
const GZIP_ALLOWANCE: u64 = 64 << 20;

pub(crate) fn check_size(bytes: usize, line: usize) -> Result<(), ReadError> {
    if bytes > MAX_OBJECT_BYTES {
        Err(ReadError::invalid(line, format!("one object is larger than {} MiB", MAX_OBJECT_BYTES >> 20)))
    } else {
        Ok(())
    }
}

/// Unpacks gzip, and fails once that has grown beyond belief.
pub(crate) fn gunzip<'a>(source: impl Read + 'a) -> impl Read + 'a {
    let ratio = Ratio::default();
    ratio.limit_unpacked(MultiGzDecoder::new(ratio.count_packed(source)))
}

/// Compares the bytes that come out of a packed input with those that went in.
#[derive(Default)]
pub(crate) struct Ratio {
    packed: Rc<Cell<u64>>,
    unpacked: Rc<Cell<u64>>,
}

impl Ratio {
    pub fn count_packed<R: Read>(&self, source: R) -> Counted<R> {
        Counted { source, count: self.packed.clone(), packed: None }
    }

    /// All readers of one `Ratio` share its limit.
    pub fn limit_unpacked<R: Read>(&self, source: R) -> Counted<R> {
        Counted { source, count: self.unpacked.clone(), packed: Some(self.packed.clone()) }
    }
}

pub(crate) struct Counted<R> {
    source: R,
    count: Rc<Cell<u64>>,
    /// The count of the bytes that these are unpacked from.
    packed: Option<Rc<Cell<u64>>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.count.set(self.count.get() + length as u64);
        if let Some(packed) = &self.packed
            && self.count.get() > GZIP_ALLOWANCE + MAX_GZIP_RATIO * packed.get()
        {
            return Err(io::Error::other(format!("it unpacks to more than {MAX_GZIP_RATIO} times its size")));
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_gzip_bomb_is_stopped_long_before_its_end() {
        let mut member = flate2::write::GzEncoder::new(vec![], flate2::Compression::default());
        member.write_all(&vec![b' '; 1 << 20]).unwrap();
        let bomb = member.finish().unwrap().repeat(10_000);
        let error = io::copy(&mut gunzip(bomb.as_slice()).take(1 << 28), &mut io::sink()).unwrap_err();
        assert_eq!(error.to_string(), "it unpacks to more than 500 times its size");
    }
}
