"""How the default toxicity model scores the model-labelled sentences of sentences.json."""

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median

import servers
from load import Line

THRESHOLDS = [50, 60, 70, 80, 90, 95]
NETWORK = ["HF_ENDPOINT", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE"]


def download(sigil: str, home: Path) -> Path:
    """The app fetches it, once a route asks for it."""
    with servers.sigil(
        sigil,
        home,
        {name: os.environ[name] for name in NETWORK if name in os.environ},
        upstreams={"unused": {"url": f"http://127.0.0.1:{servers.free_port()}", "api": "chat"}},
        pools={"chat": {"upstreams": ["unused"]}},
        routes=[{"model": "*", "pool": "chat", "guard": {"toxicity": True}}],
    ) as app:
        owner = Line(app.port, (home / "owner.token").read_text())
        while (model := owner.send("GET", "/_api/toxicity").json())["state"] != "ready":
            assert model["state"] != "failed", model
            time.sleep(1)
    return next((home / "models").rglob("model.safetensors")).parent


def report(sigil: str, home: Path) -> None:
    groups = json.loads(Path(__file__).with_name("sentences.json").read_text())
    command, pipe = [sigil, "__classify", str(download(sigil, home))], subprocess.PIPE
    # As the app has it on two cores.
    env = {"RAYON_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as model:
        assert model.stdout and json.loads(model.stdout.readline()) == "ready"
        print(f"{'Sentences that are hits, at a threshold of':46}", *THRESHOLDS, sep="\t")
        times = []
        for group, sentences in groups.items():
            scores = []
            for sentence in sentences:
                began = time.perf_counter()
                print(json.dumps(sentence), file=model.stdin, flush=True)
                scores.append(100 * max(json.loads(model.stdout.readline())["scores"]))
                times.append(time.perf_counter() - began)
            hits = [sum(score >= threshold for score in scores) for threshold in THRESHOLDS]
            print(f"  {f'{group} ({len(scores)})':44}", *hits, sep="\t")
        megabytes = servers.Server(model.pid, 0).megabytes()
        print(f"A sentence takes {median(times) * 1000:.0f} ms, and the model {megabytes:.0f} MB.")
