"""Stands in for Jupyter's kernel. One JSON line in for each cell, one JSON line out with what came of it."""

from __future__ import annotations

import ast
import asyncio
import base64
import importlib.util
import io
import json
import linecache
import os
import subprocess
import sys
import tempfile
import traceback
import types
from typing import Any

MAX_STREAM_BYTES = 256 * 1024
MAX_OUTPUT_BYTES = 8 * 1024 * 1024
MAX_FAILED_COMMANDS = 20  # that are reported for one cell
RICH_FORMS = {
    "_repr_html_": "text/html",
    "_repr_markdown_": "text/markdown",
    "_repr_latex_": "text/latex",
    "_repr_svg_": "image/svg+xml",
    "_repr_png_": "image/png",
    "_repr_jpeg_": "image/jpeg",
    "_repr_pdf_": "application/pdf",
    "_repr_json_": "application/json",
    "_repr_javascript_": "application/javascript",
}
# Jupyter's kernel adds these to IPython's magics. They only steer the browser.
KERNEL_MAGICS = ("autosave", "clear", "connect_info")


class TextStream(io.TextIOBase):
    """Standard output or error as a cell has it in Jupyter: for text only, with no `buffer` or `reconfigure`."""

    encoding = "UTF-8"

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        stream.reconfigure(encoding="utf-8", errors="replace")

    def write(self, text: str) -> int:
        self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        self._stream.flush()

    def fileno(self) -> int:
        return int(self._stream.fileno())

    def close(self) -> None:
        """Stay open, as later cells print here too."""

    def writable(self) -> bool:
        return True


class Outputs:
    """Takes over descriptors 1 and 2, so that what subprocesses print is kept and cannot corrupt the protocol."""

    def __init__(self) -> None:
        self.items: list[dict[str, Any]] = []
        self.size = 0
        self.streams = {"stdout": tempfile.TemporaryFile("a+b"), "stderr": tempfile.TemporaryFile("a+b")}  # noqa: SIM115
        os.dup2(self.streams["stdout"].fileno(), 1)
        os.dup2(self.streams["stderr"].fileno(), 2)
        sys.stdout = TextStream(sys.stdout)
        sys.stderr = TextStream(sys.stderr)

    def add(self, kind: str, data: dict[str, Any], **extra: Any) -> None:
        self.flush()
        data = {
            form: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for form, value in data.items()
        }
        self.size += len(json.dumps(data, default=str))
        if self.size > MAX_OUTPUT_BYTES:
            data = {"text/plain": "[output too large to keep]"}
        if len(self.items) < 1000:
            self.items.append(dict(output_type=kind, data=data, metadata={}, **extra))

    def flush(self) -> None:
        for name, file in self.streams.items():
            getattr(sys, f"__{name}__").flush()
            size = os.fstat(file.fileno()).st_size
            start = max(0, size - MAX_STREAM_BYTES)
            text = os.pread(file.fileno(), MAX_STREAM_BYTES, start).decode(errors="replace")
            file.truncate(0)
            os.lseek(file.fileno(), 0, os.SEEK_SET)  # else the next output would follow a gap of NULs
            self.size += len(text)
            if text and self.size <= MAX_OUTPUT_BYTES:
                self.items.append({"output_type": "stream", "name": name, "text": text})

    def take(self) -> list[dict[str, Any]]:
        self.flush()
        items = self.items
        self.items = []
        self.size = 0
        return items


class Runner:
    """Runs cells, and keeps what went wrong in the current one without stopping it."""

    def __init__(self, outputs: Outputs) -> None:
        self.outputs = outputs
        self.own_module = sys.modules["__main__"]  # kept, or Python would free this script's globals
        self.count = 0
        self.shown_error: BaseException | None = None
        self.failed_commands: list[tuple[str, int]] = []

    async def execute(self, source: str) -> BaseException | None:
        """Run a cell, and return what it raised."""
        raise NotImplementedError

    def show_error(self, error: BaseException | None) -> None:
        """Take note of an error that Jupyter displays, even if the cell then goes on."""
        if self.shown_error is None and not _is_clean_exit(error):
            self.shown_error = error

    async def answer(self, source: str) -> dict[str, Any]:
        self.count += 1
        self.shown_error = None
        self.failed_commands = []
        raised = await self.execute(source)
        self.show_error(raised)
        items = self.outputs.take()
        if self.shown_error is not None:
            items.append(_as_output(self.shown_error))
        return {"outputs": items, "failed_commands": self.failed_commands, "exited": _is_clean_exit(raised)}


