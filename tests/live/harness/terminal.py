"""A real terminal: a shell in a tmux server of its own."""
import contextlib
import shutil
import subprocess

from .process import CannotRun, Process, scratch, wait_until


class Terminal(contextlib.ExitStack):
    def __init__(self, columns, rows):
        super().__init__()
        if not shutil.which("tmux"):
            raise CannotRun("tmux is missing: run scripts/setup")
        socket = self.enter_context(scratch()) / "tmux"
        self._tmux = ["tmux", "-f", "/dev/null", "-S", socket]
        self.enter_context(Process([*self._tmux, "-D"]))
        wait_until(socket.exists, "the tmux server")
        self.tmux("new-session", "-d", "-x", columns, "-y", rows,
                  "env PS1='$ ' HISTFILE= bash --norc --noprofile")
        self.callback(self.tmux, "kill-server")
        self.wait_for("$")

    def tmux(self, *words):
        return subprocess.check_output([*self._tmux, *map(str, words)], text=True)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, command):
        self.press("-l", command)
        self.press("Enter")

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    @property
    def lines(self):
        return self.tmux("capture-pane", "-p").splitlines()

    @property
    def modes(self):
        """Whether it shows the alternate screen and the cursor, and whether it wraps."""
        return self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}").split()

    def wait_until(self, condition, what):
        """Returns the first lines that meet the condition."""
        try:
            return wait_until(lambda: condition(lines := self.lines) and lines, what, interval=0.05)
        except TimeoutError as error:
            raise AssertionError("\n".join([str(error), *self.lines])) from None

    def wait_for(self, text):
        return self.wait_until(lambda lines: text in "\n".join(lines), repr(text))
