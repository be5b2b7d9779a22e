//! The standard streams, where they are shared with a pipeline or with graphics drivers.

use std::io::{self, Write};

/// Standard output for a command whose work and exit status matter even if nobody reads it.
pub struct Report;

impl Write for Report {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match io::stdout().write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            other => other,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Drivers complain on stderr of all that they try and don't need. If `open` fails, it is tried again with them heard.
pub fn without_chatter<T, E>(open: impl Fn() -> Result<T, E>) -> Result<T, E> {
    #[cfg(unix)]
    if let Ok(_muted) = Muted::new()
        && let Ok(opened) = open()
    {
        return Ok(opened);
    }
    open()
}

/// Holds the real stderr.
#[cfg(unix)]
struct Muted(std::os::fd::OwnedFd);

#[cfg(unix)]
impl Muted {
    fn new() -> io::Result<Self> {
        let real = rustix::io::dup(io::stderr())?;
        rustix::stdio::dup2_stderr(std::fs::File::options().write(true).open("/dev/null")?)?;
        Ok(Self(real))
    }
}

#[cfg(unix)]
impl Drop for Muted {
    fn drop(&mut self) {
        _ = rustix::stdio::dup2_stderr(&self.0);
    }
}
