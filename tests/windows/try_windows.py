"""Runs the steps under Wine, each with an app and a home of its own, and prints how each went."""

import os
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import closing, suppress
from pathlib import Path

from harness import model_server, model_settings, until, write_config
from registry import npm_registry
from steps import DESKTOP_STEPS, STEPS, Trial
from wine import HOME, USER, Windows


def clear(windows: Windows) -> None:
    """An app that the bridge has started is no child of this process."""
    for process in windows.processes():
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    until("the last step's processes have gone", lambda: not windows.processes())
    shutil.rmtree(windows.path(USER), ignore_errors=True)


def main() -> None:
    built, tools, *chosen = sys.argv[1:]
    steps = STEPS + DESKTOP_STEPS * ("--desktop" in chosen)
    names = set(chosen) - {"--desktop"}
    if unknown := names - {step.__name__ for step in steps}:
        sys.exit(f"There is no step {', '.join(unknown)}.")
    # So that Wine is ended then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failed = []
    with (
        tempfile.TemporaryDirectory() as root,
        closing(Windows(Path(root), Path(built), Path(tools))) as windows,
        model_server() as origin,
        npm_registry() as registry,
    ):
        for step in [it for it in steps if not names or it.__name__ in names]:
            settings = {"packages": {"registry": registry}, "local": {"slots": 2}}
            write_config(windows.path(HOME), **settings, **model_settings(origin))
            try:
                with windows.serving() as (app, owner):
                    step(Trial(windows, app, owner))
                print(f"{step.__name__}: passed", flush=True)
            except Exception:  # noqa: BLE001 - the other steps still run
                print(f"{step.__name__}: FAILED\n{traceback.format_exc()}", flush=True)
                failed.append(step.__name__)
            clear(windows)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
