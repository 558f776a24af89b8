"""Real model servers on loopback, each with the small model."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.request import urlopen

from support import SMALL_MODEL, absent, free_port

CONTEXT = 512
MODELFILE = '''FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''
CHAT_TEMPLATE = """{%- if tools %}{% for word in ("ferry", "harbour", "noon") %}<|im_start|>user
What of the {{ word }}?<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "{{ tools[0].function.name }}", "arguments": {"query": "{{ word }}"}}
</tool_call><|im_end|>
{% endfor %}{% endif %}{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}\
{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}
"""
"""The small model knows no tools, but it copies these calls of one."""


def program(name):
    return shutil.which(name) or absent(name)


@contextmanager
def running(command, ready, folder, environment=None):
    log = folder / f"{Path(command[0]).name}.log"
    with log.open("w") as out:
        server = subprocess.Popen(
            command, env=environment, stdout=out, stderr=out, start_new_session=True
        )
    try:
        for _ in range(1500):
            assert server.poll() is None, log.read_text()
            with suppress(OSError), urlopen(ready, timeout=5):
                break
            time.sleep(0.2)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # Ollama's runner is a child.
        server.wait()


def serves_bare():
    """In the transformers that kvpress needs, the server counts no tokens and refuses no prompt."""
    return version("transformers").startswith("5.2.")


@contextmanager
def transformers_serve(folder):
    port = free_port()
    model = f"--force-model {SMALL_MODEL}" if serves_bare() else SMALL_MODEL
    options = f"serve {model} --host 127.0.0.1 --port {port} --device cpu --dtype float32"
    command = [Path(sys.executable).with_name("transformers"), *options.split()]
    environment = os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with running(command, f"http://127.0.0.1:{port}/health", folder, environment):
        yield f"--set base_url=http://127.0.0.1:{port}/v1 --set model={SMALL_MODEL}"


@contextmanager
def ollama(folder):
    from huggingface_hub import snapshot_download

    path, host = program("ollama"), f"127.0.0.1:{free_port()}"
    wanted = ["config.json", "model.safetensors", "tokenizer*.json", "special_tokens_map.json"]
    shutil.copytree(snapshot_download(SMALL_MODEL, allow_patterns=wanted), folder / "weights")
    (folder / "Modelfile").write_text(MODELFILE)
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "OLLAMA_HOST": host,
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT),
    }
    with running([path, "serve"], f"http://{host}/api/version", folder, environment):
        # A build of llama.cpp for any x86 processor runs 8-bit weights five times as fast as 16.
        create = [path, "create", "small", "--quantize", "q8_0"]
        subprocess.run(create, cwd=folder, env=environment, check=True, capture_output=True)
        yield f"--set base_url=http://{host}/v1 --set model=small"


@contextmanager
def llama_server(folder):
    """It reads the GGUF file that Ollama wrote in the same folder."""
    [manifest] = folder.glob(".ollama/models/manifests/*/*/small/latest")
    layer = max(json.loads(manifest.read_text())["layers"], key=lambda each: each["size"])
    weights = folder / ".ollama/models/blobs" / layer["digest"].replace(":", "-")
    port = free_port()
    options = f"--ctx-size {CONTEXT} --parallel 1 --threads 1 --offline --host 127.0.0.1"
    command = [program("llama-server"), "--model", weights, "--port", str(port), *options.split()]
    (template := folder / "chat.jinja").write_text(CHAT_TEMPLATE)
    command += ["--chat-template-file", template]
    with running(command, f"http://127.0.0.1:{port}/health", folder):
        yield f"--set base_url=http://127.0.0.1:{port}/v1 --set model=small"
