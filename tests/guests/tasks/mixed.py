"""Threads, signals and processes, with few imports so that it starts quickly."""

import _signal
import _thread
import os
import time

total = []
locks = [_thread.allocate_lock() for _ in range(3)]


def work(index):
    total.append(sum(range(index * 1000)))
    locks[index].release()


for index, lock in enumerate(locks):
    lock.acquire()
    _thread.start_new_thread(work, (index,))
for lock in locks:
    lock.acquire()
print(sorted(total), flush=True)

_signal.signal(_signal.SIGALRM, lambda *_: 1 / 0)
_signal.setitimer(_signal.ITIMER_REAL, 0.05)
try:
    time.sleep(30)
except ZeroDivisionError:
    print("interrupted", flush=True)

reader, writer = os.pipe()
if os.fork() == 0:
    os.write(writer, b"from the child")
    os._exit(3)
print(os.read(reader, 99), os.wait()[1])
