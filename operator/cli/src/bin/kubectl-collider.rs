//! The plugin under the name that kubectl looks for.

fn main() -> std::process::ExitCode {
    kubectl_collider::main("kubectl-collider")
}
