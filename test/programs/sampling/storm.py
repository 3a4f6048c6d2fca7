"""Makes and drops frames and code objects as fast as it can, in two threads, and then computes and sleeps."""
import ctypes
import threading
import time

# Through ctypes, so that any interpreter can run this.
mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
mpi.MPI_Init(None, None)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def numbers(count):
    yield from (n * n for n in range(count))


def churn(results):
    total = 0
    for n in range(400):
        total += sum(map(fibonacci, range(13))) + sum(numbers(200))
        total += eval(compile(f"sum(k + {n} for k in range(300))", f"made{n}.py", "eval"))
    results.append(total)


def work():
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        sorted(range(2000), key=lambda n: -n)  # computes


def rest():
    time.sleep(1.5)  # sleeps


results = []
other = threading.Thread(target=churn, args=(results,))
other.start()
churn(results)
other.join()
work()  # calls work
rest()
print(results)
mpi.MPI_Finalize()  # finalizes