class PlainRunner(Runner):
    """For an image without IPython, and a notebook that needs none."""

    def __init__(self, outputs: Outputs) -> None:
        super().__init__(outputs)
        os.environ.setdefault("MPLBACKEND", "Agg")
        self.main = types.ModuleType("__main__")  # pickling needs a real module
        self.main.__dict__["display"] = self.display
        sys.modules["__main__"] = self.main

    async def execute(self, source: str) -> BaseException | None:
        try:
            self._run(source)
            self._draw_figures()
        except BaseException as error:
            return error
        return None

    def display(self, *values: Any, **_: Any) -> None:
        for value in values:
            self._show("display_data", value)

    def _run(self, source: str) -> None:
        name = f"<cell {self.count}>"
        linecache.cache[name] = (len(source), None, source.splitlines(True), name)
        tree = ast.parse(source, name)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec", dont_inherit=True), self.main.__dict__)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), name, "eval", dont_inherit=True), self.main.__dict__)
            if value is not None and not source.rstrip().endswith(";"):
                self._show("execute_result", value, execution_count=self.count)

    def _show(self, kind: str, value: Any, **extra: Any) -> None:
        data = {"text/plain": self._form(lambda: repr(value))}
        for method, form in RICH_FORMS.items():
            if _has_method(value, method):
                data[form] = self._form(getattr(value, method))
        if _has_method(value, "_repr_mimebundle_"):
            bundle = self._form(lambda: value._repr_mimebundle_(include=None, exclude=None))
            data.update(bundle or {})
        self.outputs.add(kind, {form: shown for form, shown in data.items() if shown}, **extra)

    def _form(self, make: Any) -> Any:
        """One form of a value, or None if it has no such form."""
        try:
            shown = make()
        except NotImplementedError:
            return None
        except Exception as error:
            self.show_error(error)
            return None
        comes_with_metadata = isinstance(shown, tuple) and len(shown) == 2
        return shown[0] if comes_with_metadata else shown

    def _draw_figures(self) -> None:
        """Jupyter draws the open figures after each cell, and some mistakes come out only then."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot is None:
            return
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
        pyplot.close("all")
        for figure in figures:
            picture = io.BytesIO()
            figure.savefig(picture, format="png")
            self.outputs.add("display_data", {"image/png": picture.getvalue()})


class IPythonRunner(Runner):
    """Runs cells in IPython's shell, which reports its displays, errors and shell commands to us."""

    def __init__(self, outputs: Outputs) -> None:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        super().__init__(outputs)
        os.environ["IPYTHONDIR"] = tempfile.mkdtemp()
        os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline" if _has("matplotlib_inline") else "Agg"
        config = Config(HistoryManager={"enabled": False}, InteractiveShell={"display_page": True})
        self.shell = InteractiveShell.instance(config=config)
        self.shell.enable_gui = lambda gui=None: None
        self.shell.system = self._system
        self.shell.getoutput = self._getoutput
        self._take_over_displays()
        self._take_over_errors()
        self._take_over_exit()
        for name in KERNEL_MAGICS:
            self.shell.register_magic_function(lambda line: None, magic_name=name)

    async def execute(self, source: str) -> BaseException | None:
        arguments = self._arguments_if_awaiting(source)
        if arguments is None:
            result = self.shell.run_cell(source, store_history=True)
        else:
            result = await self.shell.run_cell_async(source, store_history=True, **arguments)
            self.shell.events.trigger("post_execute")  # draws the figures
            self.shell.events.trigger("post_run_cell", result)
        error: BaseException | None = result.error_before_exec
        return result.error_in_exec if error is None else error

    def _arguments_if_awaiting(self, source: str) -> dict[str, str] | None:
        """If the cell awaits at its top level, the arguments that hand IPython its translation to Python."""
        import IPython

        if IPython.version_info < (7,):
            return None
        try:
            translated = self.shell.transform_cell(source)
        except Exception:  # running the cell reports it
            return None
        arguments = {"transformed_cell": translated} if IPython.version_info >= (7, 17) else {}
        return arguments if self.shell.should_run_async(source, **arguments) else None

    def _take_over_displays(self) -> None:
        def publish(data: dict[str, Any], *_: Any, **__: Any) -> None:
            self.outputs.add("display_data", data)

        def write_result(data: dict[str, Any], *_: Any) -> None:
            self.outputs.add("execute_result", data, execution_count=self.count)

        shell = self.shell
        shell.display_formatter.active_types = shell.display_formatter.format_types
        shell.display_pub.publish = publish
        shell.displayhook.write_output_prompt = lambda: None
        shell.displayhook.write_format_data = write_result

    def _take_over_errors(self) -> None:
        """`%run`, `%%time`, formatters and others catch an error and only show it, so the cell's result lacks it."""
        from IPython.core.magics import execution

        def show_traceback(exc_tuple: Any = None, *_: Any, **__: Any) -> None:
            self.show_error((exc_tuple or sys.exc_info())[1])

        self.shell.showtraceback = show_traceback
        self.shell.showsyntaxerror = lambda *_, **__: show_traceback()
        self.shell.show_usage_error = self.show_error
        # Older releases only log that the file of a `%run` is missing.
        execution.error = lambda message: self.show_error(RuntimeError(message))

    def _take_over_exit(self) -> None:
        from IPython.core.autocall import ExitAutocall

        class Exit(ExitAutocall):  # type: ignore[misc]
            """Makes `exit` and `quit` act as `sys.exit`, with or without brackets."""

            def __call__(self, code: Any = None, **_: Any) -> None:
                raise SystemExit(code)

        self.shell.push({"exit": Exit(), "quit": Exit()}, interactive=False)

    def _system(self, cmd: str) -> None:
        """`!command`, `%pip` and aliases such as `%ls`."""
        from IPython.utils.process import system

        command = self._expand(cmd, depth=0)
        status = system(command)
        self.shell.user_ns["_exit_code"] = status
        self._note_status(command, status)

    def _getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        """`x = !command` and `%system`. IPython's own version drops the exit status."""
        from IPython.utils.text import LSString, SList

        command = self._expand(cmd, depth)
        done = subprocess.run(
            command, shell=True, executable=os.environ.get("SHELL"), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._note_status(command, done.returncode)
        text = done.stdout.decode(errors="replace")
        return SList(text.splitlines()) if split else LSString(text)

    def _expand(self, command: str, depth: int) -> str:
        """Fill in `$name` and `{name}` from the cell's code, which is two calls above this one."""
        if command.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        return str(self.shell.var_expand(command, depth=depth + 2))

    def _note_status(self, command: str, status: int) -> None:
        if status == 0:
            return
        if getattr(self.shell, "system_raise_on_error", False):
            raise subprocess.CalledProcessError(status, command)
        if len(self.failed_commands) < MAX_FAILED_COMMANDS:
            self.failed_commands.append((command[:2000], status))


def _has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _has_method(value: Any, name: str) -> bool:
    """Asking the type too rules out classes, and objects that answer to any name."""
    return hasattr(type(value), name) and callable(getattr(value, name, None))


def _is_clean_exit(error: BaseException | None) -> bool:
    if not isinstance(error, SystemExit):
        return False
    return error.code is None or (isinstance(error.code, int) and error.code == 0)


def _as_output(error: BaseException) -> dict[str, Any]:
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    try:
        message = str(error)
    except Exception:
        message = "(its message cannot be printed)"
    return {
        "output_type": "error",
        "ename": type(error).__name__,
        "evalue": message[:2000],
        "traceback": trace[-20000:].splitlines(),
    }


def _start_as_jupyter_does() -> None:
    """Give cells the kernel's arguments, which `argparse` refuses, and let them import from the current folder."""
    sys.argv = ["ipykernel_launcher.py", "-f", "kernel.json"]
    installed = [place for place, path in enumerate(sys.path) if path.endswith(("site-packages", "dist-packages"))]
    sys.path.insert(min(installed, default=len(sys.path)), "")


def main() -> None:
    # Private copies of both streams, so that cells can neither read requests nor write replies.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    outputs = Outputs()
    del sys.path[0]  # this script's folder
    sys.path.extend(sys.argv[1:])  # our IPython comes last, so that the image's own libraries stay in force
    # Jupyter runs every cell inside an event loop: `await` works there, and `asyncio.run` does not.
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    runner = IPythonRunner(outputs) if _has("IPython") else PlainRunner(outputs)
    _start_as_jupyter_does()
    for line in requests:
        source = json.loads(line)
        if source is None:
            break
        reply = loop.run_until_complete(runner.answer(source))
        replies.write(json.dumps(reply, default=str) + "\n")
        replies.flush()
    os._exit(0)  # a cell may have left threads running


if __name__ == "__main__":
    main()
