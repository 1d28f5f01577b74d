"""Requests a second that `gslim api` answers, and the time of `Onboarding.load` in a fresh process.

    python -m benchmarks.api STUDY [--arm gslim] [--workers 2] [--connections 8] [--seconds 15]

The requests are those of held-out users: each page of theirs, and then a list. They are sent over connections that are
kept alive, from one thread on this machine, which shares the cores with the server.
"""

import argparse
import json
import selectors
import socket
import statistics
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path

import numpy as np

from tests.support.programs import Server
from trainer.bundle import load_bundle
from trainer.onboarding import Onboarding

USERS = 200
COLD_LOAD = """
import sys, time
start = time.perf_counter()
from trainer.onboarding import Onboarding
Onboarding.load(*sys.argv[1:]).ask([])
print(time.perf_counter() - start)
"""


def requests_of(study, arm):
    bundle = load_bundle(study / "bundle", verify=False)
    onboarding = Onboarding(bundle, arm)
    for user in range(min(USERS, len(bundle.stand_ins))):
        stars = {bundle.items[column].id: rating for column, rating in bundle.stand_ins.ratings(user).items()}
        answers = []
        yield post("/ask", answers=answers, seed=user)
        while page := onboarding.ask(answers, user):
            answers.append({"items": page.items, "answer": onboarding.answer_as(page, stars, user)})
            yield post("/ask", answers=answers, seed=user)
        yield post("/recommend", answers=answers, seed=user, n=5, pool="long_tail")


def post(path, **body):
    content = json.dumps(body)
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
    )
    return f"{head}\r\n\r\n{content}".encode()


def load(port, requests, connections, seconds):
    """Each reply's seconds. A connection sends its next request as soon as it has a reply."""
    waits, coming, end = [], cycle(requests), time.perf_counter() + seconds
    with selectors.DefaultSelector() as selector:
        for _ in range(connections):
            (connection := socket.create_connection(("127.0.0.1", port))).sendall(next(coming))
            selector.register(connection, selectors.EVENT_READ, {"sent": time.perf_counter(), "reply": b""})
        while time.perf_counter() < end:
            for key, _ in selector.select(1):
                if not (part := key.fileobj.recv(2**16)):
                    sys.exit("The server closed a connection.")
                key.data["reply"] += part
                if key.data["reply"].endswith(b"}"):
                    if not key.data["reply"].startswith(b"HTTP/1.1 200"):
                        sys.exit(key.data["reply"].decode())
                    waits.append(time.perf_counter() - key.data["sent"])
                    key.data.update(sent=time.perf_counter(), reply=b"")
                    key.fileobj.sendall(next(coming))
        for key in selector.get_map().values():
            key.fileobj.close()
    return waits


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path, help="a prepared study")
    parser.add_argument("--arm", default="gslim")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=15)
    args = parser.parse_args()
    colds = [float(subprocess.check_output([sys.executable, "-c", COLD_LOAD, args.study, args.arm])) for _ in range(5)]
    print(f"Importing, Onboarding.load and the first page, median of five: {statistics.median(colds):.2f} s")

    everything = list(requests_of(args.study, args.arm))
    lists = [request for request in everything if request.startswith(b"POST /recommend")]
    options = f"--arm={args.arm}", f"--workers={args.workers}"
    with Server("api", args.study, *options, stdout=subprocess.DEVNULL) as server:
        load(server.port, everything, args.connections, 1)  # until every worker has started
        for name, requests in (("Whole onboardings", everything), ("/recommend alone", lists)):
            waits = load(server.port, requests, args.connections, args.seconds)
            median, high = 1000 * np.percentile(waits, [50, 99])
            print(
                f"{name}: {len(waits) / args.seconds:,.0f} requests a second, median {median:.1f} ms, p99 {high:.1f} ms"
            )


if __name__ == "__main__":
    main()
