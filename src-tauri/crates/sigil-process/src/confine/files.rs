//! Which files a child may open, by Landlock. What no rule allows is denied.

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    Scope, path_beneath_rules,
};

use super::Needs;

/// Returns whether the kernel enforces it.
pub(super) fn restrict(needs: Needs<'_>) -> bool {
    let abi = ABI::V9;
    let all = AccessFs::from_all(abi);
    let (paths, access) = match needs {
        Needs::Nothing => (Vec::new(), all),
        Needs::Files(files) => {
            (files.iter().map(AsRef::as_ref).collect(), AccessFs::ReadFile | AccessFs::ReadDir)
        }
        Needs::Folder(folder) => (vec![folder], all & !AccessFs::Execute),
        Needs::FolderAndPrograms(folder) => (vec![folder], all),
    };
    Ruleset::default()
        .handle_access(all)
        .and_then(|rules| rules.handle_access(AccessNet::from_all(abi)))
        .and_then(|rules| rules.scope(Scope::from_all(abi)))
        .and_then(|rules| {
            rules.create()?.add_rules(path_beneath_rules(paths, access))?.restrict_self()
        })
        .is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}

#[cfg(test)]
mod tests {
    use std::{fs, thread};

    use super::*;

    #[test]
    fn a_thread_reaches_only_what_it_needs_exactly_when_it_says_so() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("own");
        let (own, other) = (folder.join("file"), root.path().join("other"));
        fs::create_dir(&folder).unwrap();
        for file in [&own, &other] {
            fs::write(file, "").unwrap();
        }
        // As in the cache of a model hub, whose files are links.
        let link = [root.path().join("link")];
        std::os::unix::fs::symlink(&own, &link[0]).unwrap();

        for (needs, allowed) in [
            (Needs::Nothing, [false, false, false]),
            (Needs::Files(&link), [true, false, false]),
            (Needs::Folder(&folder), [true, true, false]),
            (Needs::FolderAndPrograms(&folder), [true, true, false]),
        ] {
            let attempt = || {
                let is_confined = restrict(needs);
                let done =
                    [fs::read(&own).is_ok(), fs::write(&own, "").is_ok(), fs::read(&other).is_ok()];
                assert_eq!(done, allowed.map(|it| it || !is_confined));
            };
            thread::scope(|scope| drop(scope.spawn(attempt)));
        }
    }
}
