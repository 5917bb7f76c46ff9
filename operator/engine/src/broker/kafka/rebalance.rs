//! Starts a rebalance as a replica does that joins a group and leaves again.

use anyhow::{Context, Result};
use bytes::BytesMut;
use collider_wire::kafka::{Group, Identity};
use kafka_protocol::ResponseError;
use kafka_protocol::messages::join_group_request::JoinGroupRequestProtocol;
use kafka_protocol::messages::{
    ConsumerProtocolSubscription, DescribeGroupsRequest, JoinGroupRequest,
};
use kafka_protocol::protocol::Encodable;

use super::control::{Control, check};
use super::socket::name;
use crate::waits::DEPARTURE_POLL;

/// Of the session and of the rebalance. Any broker allows this much by default.
const TIMEOUT_MS: i32 = 10_000;

/// What a group's members have agreed on.
pub(super) struct Protocol {
    kind: String,
    /// Empty while they rebalance.
    pub assignor: String,
}

pub(super) async fn protocol(control: &Control, group: &str) -> Result<Protocol> {
    let request = DescribeGroupsRequest::default().with_groups(vec![name(group)]);
    let found = control.sockets().call(5, request).await?.groups.pop();
    let found = found.context("Kafka's answer names no group")?;
    Ok(Protocol {
        kind: found.protocol_type.to_string(),
        assignor: found.protocol_data.to_string(),
    })
}

/// Joins the group, and leaves as soon as it is a member.
pub(super) async fn pass_through(
    control: &Control,
    group: &str,
    topic: &str,
    protocol: &Protocol,
) -> Result<()> {
    let mut subscription = BytesMut::from(&[0, 0][..]); // version
    ConsumerProtocolSubscription::default()
        .with_topics(vec![name(topic)])
        .encode(&mut subscription, 0)?;
    let offer = JoinGroupRequestProtocol::default()
        .with_name(name(&protocol.assignor))
        .with_metadata(subscription.freeze());
    let request = JoinGroupRequest::default()
        .with_group_id(name(group))
        .with_session_timeout_ms(TIMEOUT_MS)
        .with_rebalance_timeout_ms(TIMEOUT_MS)
        .with_protocol_type(name(&protocol.kind))
        .with_protocols(vec![offer]);
    let context = || format!("joining the Kafka group {group}");
    let first = control.sockets().call(4, request.clone()).await?;
    if first.error_code != ResponseError::MemberIdRequired.code() {
        check(first.error_code).with_context(context)?;
    }
    let member = first.member_id.to_string();
    // The answer comes only when all others have joined too.
    let joining = control
        .sockets()
        .call(4, request.with_member_id(first.member_id));
    tokio::select! {
        joined = joining => check(joined?.error_code).with_context(context)?,
        listed = await_member(control, group, &member) => listed?,
    }
    let identity = [Identity::Member(member)];
    while !control.evict(group, &identity).await? {
        tokio::time::sleep(DEPARTURE_POLL).await;
    }
    Ok(())
}

async fn await_member(control: &Control, group: &str, member: &String) -> Result<()> {
    let group = Group {
        id: group.into(),
        consumer_protocol: false,
    };
    while !(control.describe(&group).await?).is_some_and(|roster| roster.members.contains(member)) {
        tokio::time::sleep(DEPARTURE_POLL).await;
    }
    Ok(())
}
