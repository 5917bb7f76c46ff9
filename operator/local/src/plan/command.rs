//! What a consumer that is a command is started with, and whether it can be.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use collider_api::Companion;
use collider_api::sandbox::AUTHORITY_FOLDER;
use collider_engine::{Link, Program};
use collider_sandbox::PodNetwork;

use super::environment::{Variables, expand_all, expand_typed};
use super::relocation::Relocation;
use super::workload::{Consumer, Plan};
use crate::entry::Entry;

/// All that a command is started with, beyond what it inherits.
pub struct Launch {
    pub words: Vec<String>,
    pub variables: Variables,
    /// They belong below the folder that was given.
    pub files: Vec<Entry>,
    relocation: Relocation,
}

impl Plan {
    /// The command of a process called `name`, which has its files and its `tmp` below `root`.
    /// It has its links at `ports`, or else where a pod has them.
    pub(crate) fn launch(
        &self,
        program: Program,
        name: &str,
        ports: Option<&BTreeMap<Link, SocketAddr>>,
        root: &Path,
    ) -> Result<Launch> {
        let addresses = self.addresses(ports.unwrap_or(&self.links().into_iter().collect()))?;
        let mut own = self.environment.resolve(&addresses, name);
        own.entry("HOSTNAME".into()).or_insert_with(|| name.into());
        let fill = |words: &[String]| addresses.stubs.fill_all(words);
        let words = match (program, &self.consumer) {
            (Program::Consumer, Consumer::Command(words)) => {
                let typed = fill(words).into_iter();
                let args = expand_all(&fill(self.args_after(words)), &own);
                let typed = typed.map(|word| expand_typed(&word, &own));
                typed.chain(args).collect()
            }
            _ => expand_all(&fill(&self.spec().consumer.migrate), &own),
        };
        let mut variables = self.inherited.clone();
        // What a process leaves there goes with it, as in a container.
        variables.insert("TMPDIR".into(), root.join("tmp").display().to_string());
        variables.extend(own);
        let mut relocation = self.relocation(ports.unwrap_or(&BTreeMap::new()), root);
        Ok(Launch {
            files: self.files(&addresses, |text| relocation.text(text))?,
            words: words.iter().map(|word| relocation.text(word)).collect(),
            variables: relocation.variables(&variables),
            relocation,
        })
    }

    fn relocation(&self, ports: &BTreeMap<Link, SocketAddr>, root: &Path) -> Relocation {
        let (spec, mut relocation) = (self.spec(), Relocation::default());
        let network = PodNetwork::of(spec);
        for (link, there) in self.links() {
            let field = match &link {
                Link::Broker => "broker".to_owned(),
                Link::Database => "database".to_owned(),
                Link::Companion { name, .. } => format!("companion {name}"),
            };
            let mut names = Vec::from_iter(
                network
                    .hosts
                    .get(&there.ip())
                    .into_iter()
                    .flatten()
                    .cloned(),
            );
            names.push(there.ip().to_string());
            names.extend((there.ip() == Ipv4Addr::LOCALHOST).then(|| "localhost".into()));
            if let Some(here) = ports.get(&link) {
                for name in &names {
                    for port in network.ports_of(there) {
                        relocation.address(&field, name, port, *here);
                    }
                }
            }
        }
        // As in `psp:$(PSP_PORT)`, which has the real port by now.
        for stub in &spec.stubs {
            if let Some(here) = ports.get(&Link::stub(stub)) {
                for name in stub.aliases.iter().chain([&stub.name]) {
                    relocation.address("stubs", name, here.port(), *here);
                }
            }
        }
        let below_root = |path: &str| format!("{}{path}", root.display());
        relocation.path("tls", AUTHORITY_FOLDER, &below_root(AUTHORITY_FOLDER));
        let files = spec.consumer.files.iter();
        let files = files.map(|file| (&file.path, &file.path, false));
        let mounted = self.mounts.iter().flat_map(|mount| {
            let entries = mount.entries.iter();
            entries.map(|entry| (&mount.path, &entry.path, mount.is_scratch))
        });
        for (field, path, is_scratch) in files.chain(mounted) {
            let folder = Path::new(path).parent().and_then(Path::to_str);
            let paths = [Some(path.as_str()), folder.filter(|_| !is_scratch)];
            // A folder that exists here, such as /etc or /tmp, is named for other reasons too.
            for path in (paths.into_iter().flatten()).filter(|path| !Path::new(path).is_dir()) {
                relocation.path(field, path, &below_root(path));
            }
        }
        relocation
    }

