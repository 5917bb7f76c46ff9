//! Gives each name that a process looks up an address of its own, so that the address names the host.

use std::net::{IpAddr, Ipv4Addr};

/// They are on loopback, where nothing leaves the machine.
const FIRST: u32 = Ipv4Addr::new(127, 64, 0, 1).to_bits();
const MOST: usize = 10_000;

#[derive(Default)]
pub struct Names {
    known: Vec<String>,
    /// What the process's resolver may append to a name.
    suffixes: Vec<String>,
}

impl Names {
    /// For a process whose `resolv.conf` has this text.
    pub fn new(settings: &str) -> Self {
        let lists = (settings.lines())
            .filter_map(|line| line.strip_prefix("search").or(line.strip_prefix("domain")));
        let domains = lists.flat_map(str::split_whitespace);
        Self {
            known: Vec::new(),
            suffixes: domains
                .map(|one| format!(".{}", one.trim_matches('.').to_lowercase()))
                .collect(),
        }
    }

    pub fn address_of(&mut self, name: String) -> Option<IpAddr> {
        let index = self.known.iter().position(|one| *one == name);
        let index = Some(index.unwrap_or(self.known.len())).filter(|index| *index < MOST)?;
        self.known
            .extend((index == self.known.len()).then_some(name));
        Some(Ipv4Addr::from_bits(FIRST + index as u32).into())
    }

    /// The name that has been given this address.
    pub fn name_at(&self, ip: IpAddr) -> Option<&str> {
        let IpAddr::V4(ip) = ip else { return None };
        Some(self.known.get(ip.to_bits().checked_sub(FIRST)? as usize)?)
    }

    /// What the process has most likely called the host at an address. A name that `is_listed` is whole.
    pub fn host_at(&self, ip: IpAddr, is_listed: impl Fn(&str) -> bool) -> String {
        match self.name_at(ip) {
            Some(name) if is_listed(name) => name.into(),
            Some(name) => (self
                .suffixes
                .iter()
                .find_map(|suffix| name.strip_suffix(suffix)))
            .unwrap_or(name)
            .into(),
            None if ip == Ipv4Addr::LOCALHOST
                || ip.is_unspecified()
                || (ip.is_ipv6() && ip.is_loopback()) =>
            {
                "localhost".into()
            }
            None => ip.to_string(),
        }
    }
}

#[test]
fn an_address_gives_its_name_back_without_the_search_domain() {
    let mut names = Names::new("nameserver 10.0.0.2\nsearch corp.test.\n");
    let [psp, db, again] =
        ["psp.test", "db.corp.test", "psp.test"].map(|name| names.address_of(name.into()).unwrap());
    assert!(psp == again && psp != db);
    assert_eq!(names.host_at(psp, |_| false), "psp.test");
    assert_eq!(names.host_at(db, |_| false), "db");
    assert_eq!(names.host_at(db, |_| true), "db.corp.test");
    assert_eq!(
        names.host_at("::1".parse().unwrap(), |_| false),
        "localhost"
    );
    assert_eq!(names.host_at([10, 0, 0, 2].into(), |_| false), "10.0.0.2");
}
