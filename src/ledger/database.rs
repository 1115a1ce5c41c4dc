//! A private SQLite file that many short processes share: opening, migrating, and keeping its log small.

use super::reserve;
use crate::system::files::{create_private_folder, disk_space};
use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, config::DbConfig};
use std::os::unix::fs::OpenOptionsExt;
use std::{fs, path::Path, path::PathBuf, sync::Mutex, time::Duration};

const LOW_DISK_BYTES: u64 = 64 << 20;

pub struct Schema {
    pub page_size: u32,
    pub max_wal_bytes: u64,
    pub keeps_a_reserve: bool,
    pub migrations: &'static [Migration],
}

pub enum Migration {
    Sql(&'static str),
    Code(fn(&Connection) -> Result<()>),
}

pub struct Database {
    path: Option<PathBuf>,
    schema: &'static Schema,
    connection: Mutex<Option<Connection>>,
}

impl Database {
    pub fn new(path: Option<PathBuf>, schema: &'static Schema) -> Self {
        Self {
            path,
            schema,
            connection: Mutex::new(None),
        }
    }

    pub fn path(&self) -> Result<&Path> {
        self.path
            .as_deref()
            .context("there is no folder for the ledger; set HOME or JEV_HOME")
    }

    pub fn is_open(&self) -> bool {
        self.connection
            .lock()
            .is_ok_and(|connection| connection.is_some())
    }

    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.with(|connection| work(&*connection.transaction()?))
    }

    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            self.bound_log(connection);
            Ok(result)
        })
    }

    /// Repeats `work`, a transaction each time, until it counts nothing. Returns the sum.
    pub fn write_in_batches(&self, work: impl Fn(&Connection) -> Result<usize>) -> Result<usize> {
        // What is deleted must not linger in the pages that stay.
        self.with(|connection| Ok(connection.pragma_update(None, "secure_delete", "ON")?))?;
        let mut total = 0;
        while let count @ 1.. = self.write(&work)? {
            total += count;
            // Long enough for a waiting writer to wake and take its turn.
            std::thread::sleep(Duration::from_millis(3));
        }
        Ok(total)
    }

    /// Gives free pages back a few at a time, since one VACUUM would lock every launch out.
    pub fn shrink(&self) -> Result<()> {
        let pages = self.batch_size(4000);
        self.write_in_batches(|connection| free_pages(connection, pages))?;
        self.with(|connection| Ok(connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?))
    }

    /// Deleting writes to the log first, so on a full disk it goes in small steps.
    pub fn batch_size(&self, usual: usize) -> usize {
        let folder = self.path.as_deref().and_then(Path::parent);
        let disk = folder.and_then(|folder| disk_space(folder).ok());
        if disk.is_some_and(|disk| disk.free < LOW_DISK_BYTES) {
            usual / 200
        } else {
            usual
        }
    }

    /// The file and its log.
    pub fn bytes(&self) -> u64 {
        [self.path.clone(), self.log_path()]
            .into_iter()
            .filter_map(|path| Some(path?.metadata().ok()?.len()))
            .sum()
    }

    fn log_path(&self) -> Option<PathBuf> {
        let mut path = self.path.clone()?;
        path.as_mut_os_string().push("-wal");
        Some(path)
    }

    /// The connection itself, outside any transaction.
    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let path = self.path()?;
        let mut slot = self.connection.lock().expect("no panic while locked");
        let connection = match &mut *slot {
            Some(connection) => connection,
            None => slot.insert(
                open(path, self.schema)
                    .with_context(|| format!("cannot open {}", path.display()))?,
            ),
        };
        work(connection).map_err(|error| match error.is::<rusqlite::Error>() {
            true => anyhow::anyhow!("cannot use {}: {error}", path.display()),
            false => error,
        })
    }

    /// There is no checkpoint on close, which would double the cost of a launch; an occasional write pays for it.
    fn bound_log(&self, connection: &mut Connection) {
        let Some(log) = self.log_path() else { return };
        if fs::metadata(log).is_ok_and(|log| log.len() > self.schema.max_wal_bytes) {
            // While others are busy it is left for a later write.
            let _ =
                connection.busy_handler(Some(|attempts| attempts < 20 && wait_for_lock(attempts)));
            let _ = connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            let _ = connection.busy_handler(Some(wait_for_lock));
        }
    }
}

