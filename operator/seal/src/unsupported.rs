//! Only Linux has a guard and namespaces.

#![allow(missing_docs, reason = "these are explained where they work")]

use std::io::{ErrorKind, Result};
use std::path::PathBuf;
use std::process::{Child, Command};

use crate::Channel;

#[derive(Clone, Default)]
pub struct Listeners(());

impl Listeners {
    pub fn dial(&self, _: u16) -> Result<std::net::TcpStream> {
        Err(ErrorKind::Unsupported.into())
    }
}

pub fn spawn_guarded(_: &mut Command, _: Channel, _: bool, _: Listeners) -> Result<Child> {
    Err(ErrorKind::Unsupported.into())
}

pub fn enter_namespaces(_: &str, _: &[(PathBuf, String)]) -> Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub fn add_own_address() -> Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub fn waits_to_read(_: i32, _: u32) -> bool {
    false
}
