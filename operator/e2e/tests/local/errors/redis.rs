//! A server that is busy with another client's script.

use anyhow::Result;
use collider_e2e::Local;
use collider_wire::opaque::Opaque;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::pump::Pump;
use super::{Source, compare, listens, with_server};

const VALKEY: &str =
    "exec valkey-server --bind 127.0.0.1 --port $1 --save '' --busy-reply-threshold 10";

/// Each with the index of the command that is refused.
const SCRIPTS: [(&[&str], usize); 3] = [
    (&["INCR n", "INCR n"], 0),
    (&["MULTI", "INCR n", "INCR n", "EXEC", "INCR n"], 2),
    (&["MULTI", "INCR n", "EXEC", "INCR n"], 2),
];

struct Client(BufReader<TcpStream>);

impl Client {
    async fn connect(port: u16) -> Result<Self> {
        Ok(Self(BufReader::new(
            TcpStream::connect(("127.0.0.1", port)).await?,
        )))
    }

    async fn send(&mut self, words: &[&str]) -> Result<()> {
        let parts = words
            .iter()
            .map(|word| format!("${}\r\n{word}\r\n", word.len()));
        let command = format!("*{}\r\n{}", words.len(), parts.collect::<String>());
        Ok(self.0.write_all(command.as_bytes()).await?)
    }

    async fn reply(&mut self) -> Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).await?;
        Ok(line.trim_end().replace("Valkey", "Redis"))
    }

    async fn call(&mut self, command: &str) -> Result<String> {
        self.send(&Vec::from_iter(command.split(' '))).await?;
        self.reply().await
    }
}

/// Makes a call while a script runs.
async fn while_busy(port: u16, call: impl Future<Output = Result<String>>) -> Result<String> {
    let (mut looping, mut other) = (Client::connect(port).await?, Client::connect(port).await?);
    looping.send(&["EVAL", "while true do end", "0"]).await?;
    while !other.call("EXISTS n").await?.starts_with("-BUSY") {}
    let reply = call.await?;
    other.call("SCRIPT KILL").await?;
    looping.reply().await?;
    Ok(reply)
}

pub async fn redis(local: &Local) -> Result<()> {
    with_server(local, VALKEY, listens, async |server| {
        let port = server.ports[0];
        let pump = Pump::start(Opaque::new("cache"), port).await?;
        for (script, refused) in SCRIPTS {
            compare("BUSY", async |source| {
                let (mut client, mut seen) = (Client::connect(pump.port).await?, Vec::new());
                client.call("DEL n").await?;
                for (index, command) in script.iter().enumerate() {
                    let call = client.call(command);
                    seen.push(match source {
                        _ if index != refused => call.await?,
                        Source::Server => while_busy(port, call).await?,
                        Source::Dialect => {
                            pump.arm("busy").await;
                            call.await?
                        }
                    });
                }
                Ok(seen)
            })
            .await?;
        }
        Ok(())
    })
    .await
}