/// Waits about three seconds in all, in short naps: SQLite's own back-off starves a writer among many.
fn wait_for_lock(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_micros(if attempts < 20 {
        200
    } else {
        2000
    }));
    attempts < 1400
}

/// SQLite sets up pools of memory for a long life. Touching them costs a short process more than they save it.
fn configure_for_short_lives() {
    use rusqlite::ffi::{
        SQLITE_CONFIG_LOOKASIDE, SQLITE_CONFIG_MEMSTATUS, SQLITE_CONFIG_PAGECACHE, sqlite3_config,
    };
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the arguments are those that each option documents, and no connection is open yet.
    ONCE.call_once(|| unsafe {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
        sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
        sqlite3_config(SQLITE_CONFIG_PAGECACHE, std::ptr::null_mut::<u8>(), 0, 0);
    });
}

fn open(path: &Path, schema: &Schema) -> Result<Connection> {
    configure_for_short_lives();
    if !path.exists() {
        create_private_folder(path.parent().unwrap_or(path))?;
        fs::OpenOptions::new()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(path)?;
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Otherwise a statement with a bound LIMIT is compiled again for each use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.busy_handler(Some(wait_for_lock))?;
    connection
        .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA secure_delete = FAST")
        .map_err(explain)?;
    if version(&connection, schema)? < schema.migrations.len() {
        migrate(&mut connection, schema)?;
        if schema.keeps_a_reserve {
            reserve::set_aside(path);
        }
    }
    Ok(connection)
}

fn explain(error: rusqlite::Error) -> anyhow::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            anyhow::anyhow!(
                "it is corrupt and was left as it is; move it and its -wal file away to start a new one"
            )
        }
        _ => anyhow::anyhow!("{error}"),
    }
}

fn version(connection: &Connection, schema: &Schema) -> Result<usize> {
    let version: u32 = connection
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .map_err(explain)?;
    if version as usize > schema.migrations.len() {
        bail!("a newer jev wrote it (format {version}) and it was left as it is; upgrade jev");
    }
    Ok(version as usize)
}

fn migrate(connection: &mut Connection, schema: &Schema) -> Result<()> {
    connection.pragma_update(None, "page_size", schema.page_size)?;
    connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    // Changing the journal mode does not wait for locks by itself.
    let mut attempts = 0;
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        attempts += 1;
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
            || attempts > 1000
            || !wait_for_lock(attempts)
        {
            return Err(explain(error));
        }
    }
    // What a migration removes must not linger in free pages or in the log.
    connection.pragma_update(None, "secure_delete", "ON")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let earlier = version(&transaction, schema)?;
    for migration in &schema.migrations[earlier..] {
        match migration {
            Migration::Sql(statements) => transaction.execute_batch(statements)?,
            Migration::Code(migrate) => migrate(&transaction)?,
        }
    }
    transaction.pragma_update(None, "user_version", schema.migrations.len() as u32)?;
    if earlier > 0 {
        free_pages(&transaction, 0)?;
    }
    transaction.commit()?;
    if earlier > 0 {
        connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
    }
    Ok(connection.pragma_update(None, "secure_delete", "FAST")?)
}

/// Gives back at most that many, or all for 0, and says how many.
fn free_pages(connection: &Connection, most: usize) -> Result<usize> {
    let mut statement = connection.prepare(&format!("PRAGMA incremental_vacuum({most})"))?;
    let freed = statement.query_map([], |_| Ok(()))?;
    Ok(freed.collect::<Result<Vec<_>, _>>()?.len())
}
