"""Runs a command in a pseudo-terminal, whose keyboard and screen are this program's standard input and output.

Usage: terminal.py COLUMNS ROWS COMMAND...
Descriptor 3 takes lines of "COLUMNS ROWS", each of which resizes the window, or of a signal's name. When the command
has ended it gets one JSON object: the exit code, and whether the terminal's settings are as they were at first.
"""
import fcntl, json, os, select, signal, struct, subprocess, sys, termios

CONTROL = 3
screen, line = os.openpty()


def resize(columns, rows):
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("HHHH", int(rows), int(columns), 0, 0))


resize(*sys.argv[1:3])
settings = termios.tcgetattr(screen)
child = subprocess.Popen(
    sys.argv[3:], stdin=line, stdout=line, stderr=line, start_new_session=True,
    preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
)
while True:
    has_ended = child.poll() is not None
    ready = select.select([screen, 0, CONTROL], [], [], 0.02)[0]
    if has_ended and screen not in ready:
        break
    for source in ready:
        data = os.read(source, 65536)
        if not data:
            child.kill()
        elif source == screen:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif source == 0:
            os.write(screen, data)
        else:
            for order in data.decode().splitlines():
                child.send_signal(signal.Signals[order]) if order.startswith("SIG") else resize(*order.split())
os.write(CONTROL, json.dumps({"code": child.returncode, "settingsKept": termios.tcgetattr(screen) == settings}).encode())
