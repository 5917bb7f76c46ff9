//! Tests of `collider run --local` on a real container engine. `dev/e2e containers` runs them.
//!
//! Every run is also checked for its exit code and for leftovers. Tests in a module `full` take long.

/// Makes a test of each `name => check(arguments)`. The check gets a folder to run in first.
macro_rules! cases {
    ($($name:ident => $check:ident($($argument:expr),*);)+) => {$(
        #[tokio::test]
        #[ignore = "needs the engine of dev/engine"]
        async fn $name() -> anyhow::Result<()> {
            use collider_e2e::{Form, Local};
            Local::scope(Form::Image, async |local| $check(local, $($argument),*).await).await
        }
    )+};
}

mod children;
mod companions;
mod images;
mod leftovers;
mod sealing;
mod servers;
mod stubs;

use anyhow::{Result, ensure};
use collider_e2e::Running;

/// Waits until the run has a container for each of these parts of an image's name.
async fn has_containers(running: &mut Running, parts: &[&str]) -> Result<()> {
    let all = async |run: &Running| {
        let images = run.containers("Image").await?;
        for part in parts {
            ensure!(
                images.iter().any(|image| image.contains(part)),
                "{part} is not among {images:?}"
            );
        }
        Ok(())
    };
    running.until(all).await
}
