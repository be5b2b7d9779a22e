//! The standard streams, where they are shared with a pipeline or with graphics drivers.

use std::{
    fmt,
    io::{self, Write},
};

use moonspark::tools::printable;

/// Standard output for a command whose work and exit status matter even if nobody reads it.
///
/// Each `writeln!` gives one line with no control codes, whatever names it is given.
pub struct Report;

impl Write for Report {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match io::stdout().write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            other => other,
        }
    }

    fn write_fmt(&mut self, text: fmt::Arguments) -> io::Result<()> {
        let text = text.to_string();
        let (line, ending) = text.strip_suffix('\n').map_or((&*text, ""), |line| (line, "\n"));
        self.write_all((printable(line, usize::MAX) + ending).as_bytes())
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
