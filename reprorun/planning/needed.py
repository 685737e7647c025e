"""--only-needed: cuts a draft down to what the script reaches."""

from reprorun.intake.modules import normalise, package_for
from reprorun.model.report import Import
from reprorun.planning.catalog import Catalog, name_of
from reprorun.planning.draft import Draft

NOT_NEEDED = "the script does not reach it (--only-needed)"


def keep_only_needed(
    catalog: Catalog, draft: Draft, imports: tuple[Import, ...], reached: tuple[str, ...]
) -> None:
    choices = draft.choices
    catalog.each(lambda choice: catalog.modules(choice.package), choices.values())
    modules = {each.module for each in imports} | set(reached)
    tops = {module.partition(".")[0] for module in modules}
    # A source package's modules are unknown until it is built, so it goes by its name.
    names = {package_for(module) for module in modules} | {normalise(module) for module in modules}
    pending = [
        name
        for name, choice in choices.items()
        if choice.fixed
        or name in names
        or ("pytest" in names and name.startswith("pytest-"))  # plugins act without being imported
        or tops.intersection(catalog.modules(choice.package))
        or (choice.package.is_source and any(normalise(top) in _stems(name) for top in tops))
    ]
    kept = set(pending)
    while pending:
        choice = choices[pending.pop()]
        further = {name_of(each) for each in catalog.requirements(choice.package, choice.extras)}
        pending += (further & choices.keys()) - kept
        kept |= further & choices.keys()
    for name in choices.keys() - kept:
        if choices[name].kind == "added":
            del choices[name]
        else:
            draft.drop(name, choices[name].wanted or choices[name].package.version, NOT_NEEDED)


def _stems(name: str) -> set[str]:
    return {
        name.removeprefix("python-").removeprefix("py"),
        name.partition("-")[0],
        name.rstrip("0123456789"),
    }
