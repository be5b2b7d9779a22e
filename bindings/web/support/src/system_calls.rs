//! Defines the WASI calls that the C and C++ libraries name, so that the module imports none. Scripts can reach no file,
//! clock or environment, so each call fails or finds nothing.

/// WASI's error number for a call that is not supported.
const NOT_SUPPORTED: i32 = 58;

macro_rules! unsupported {
    ($($name:ident($($argument:ty),*);)*) => {$(
        #[unsafe(export_name = concat!("__imported_wasi_snapshot_preview1_", stringify!($name)))]
        extern "C" fn $name($(_: $argument),*) -> i32 {
            NOT_SUPPORTED
        }
    )*};
}

unsupported! {
    clock_time_get(i32, i64, i32);
    environ_get(i32, i32);
    fd_close(i32);
    fd_fdstat_get(i32, i32);
    fd_seek(i32, i64, i32, i32);
    fd_write(i32, i32, i32, i32);
}

/// The C library exits if this call fails, so it reports an empty environment.
#[unsafe(export_name = "__imported_wasi_snapshot_preview1_environ_sizes_get")]
extern "C" fn environ_sizes_get(count: &mut usize, bytes: &mut usize) -> i32 {
    (*count, *bytes) = (0, 0);
    0
}

#[unsafe(export_name = "__imported_wasi_snapshot_preview1_proc_exit")]
extern "C" fn proc_exit(status: i32) -> ! {
    panic!("the C library exited with status {status}")
}
