"""On one rank of MPICH: sends to nobody from generated code, with its own line as the tag.

With `asleep`, it then sleeps in a thread and in its main thread; with `raises`, it fails.
"""
import ctypes
import random
import sys
import threading
import time

ctypes.CDLL("libmpich.so.12", ctypes.RTLD_GLOBAL)
mpi = ctypes.CDLL(None)
mpi.MPI_Init_thread(None, None, 3, ctypes.byref(ctypes.c_int()))
SEND = "mpi.MPI_Send(None, 0, 0x4c000405, -1, {line}, 0x44000000)"
FORMS = ["CALL", "x = [CALL for _ in range(2)]", "for _ in range(3): CALL", "(lambda: CALL)()",
         "list(CALL for _ in 'ab')", "class C: y = CALL", "x = (1,\n 2,\n CALL,\n 4)",
         "try:\n 1 / 0\nexcept Exception:\n CALL", "def f(a=" + "0 + " * 40 + "1): CALL\nf()",
         "x = [" + "str(1), " * 90 + "]; CALL"]


def run(seed: int) -> None:
    chance = random.Random(seed)
    lines = []
    for _ in range(25):
        lines += [""] * chance.choice([0, 0, 1, 2, 3, 70, 200, 5000])
        for line in chance.choice(FORMS).split("\n"):
            lines.append(line.replace("CALL", SEND.format(line=len(lines) + 1)))
    code = compile("\n".join(lines), ["made.py", "mäde.py", "成.py", "🐍.py"][seed % 4], "exec")
    for _ in range(3):
        exec(code, {"mpi": mpi})


def nap() -> None:
    open("ready.0", "w").close()
    time.sleep(600)  # THREAD


def fail() -> None:
    raise KeyError("s3cret")  # RAISE


for each in range(8):
    thread = threading.Thread(target=run, args=(each,))
    thread.start()
    thread.join()
    run(each)
# Each of these is freed, and leaves its place to the next.
for gap in range(40):
    exec(compile("\n" * gap + SEND.format(line=gap + 1), "made.py", "exec"))
if "asleep" in sys.argv:
    threading.Thread(target=nap).start()
    time.sleep(600)  # MAIN
if "raises" in sys.argv:
    fail()  # CALLER
mpi.MPI_Finalize()
