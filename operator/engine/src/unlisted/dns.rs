//! A name server to which every name is known.

use std::net::IpAddr;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

/// What a consumer has asked for.
#[derive(Debug, PartialEq)]
pub struct Lookup {
    /// In lower case.
    pub name: String,
    /// Whether it wants an address. No name has any other record.
    pub is_for_address: bool,
}

/// The reply to a query, if it is one. `resolve` gives a name's address.
pub fn answer_lookup(
    query: &[u8],
    resolve: impl FnOnce(Lookup) -> Option<IpAddr>,
) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let question = query.questions.first()?;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());
    let is = |kind| question.qtype == QTYPE::TYPE(kind);
    let lookup = Lookup {
        name: question.qname.to_string().to_lowercase(),
        is_for_address: is(TYPE::A) || is(TYPE::AAAA),
    };
    let address = (!is(TYPE::PTR) && !is(TYPE::HTTPS))
        .then(|| resolve(lookup))
        .flatten();
    let record = match address {
        Some(IpAddr::V4(address)) if is(TYPE::A) => Some(RData::A(address.into())),
        Some(IpAddr::V6(address)) if is(TYPE::AAAA) => Some(RData::AAAA(address.into())),
        None if !is(TYPE::HTTPS) => {
            *reply.rcode_mut() = RCODE::NameError;
            None
        }
        _ => None,
    };
    let record = record.map(|data| ResourceRecord::new(question.qname.clone(), CLASS::IN, 0, data));
    reply.answers.extend(record);
    reply.build_bytes_vec().ok()
}
