"""The program's entry. Until it is ready for Ctrl-C, it imports only what Python has already loaded."""

import _thread
import sys


def main() -> None:
    sys.unraisablehook = _keep_ctrl_c
    try:
        from .frontends import cli

        cli.main()
    except BaseException as error:
        if not _is_from_ctrl_c(error):
            raise
        from .errors import INTERRUPTED

        raise SystemExit(INTERRUPTED) from None


def _keep_ctrl_c(unraisable: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C can land in a finaliser, as every import runs one. Python would print it and carry on."""
    if unraisable.exc_type is KeyboardInterrupt:
        _thread.start_new_thread(_thread.interrupt_main, ())  # from here, it would be raised in this hook
    else:
        sys.__unraisablehook__(unraisable)


def _is_from_ctrl_c(error: BaseException | None) -> bool:
    """A library that is interrupted while it loads may raise an error of its own instead."""
    while error and not isinstance(error, SystemExit):
        if isinstance(error, KeyboardInterrupt):
            return True
        error = error.__cause__ or error.__context__
    return False


if __name__ == "__main__":
    main()
