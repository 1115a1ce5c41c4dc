#![no_main]
jev::entry_point!(jev::cli::jev);
