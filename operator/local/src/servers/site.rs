//! Where one server's programs run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use collider_engine::Link;

use super::server::Server;
use crate::life::Runnable;
use crate::port::Port;
use crate::process::{Program, Shared};

/// A developer's variables for the servers of their own.
const FOREIGN: &[&str] = &["PG", "RABBITMQ_", "ERL_", "KAFKA_", "JMX_PORT", "MYSQL_"];

/// One server's folder and ports.
pub struct Site {
    shared: Arc<Shared>,
    pub folder: PathBuf,
    /// The one that the relay dials.
    pub port: Port,
    others: Vec<Port>,
}

impl Site {
    pub fn new(name: &str, shared: &Arc<Shared>) -> Result<Self> {
        let folder = shared.path(name);
        std::fs::create_dir(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Self {
            shared: shared.clone(),
            folder,
            port: Port::reserve()?,
            others: Vec::new(),
        })
    }

    pub fn another_port(&mut self) -> Result<std::net::SocketAddr> {
        let port = Port::reserve()?;
        let address = port.address();
        self.others.push(port);
        Ok(address)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        self.shared.write(self.folder.join(name), text)
    }

    /// A program that runs in the folder.
    pub fn program(&self, path: &Path, args: impl IntoIterator<Item: Into<OsString>>) -> Program {
        let mut program = Program::new(&self.shared, [path]);
        program.words.extend(args.into_iter().map(Into::into));
        program.folder = Some(self.folder.clone());
        program.hidden = FOREIGN;
        program.with([("TMPDIR", &self.folder)])
    }

    pub fn serve(mut self, link: Link, stages: Vec<Program>) -> Server {
        let boxed = |stage| Box::new(stage) as Box<dyn Runnable>;
        let stages = stages.into_iter().map(boxed);
        let address = self.port.address();
        self.others.push(self.port);
        Server {
            part: link.to_string(),
            links: vec![(link, address)],
            control: None,
            probed: false,
            stages: Box::pin(std::future::ready(Ok(stages.collect()))),
            ports: self.others,
        }
    }
}
