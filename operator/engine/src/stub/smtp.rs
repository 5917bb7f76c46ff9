//! One connection to an SMTP stub. It takes any login and any mail, and keeps none.

use anyhow::Result;
use collider_api::Stub;
use collider_wire::smtp::{Reader, Said};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

pub async fn serve(client: DuplexStream, stub: &Stub) -> Result<()> {
    let (name, mut offers_tls) = (&stub.name, stub.tls && !stub.is_smtps());
    let mut client = BufReader::new(client);
    let (mut reader, mut challenges) = (Reader::default(), None);
    (client.write_all(format!("220 {name} ESMTP\r\n").as_bytes())).await?;
    loop {
        let (len, said) = match client.fill_buf().await? {
            [] => return Ok(()),
            bytes => reader.read(bytes),
        };
        client.consume(len);
        if let Some(said) = said {
            let reply = reply(name, &said, &mut challenges, offers_tls) + "\r\n";
            offers_tls &= said != Said::StartTls;
            client.write_all(reply.as_bytes()).await?;
            if said == Said::Quit {
                return Ok(());
            }
        }
    }
}

/// `challenges` are those that a login under way has left. The relay takes the handshake that
/// follows `STARTTLS`.
fn reply(
    name: &str,
    said: &Said,
    challenges: &mut Option<&'static [&'static str]>,
    offers_tls: bool,
) -> String {
    match (challenges.take(), said) {
        (Some(left), _) | (None, &Said::Login { challenges: left }) => match left {
            [next, later @ ..] => {
                *challenges = Some(later);
                format!("334 {next}")
            }
            [] => "235 Logged in".into(),
        },
        (_, Said::Hello { extended: true }) => format!(
            "250-{name}\r\n250-PIPELINING\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n{}250 AUTH PLAIN LOGIN",
            if offers_tls { "250-STARTTLS\r\n" } else { "" }
        ),
        (_, Said::Hello { extended: false }) => format!("250 {name}"),
        (_, Said::Data) => "354 Go on".into(),
        (_, Said::Mail { .. } | Said::Routine) => "250 OK".into(),
        (_, Said::StartTls) if offers_tls => "220 Go on".into(),
        (_, Said::Quit) => "221 Bye".into(),
        (_, Said::StartTls | Said::Handshake | Said::Unknown) => "502 Not implemented".into(),
    }
}
