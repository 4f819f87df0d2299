use memfs::{FileSystem, Result};

#[ndwasm_guest::harness(pools(FileSystem = 1))]
mod files {
    use super::*;

    #[action]
    fn new() -> FileSystem {
        FileSystem::default()
    }

    #[action]
    fn make_directory(
        files: &mut FileSystem,
        #[values("a", "b", "a/a", "a/b", "b/a")] path: &str,
    ) -> Result<()> {
        files.make_directory(path)
    }

    #[action]
    fn write(
        files: &mut FileSystem,
        #[values("a", "c", "a/b", "a/c", "b/c", "a/a/c")] path: &str,
        #[values("", "text")] text: &str,
    ) -> Result<()> {
        files.write(path, text)
    }

    #[action]
    fn read(
        files: &mut FileSystem,
        #[values("a", "c", "a/b", "a/c", "b/c", "a/a/c")] path: &str,
    ) -> Result<String> {
        files.read(path)
    }

    #[action]
    fn list(files: &mut FileSystem, #[values("a", "b", "c", "a/a")] path: &str) -> Result<Vec<String>> {
        files.list(path)
    }

    #[action]
    fn remove(
        files: &mut FileSystem,
        #[values("a", "c", "a/b", "a/c", "b/c", "a/a/c")] path: &str,
    ) -> Result<()> {
        files.remove(path)
    }

    #[action]
    fn remove_directory(
        files: &mut FileSystem,
        #[values("a", "b", "a/a", "a/b", "b/a")] path: &str,
    ) -> Result<()> {
        files.remove_directory(path)
    }
}
