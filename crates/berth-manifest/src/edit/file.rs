//! A file that is read as text and replaced in its own encoding.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::encoding::{Encoding, GZIP_MAGIC};

const BOM: char = '\u{feff}';

/// A file's text, as it was read.
pub struct TextFile {
    /// Without a byte-order mark.
    pub text: String,
    /// Past any symbolic link, so that the link stays one.
    target: PathBuf,
    encoding: Encoding,
    has_mark: bool,
}

impl TextFile {
    /// Reads a file in UTF-8 or UTF-16.
    pub fn read(path: &Path) -> io::Result<Self> {
        let (target, bytes) = (path.canonicalize()?, fs::read(path)?);
        if bytes.starts_with(GZIP_MAGIC) {
            return Err(io::Error::other("it is compressed"));
        }
        let encoding = Encoding::of(&bytes);
        let text = match encoding {
            Encoding::Utf8 => String::from_utf8(bytes).map_err(io::Error::other)?,
            Encoding::Utf16 { is_big_endian } => {
                let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
                String::from_utf16(&units).map_err(io::Error::other)?
            }
        };
        let has_mark = text.starts_with(BOM);
        Ok(Self { text: text.strip_prefix(BOM).unwrap_or(&text).into(), target, encoding, has_mark })
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.has_mark { format!("{BOM}{text}") } else { text.into() };
        match self.encoding {
            Encoding::Utf8 => text.into_bytes(),
            Encoding::Utf16 { is_big_endian } => {
                text.encode_utf16().flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
            }
        }
    }

    /// Replaces the file in one step, with its mode and owner, unless it has changed since it was read.
    pub fn replace(&self, text: &str) -> io::Result<()> {
        let metadata = fs::metadata(&self.target)?;
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut new = NamedTempFile::new_in(self.target.parent().unwrap_or(Path::new("/")))?;
        new.write_all(&self.encode(text))?;
        // Only root may give a file away, and anyone else's edit makes it theirs in any editor.
        let _ = fchown(new.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        new.as_file().set_permissions(metadata.permissions())?;
        new.as_file().sync_all()?;
        if fs::read(&self.target)? != self.encode(&self.text) {
            return Err(io::Error::other("it was changed meanwhile"));
        }
        new.persist(&self.target).map(drop).map_err(|error| error.error)
    }
}
