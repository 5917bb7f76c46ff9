//! The plugin under its own name, for people who have no kubectl.

fn main() -> std::process::ExitCode {
    kubectl_collider::main("collider")
}
