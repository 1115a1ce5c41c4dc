//! Spreading the work on many files over the cores.

use nix::sys::resource::{Resource, getrlimit};

pub const PARALLEL_FROM_FILES: usize = 16;

/// glibc reserves 128 MB to give a thread a heap. Where `ulimit -v` refuses that, each allocation is a system call.
fn is_short_of_address_space() -> bool {
    const AMPLE_BYTES: u64 = 4 << 30;
    getrlimit(Resource::RLIMIT_AS).is_ok_and(|(limit, _)| limit < AMPLE_BYTES)
}

/// On every core, if there are enough files to pay for threads.
pub fn map_files<T: Sync, R: Send>(files: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let run = |files: &[T]| files.iter().map(&work).collect::<Vec<_>>();
    if files.len() < PARALLEL_FROM_FILES || is_short_of_address_space() {
        return run(files);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = files.len().div_ceil(cores);
    std::thread::scope(|scope| {
        let workers: Vec<_> = files
            .chunks(share)
            .map(|files| scope.spawn(move || run(files)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("the work does not panic"))
            .collect()
    })
}

/// Side by side, if that `is_worth_a_thread`.
pub fn both<A: Send, B>(
    is_worth_a_thread: bool,
    one: impl FnOnce() -> A + Send,
    other: impl FnOnce() -> B,
) -> (A, B) {
    if !is_worth_a_thread || is_short_of_address_space() {
        return (one(), other());
    }
    std::thread::scope(|scope| {
        let worker = scope.spawn(one);
        let second = other();
        (worker.join().expect("the work does not panic"), second)
    })
}
