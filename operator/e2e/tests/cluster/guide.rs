//! The guide's last part: the file that `init` writes for a service runs on the cluster.

mod full {
    use anyhow::Result;
    use collider_e2e::guide::{Commands, Reader};
    use collider_e2e::{Namespace, has};

    async fn payments(namespace: &Namespace) -> Result<()> {
        let (commands, home) = (Commands::read()?, tempfile::tempdir()?);
        let mut reader = Reader::new(home.path())?.with_command()?;
        let own = format!(
            "kubectl config view --raw > ~/kubeconfig
             kubectl --kubeconfig ~/kubeconfig config set-context --current --namespace {0}
             kubectl label namespace {0} --overwrite pod-security.kubernetes.io/enforce=baseline
             copy-example payments
             {1}",
            namespace.name(),
            commands.fix
        );
        reader.types("payments", &own, 0).await?;
        reader.variables.extend([
            ("KUBECONFIG", home.path().join("kubeconfig").into()),
            ("IMAGE", "dev.test/example-payments:dev".into()),
        ]);
        let said = reader.types("payments", commands.cluster, 0).await?;
        has(&said, &["✓ crash-before-ack 1 1", "✓ Verified"])?;
        let said = reader.types("payments", commands.report, 0).await?;
        has(&said, &["Verified", "Judged: payments"])
    }

    cases! {
        the_guides_service_is_verified_from_its_own_files => payments();
    }
}
