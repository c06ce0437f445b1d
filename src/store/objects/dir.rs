//! Objects as plain files. Below the root, every step goes from an open folder and follows no link.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, linkat, openat, renameat, statat, unlinkat};
use rustix::io::Errno;

use super::backend::{Backend, ObjectWriter};
use super::layout::{Folder, SIDECARS};
use super::upload::expired;
use crate::error::{Error, ErrorKind, Result};
use crate::store::private;

/// A removal takes a folder that it leaves empty, perhaps just as a writer has entered it.
const ATTEMPTS: usize = 16;
const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

#[derive(Clone)]
pub(super) struct Directory {
    /// Absolute, for the hint and because the host may change its directory.
    root: PathBuf,
    relaxed: bool,
}

impl Directory {
    pub fn open(path: &Path, relaxed: bool) -> Result<Self> {
        if path.as_os_str().is_empty() {
            return Err(Error::invalid("a path must follow \"dir:\""));
        }
        let directory = Self { root: std::path::absolute(path)?, relaxed };
        if directory.root.to_str().is_none() {
            return Err(Error::invalid("the path must be UTF-8, since the hint shows it to the model"));
        }
        directory.create_root()?;
        directory.open_root().map_err(io::Error::from)?;
        Ok(directory)
    }

    fn create_root(&self) -> io::Result<()> {
        let missing = self.root.ancestors().take_while(|path| !path.exists()).count();
        private::create_folders(&self.root)?;
        self.root.ancestors().skip(1).take(missing).try_for_each(|parent| self.sync(&File::open(parent)?))
    }

    fn open_root(&self) -> Result<File, Errno> {
        rustix::fs::open(&self.root, FOLDER, Mode::empty()).map(File::from)
    }

    /// The folder that holds `key`, and the name within it.
    fn locate<'a>(&self, key: &'a str) -> Result<(File, &'a str), Errno> {
        let mut segments = key.split('/');
        let name = segments.next_back().unwrap_or_default();
        Ok((segments.try_fold(self.open_root()?, |parent, segment| enter(&parent, segment))?, name))
    }

    /// Makes the file `key`, and the folders above it.
    fn create(&self, key: &str) -> io::Result<FileWriter> {
        let mut segments = key.split('/');
        let name = segments.next_back().unwrap_or_default().to_owned();
        let mut folder = self.open_root()?;
        for segment in segments {
            if private::create_folder_in(&folder, segment)? {
                self.sync(&folder)?;
            }
            folder = enter(&folder, segment)?;
        }
        let file = private::create_file_in(&folder, &name)?;
        Ok(FileWriter { directory: self.clone(), key: key.to_owned(), folder, name, file, is_moved: false })
    }

    fn sync(&self, file: &File) -> io::Result<()> {
        if self.relaxed { Ok(()) } else { file.sync_all() }
    }

    /// Lists files, and enters only the folders of our layout: the root may hold much else.
    fn walk(folder: &File, prefix: &str, found: &mut dyn FnMut(&str, u64, SystemTime)) -> Result<(), Errno> {
        for entry in Dir::read_from(folder)? {
            let entry = entry?;
            let Ok(name) = entry.file_name().to_str() else { continue };
            let may_enter = match prefix.matches('/').count() {
                0 if Folder::parse(name).is_none() => continue,
                0 => true,
                depth => depth == 1 && name == SIDECARS,
            };
            let visited =
                statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).and_then(
                    |stat| match FileType::from_raw_mode(stat.st_mode) {
                        FileType::RegularFile => {
                            let age = Duration::new(stat.st_mtime.max(0) as u64, stat.st_mtime_nsec as u32);
                            found(&format!("{prefix}{name}"), stat.st_size as u64, UNIX_EPOCH + age);
                            Ok(())
                        }
                        FileType::Directory if may_enter => {
                            Self::walk(&enter(folder, name)?, &format!("{prefix}{name}/"), found)
                        }
                        _ => Ok(()),
                    },
                );
            unless_missing(visited)?;
        }
        Ok(())
    }

    /// Removes the folders above `key` that are empty.
    fn prune(&self, mut key: &str) {
        while let Some((above, _)) = key.rsplit_once('/')
            && self
                .locate(above)
                .and_then(|(parent, name)| unlinkat(parent, name, AtFlags::REMOVEDIR))
                .is_ok()
        {
            key = above;
        }
    }

    fn fault(&self, key: &str, error: impl Into<io::Error>) -> Error {
        let (error, path) = (error.into(), self.root.join(key));
        match Errno::from_io_error(&error) {
            Some(Errno::LOOP | Errno::NOTDIR) => {
                Error::corrupt(format_args!("a link or a stray file is in the way of {}", path.display()))
            }
            _ => Error::from(error).context(path.display()),
        }
    }
}

