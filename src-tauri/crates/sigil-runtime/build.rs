fn main() {
    // Both folders are embedded by macros, which do not notice a new file.
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed=../../../ui/dist");
}
