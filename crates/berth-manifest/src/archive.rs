//! Reads a tar or zip archive into memory. Nothing is written to disk.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::encoding::{self, Bytes, GZIP_MAGIC};
use crate::files::{has_manifest_name, is_hidden};
use crate::limits::{self, Ratio};

const ZIP_MAGICS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_OFFSET: usize = 257;
/// Even packed, this much of a tar file holds its first header.
const SNIFF_LENGTH: u64 = 8192;
const UNREAD_FORMATS: [(&[u8], &str); 5] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh9", "bzip2"),
    (b"7z\xbc\xaf", "7-Zip"),
    (b"Rar!\x1a", "RAR"),
];

/// What an input turns out to be.
pub(crate) enum Opened<'a> {
    Archive(Archive),
    Stream(Bytes<'a>),
}

/// The files of an archive that may hold manifests, under the archive's own path.
#[derive(Default)]
pub(crate) struct Archive {
    /// Each is packed with gzip again, so that the memory grows with the size of the archive and not of its contents.
    pub files: BTreeMap<PathBuf, Arc<[u8]>>,
    /// The links that are named like manifests.
    pub links: Vec<PathBuf>,
    /// How many files it holds, of any name.
    count: usize,
}

/// Tells an archive by its content, and reads it.
pub(crate) fn open<'a>(path: &Path, source: impl Read + 'a) -> io::Result<Opened<'a>> {
    let (start, source) = encoding::peek(Box::new(source), SNIFF_LENGTH)?;
    if let Some((_, format)) = UNREAD_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(io::Error::other(format!("it is packed with {format}; berth reads gzip, tar and zip")));
    }
    let ratio = Ratio::default();
    let mut archive = Archive::default();
    if ZIP_MAGICS.iter().any(|magic| start.starts_with(magic)) {
        archive.read_zip(path, ratio.count_packed(source), &ratio)?;
    } else if is_tar(start.as_slice()) {
        archive.read_tar(path, ratio.count_packed(source), &ratio)?;
    } else if start.starts_with(GZIP_MAGIC) && is_tar(MultiGzDecoder::new(start.as_slice())) {
        archive.read_tar(path, limits::gunzip(ratio.count_packed(source)), &ratio)?;
    } else {
        return Ok(Opened::Stream(source));
    }
    // An archive of one file is read like that file, whatever its name.
    if archive.count > 1 {
        archive.files.retain(|path, _| has_manifest_name(path));
    }
    Ok(Opened::Archive(archive))
}

fn is_tar(mut start: impl Read) -> bool {
    let mut header = [0; 512];
    start.read_exact(&mut header).is_ok() && header[TAR_MAGIC_OFFSET..].starts_with(TAR_MAGIC) && header.contains(&0)
}

impl Archive {
    fn read_tar(&mut self, root: &Path, source: impl Read, ratio: &Ratio) -> io::Result<()> {
        let mut tar = tar::Archive::new(source);
        for entry in tar.entries()? {
            let entry = entry.map_err(damaged)?;
            let kind = entry.header().entry_type();
            let name = entry.path()?.into_owned();
            if kind.is_symlink() || kind.is_hard_link() {
                self.add_link(root, &name);
            } else if kind.is_file() || kind.is_gnu_sparse() {
                self.add_file(root, &name, entry, ratio)?;
            }
        }
        // A whole tar file ends with two empty blocks, of which one has been read. gzip's checksum follows them.
        if io::copy(&mut tar.into_inner(), &mut io::sink()).map_err(damaged)? == 0 {
            return Err(damaged("it ends too early"));
        }
        Ok(())
    }

    fn read_zip(&mut self, root: &Path, mut source: impl Read, ratio: &Ratio) -> io::Result<()> {
        // Its index is at its end, and a pipe cannot be rewound.
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(damaged)?;
            // PowerShell writes backslashes.
            let name = PathBuf::from(entry.name().replace('\\', "/"));
            if entry.is_symlink() {
                self.add_link(root, &name);
            } else if entry.is_file() {
                self.add_file(root, &name, entry, ratio)?;
            }
        }
        Ok(())
    }

    fn add_link(&mut self, root: &Path, name: &Path) {
        if has_manifest_name(name) {
            self.links.extend(path_under(root, name));
        }
    }

    fn add_file(&mut self, root: &Path, name: &Path, content: impl Read, ratio: &Ratio) -> io::Result<()> {
        let Some(path) = path_under(root, name) else { return Ok(()) };
        self.count += 1;
        if self.count > 1 && !has_manifest_name(name) {
            return Ok(());
        }
        // A file that is packed in its turn counts with its full size, or the two limits would multiply.
        let (start, mut content) = encoding::peek(Box::new(content), 2).map_err(damaged)?;
        if start == GZIP_MAGIC && has_manifest_name(name) {
            content = Box::new(MultiGzDecoder::new(content));
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        io::copy(&mut ratio.limit_unpacked(content), &mut packed).map_err(damaged)?;
        self.files.insert(path, packed.finish()?.into());
        Ok(())
    }
}

/// An entry's path as if the archive were a folder. `None` if it is hidden.
fn path_under(root: &Path, name: &Path) -> Option<PathBuf> {
    let mut path = root.to_owned();
    for component in name.components() {
        if let Component::Normal(part) = component {
            if is_hidden(part) {
                return None;
            }
            path.push(part);
        }
    }
    Some(path)
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot read the archive: {cause}"))
}