    fn dry_launch(&self, program: Program, ports: &BTreeMap<Link, SocketAddr>) -> Result<Launch> {
        self.launch(program, "dry-run", Some(ports), Path::new("/dry-run"))
    }

    /// A consumer that is not told a stub's port would call whatever it calls by default, which may be
    /// the real service. It is told if its launch changes with that port.
    fn check_stubs(&self, ports: &BTreeMap<Link, SocketAddr>, usual: &Launch) -> Result<()> {
        for (index, stub) in self.spec().stubs.iter().enumerate() {
            let mut ports = ports.clone();
            ports.insert(Link::stub(stub), ([127, 0, 0, 1], 1).into());
            let moved = self.dry_launch(Program::Consumer, &ports)?;
            let (name, [host, port]) = (&stub.name, stub.placeholders());
            ensure!(
                (&moved.words, &moved.variables, &moved.files)
                    != (&usual.words, &usual.variables, &usual.files),
                "spec.stubs[{index}]: an unsealed command cannot look the name {name} up; write {name}:{} or \
                 $({host}):$({port}) in an argument, a variable or a file, or run the image",
                stub.port()
            );
        }
        Ok(())
    }

    /// Checks that a command can be led to each of its files, companions and stubs.
    pub(super) fn dry_run(&mut self) -> Result<()> {
        let nowhere = SocketAddr::from(([127, 0, 0, 1], 0));
        let links = self.links().into_iter();
        let ports: BTreeMap<_, _> = links.map(|(link, _)| (link, nowhere)).collect();
        let launches = [
            self.dry_launch(Program::Consumer, &ports)?,
            self.dry_launch(Program::Migration, &ports)?,
        ];
        let is_named = |field: &str| launches.iter().any(|l| l.relocation.has_served(field));
        let spec = &self.assignment.spec;
        for (index, file) in spec.consumer.files.iter().enumerate() {
            ensure!(
                is_named(&file.path),
                "spec.consumer.files[{index}]: a command cannot be given a file at {}; name that \
                 path in an argument or a variable, where the file's real place is then put, or run \
                 the image",
                file.path
            );
        }
        for (index, mount) in self.mounts.iter().enumerate() {
            let (field, path) = (format!("consumer.volumeMounts[{index}]"), &mount.path);
            match (is_named(path), mount.is_scratch) {
                (true, _) => {}
                (false, true) => self.notes.push(format!(
                    "a local run does not apply {field}: all replicas find this machine's {path}"
                )),
                (false, false) => bail!(
                    "spec.{field}: a command cannot be given files at {path}; name the path of one \
                     in an argument or a variable, where its real place is then put, or run the image"
                ),
            }
        }
        if self.is_sealed {
            return Ok(());
        }
        self.check_stubs(&ports, &launches[0])?;
        for (index, Companion { name, ports, .. }) in spec.companions.iter().enumerate() {
            ensure!(
                is_named(&format!("companion {name}")),
                "spec.companions[{index}]: an unsealed command cannot look the name {name} up; write {name}:{} \
                 in an argument or a variable, where the real address is then put, or run the image",
                ports.first().unwrap_or(&0)
            );
        }
        for (part, aliases) in [
            ("broker", &spec.broker.aliases),
            ("database", &spec.database.aliases),
        ] {
            if !aliases.is_empty() {
                self.notes.push(format!(
                    "an unsealed command cannot look {part}.aliases up; an alias works only where \
                     it is written with its port in an argument, a variable or a file"
                ));
            }
        }
        Ok(())
    }
}
