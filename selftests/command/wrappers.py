# SPDX-License-Identifier: GPL-2.0-only
"""Runs the same scripts bare and under each wrapper, as a shell with job control would."""

import fcntl
import os
import select
import signal
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

PATIENCE = float(os.environ.get("KSEM_TEST_PATIENCE", 60))
KSEM = ["ksem", "run", "--limit", "1", f"wrapper{os.getpid()}"]
PEERS = {"flock": ["flock", "-s", "/"], "timeout": ["timeout", "1d"], "tini": ["tini", "-s", "--"]}
SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGTTOU, signal.SIGXFSZ)

# Reports each signal. WINCH ends it, and as the highest of them it overtakes none.
COUNTER = """
    (trap '' HUP INT TERM; echo ready; exec sleep 1000) &
    trap 'echo HUP' HUP; trap 'echo INT' INT; trap 'echo TERM' TERM
    trap 'kill -KILL $!; echo end; exit' WINCH
    echo set; while :; do wait; done"""


class Stuck(Exception):
    pass


class Job:
    """A script in the foreground of this process's terminal."""

    def __init__(self, wrapper: list[str], patience: float):
        self.wrapper, self.patience = wrapper, patience
        self.pid, self.output = 0, ""

    def start(self, script: str, prepare: Callable[[], object] = int, outer: str = "") -> None:
        words = [*self.wrapper, "sh", "-c", script]
        if outer:
            words = ["sh", "-c", outer, "-", *words]
        self.pid = os.fork()
        if self.pid:
            return
        os.setpgid(0, 0)
        os.tcsetpgrp(SLAVE, os.getpid())
        for fd in range(3):
            os.dup2(SLAVE, fd)
        for signo in SIGNALS:
            signal.signal(signo, signal.SIG_DFL)
        prepare()
        os.execvp(words[0], words)

    def until(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + self.patience
        while not done():
            if time.monotonic() > deadline:
                raise Stuck
            if select.select([MASTER], [], [], 0.01)[0]:
                self.output += os.read(MASTER, 4096).decode(errors="replace")

    def hear(self, *words: str) -> None:
        self.until(lambda: all(word in self.output for word in words))

    def type(self, keys: str) -> None:
        os.write(MASTER, keys.encode())

    def wait(self) -> str:
        flags = os.WEXITED | os.WSTOPPED | os.WNOHANG
        self.until(lambda: os.waitid(os.P_PID, self.pid, flags | os.WNOWAIT))
        result = os.waitid(os.P_PID, self.pid, flags)
        assert result
        os.tcsetpgrp(SLAVE, os.getpgrp())
        if result.si_code == os.CLD_EXITED:
            return f"exit {result.si_status}"
        verb = "stopped" if result.si_code == os.CLD_STOPPED else "killed"
        return f"{verb} by {signal.Signals(result.si_status).name}"

    def resume(self) -> None:
        os.tcsetpgrp(SLAVE, self.pid)
        os.killpg(self.pid, signal.SIGCONT)

    def count(self, name: str, send: Callable[[], object]) -> str:
        self.start(COUNTER)
        self.hear("ready", "set")
        send()
        with suppress(Stuck):
            self.hear(name)
            os.kill(self.pid, signal.SIGWINCH)
            self.hear("end")
        return f"{self.output.count(name)} {name}"


def session_members() -> Iterator[int]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError):
            if pid != os.getpid() and os.getsid(pid) == os.getpid():
                yield pid


def exit_status(job: Job) -> str:
    """exit 42"""
    job.start("exit 42")
    return job.wait()


def death_by_signal(job: Job) -> str:
    """killed by SIGUSR1"""
    job.start("kill -USR1 $$")
    return job.wait()


def ctrl_c_kills(job: Job) -> str:
    """killed by SIGINT"""
    job.start("echo ready; exec sleep 1000")
    job.hear("ready")
    job.type("\x03")
    return job.wait()


def ctrl_c_arrives_once(job: Job) -> str:
    """1 INT"""
    return job.count("INT", lambda: job.type("\x03"))


def term_to_the_process_arrives_once(job: Job) -> str:
    """1 TERM"""
    return job.count("TERM", lambda: os.kill(job.pid, signal.SIGTERM))


def term_to_the_group_arrives_once(job: Job) -> str:
    """1 TERM"""
    return job.count("TERM", lambda: os.killpg(job.pid, signal.SIGTERM))


def hup_to_the_group_arrives_once(job: Job) -> str:
    """1 HUP"""
    return job.count("HUP", lambda: os.killpg(job.pid, signal.SIGHUP))


def term_to_each_process_arrives_once(job: Job) -> str:
    """1 TERM"""
    def send() -> None:
        # As systemd does: the main process, then the others until no new one is found.
        done, pids = set(), {job.pid}
        while pids:
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)
            done |= pids
            pids = set(session_members()) - done
    return job.count("TERM", send)