impl Backend for Directory {
    fn begin(&self, draft: &str) -> Result<Box<dyn ObjectWriter>> {
        let mut created = self.create(draft);
        for _ in 1..ATTEMPTS {
            if created.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
                created = self.create_root().and_then(|()| self.create(draft));
            }
        }
        Ok(Box::new(created.map_err(|error| self.fault(draft, error))?))
    }

    fn read(&self, key: &str, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        // Without NONBLOCK, opening a planted pipe would wait for ever.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file =
            match self.locate(key).and_then(|(folder, name)| openat(folder, name, flags, Mode::empty())) {
                Err(Errno::NOENT) => return Err(Error::new(ErrorKind::NotFound, "there is no such file")),
                opened => File::from(opened.map_err(|error| self.fault(key, error))?),
            };
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(self.fault(key, Errno::LOOP));
        }
        let len = metadata.len().saturating_sub(offset).min(buffer.len() as u64) as usize;
        file.read_exact_at(&mut buffer[..len], offset).map_err(|error| self.fault(key, error))?;
        Ok(len)
    }

    fn list(&self, prefix: &str, found: &mut dyn FnMut(&str, u64, SystemTime)) -> Result<()> {
        let listed = self.locate(prefix).and_then(|(folder, _)| Self::walk(&folder, prefix, found));
        unless_missing(listed).map_err(|error| self.fault(prefix, error))
    }

    fn remove(&self, key: &str) -> Result<()> {
        match self
            .locate(key)
            .and_then(|(folder, name)| unlinkat(&folder, name, AtFlags::empty()).map(|()| folder))
        {
            Err(Errno::NOENT) => {}
            Err(error) => return Err(self.fault(key, error)),
            Ok(folder) => self.sync(&folder)?,
        }
        self.prune(key);
        Ok(())
    }

    fn hint(&self, key: &str) -> Option<String> {
        Some(format!("Read or search the file {} for any part of it.", self.root.join(key).display()))
    }
}

struct FileWriter {
    directory: Directory,
    key: String,
    folder: File,
    name: String,
    file: File,
    is_moved: bool,
}

impl ObjectWriter for FileWriter {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|error| self.directory.fault(&self.key, error))
    }

    fn commit(&mut self, key: &str, replace: bool) -> Result<()> {
        // The kernel's own stamp is too coarse to order two saves. Not every file system takes ours.
        drop(self.file.set_modified(SystemTime::now()));
        self.directory.sync(&self.file)?;
        let placed = self.directory.locate(key).and_then(|(folder, name)| {
            if replace {
                renameat(&self.folder, &self.name, &folder, name)?;
                self.is_moved = true;
            } else {
                match linkat(&self.folder, &self.name, &folder, name, AtFlags::empty()) {
                    Err(Errno::EXIST) => {}
                    linked => linked?,
                }
            }
            Ok(folder)
        });
        match placed {
            Ok(folder) => Ok(self.directory.sync(&folder)?),
            Err(Errno::NOENT) => Err(expired()),
            Err(error) => Err(self.directory.fault(key, error)),
        }
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        // What can't be removed now stays as an unfinished write, for a collection.
        if !self.is_moved && unlinkat(&self.folder, &self.name, AtFlags::empty()).is_ok() {
            self.directory.prune(&self.key);
        }
    }
}

fn enter(parent: &File, name: &str) -> Result<File, Errno> {
    openat(parent, name, FOLDER | OFlags::NOFOLLOW, Mode::empty()).map(File::from)
}

fn unless_missing(result: Result<(), Errno>) -> Result<(), Errno> {
    if result == Err(Errno::NOENT) { Ok(()) } else { result }
}
