#![no_main]
jev::entry_point!(jev::cli::router::run);
