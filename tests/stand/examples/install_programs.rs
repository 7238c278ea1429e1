//! Installs the named programs where the tests look for them, and prints the path of each.

fn main() {
    for name in std::env::args().skip(1) {
        println!("{}", stand::programs::path(name.leak()).display());
    }
}