def ctrl_z_and_fg(job: Job) -> str:
    """stopped by SIGTSTP, stopped by SIGTSTP, exit 7"""
    job.start("echo ready; read -r a; echo again; read -r b; exit $((a + b))")
    seen = []
    for prompt, answer in ("ready", "3\n"), ("again", "4\n"):
        job.hear(prompt)
        job.type("\x1a")
        seen.append(job.wait())
        job.resume()
        job.type(answer)
    return ", ".join([*seen, job.wait()])


def ctrl_z_may_be_caught(job: Job) -> str:
    """exit 9"""
    job.start("""(trap '' TSTP; echo ready; exec sleep 1000) &
                 trap 'kill -KILL $!; exit 9' TSTP; echo set; wait""")
    job.hear("ready", "set")
    job.type("\x1a")
    return job.wait()


def stopping_itself(job: Job) -> str:
    """stopped by SIGSTOP, exit 3"""
    job.start("kill -STOP $$; exit 3")
    first = job.wait()
    job.resume()
    return f"{first}, {job.wait()}"


def stop_and_continue_by_pid(job: Job) -> str:
    """stopped by SIGTSTP, exit 8"""
    job.start("echo ready; read -r n; exit $n")
    job.hear("ready")
    os.kill(job.pid, signal.SIGTSTP)
    first = job.wait()
    os.tcsetpgrp(SLAVE, job.pid)
    os.kill(job.pid, signal.SIGCONT)
    job.type("8\n")
    return f"{first}, {job.wait()}"


def reading_the_terminal_in_a_script(job: Job) -> str:
    """exit 11"""
    job.start("echo ready; read -r n; exit $n", outer='"$@"; a=$?; read -r b; exit $((a + b))')
    job.hear("ready")
    job.type("5\n6\n")
    return job.wait()


def an_interactive_shell(job: Job) -> str:
    """exit 148"""
    job.start("exec bash --norc --noediting -i")
    job.type("sh -c 'echo rea\"\"dy; exec sleep 1000'\n")
    job.hear("ready")
    job.type("\x1a")
    job.hear("Stopped")
    job.type("status=$?; kill -KILL %1; disown; exit $status\n")
    return job.wait()


def descriptors(job: Job) -> str:
    """1 2 7"""
    def prepare() -> None:
        os.dup2(1, 7)
        os.close(0)
    job.start("for n in 0 1 2 3 4 5 6 7 8 9; do [ ! -e /proc/$$/fd/$n ] || echo $n; done; echo end",
              prepare)
    job.hear("end")
    return " ".join(job.output.split()[:-1])


def a_pipe_that_it_closes(job: Job) -> str:
    """closed"""
    reader, writer = os.pipe()
    job.start("exec sleep 1000 >&-", lambda: os.dup2(writer, 1))
    os.close(writer)
    with open(reader, "rb") as pipe:
        job.until(lambda: select.select([pipe], [], [], 0)[0])
        return pipe.read().decode() or "closed"


def check(scenario: Callable[[Job], str], wrapper: list[str], patience: float) -> str:
    with fresh_terminal():
        job = Job(wrapper, patience)
        try:
            return scenario(job)
        except (Stuck, OSError):
            return f"stuck after {job.output!r}"


@contextmanager
def fresh_terminal() -> Iterator[None]:
    settings = termios.tcgetattr(SLAVE)
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(SLAVE, termios.TCSAFLUSH, settings)
    termios.tcflush(MASTER, termios.TCIFLUSH)
    yield
    for pid in session_members():
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
    with suppress(ChildProcessError):
        while os.wait():
            pass
    os.tcsetpgrp(SLAVE, os.getpgrp())
    termios.tcsetattr(SLAVE, termios.TCSAFLUSH, settings)


# Each one's docstring is what it must give, bare and under ksem.
SCENARIOS = [
    exit_status, death_by_signal, ctrl_c_kills, ctrl_c_arrives_once,
    term_to_the_process_arrives_once, term_to_the_group_arrives_once,
    hup_to_the_group_arrives_once, term_to_each_process_arrives_once, ctrl_z_and_fg,
    ctrl_z_may_be_caught, stopping_itself, stop_and_continue_by_pid,
    reading_the_terminal_in_a_script, an_interactive_shell, descriptors, a_pipe_that_it_closes,
]


def main() -> int:
    chosen = [each for each in SCENARIOS if each.__name__ in sys.argv[1:]] or SCENARIOS
    failed = False
    print(f"TAP version 13\n1..{len(chosen)}")
    for number, scenario in enumerate(chosen, 1):
        results = {"bare": check(scenario, [], PATIENCE), "ksem": check(scenario, KSEM, PATIENCE)}
        good = set(results.values()) == {scenario.__doc__}
        if os.environ.get("KSEM_THOROUGH"):
            results |= {name: check(scenario, words, 2) for name, words in PEERS.items()}
        for name, result in results.items():
            if result != scenario.__doc__:
                print(f"# {name}: {result}, not {scenario.__doc__}")
        print(f"{'ok' if good else 'not ok'} {number} {scenario.__name__}", flush=True)
        failed |= not good
    return failed


if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
os.setsid()
MASTER, SLAVE = os.openpty()
fcntl.ioctl(SLAVE, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
sys.exit(main())
