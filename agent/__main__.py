"""The program's entry. Until it is ready for Ctrl-C, it imports only what Python has already loaded."""

import _thread
import sys


def main() -> None:
    presses: list[int] = []

    def on_ctrl_c(number: int, _: object) -> None:
        presses.append(number)
        raise KeyboardInterrupt

    sys.unraisablehook = _keep_ctrl_c
    try:
        import signal

        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, on_ctrl_c)
        from .frontends import cli

        cli.main()
    except (KeyboardInterrupt, Exception) as error:
        # A library that is interrupted while it loads may raise an error of its own instead.
        if not (presses or isinstance(error, KeyboardInterrupt)):
            raise
        from .errors import INTERRUPTED

        raise SystemExit(INTERRUPTED) from None
    finally:
        # After Ctrl-C inside an exec(), as dataclasses use, `python -m` would drop our exit code. Another resets that.
        exec("")


def _keep_ctrl_c(unraisable: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C can land in a finaliser, as every import runs one. Python would print it and carry on."""
    if unraisable.exc_type is KeyboardInterrupt:
        _thread.start_new_thread(_thread.interrupt_main, ())  # from here, it would be raised in this hook
    else:
        sys.__unraisablehook__(unraisable)


if __name__ == "__main__":
    main()
