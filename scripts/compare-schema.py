#!/usr/bin/env python3
"""Checks that Steady's schema, as an engine prints it, holds all of a reference, but for descriptions.

What Steady adds is from later releases, and internal/testing/snapshot checks that.

usage: compare-schema.py ENGINE PROVIDER_BINARY REFERENCE_JSON
"""
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

Json = dict[str, "Json"] | list["Json"] | str | int | bool | None
PROSE = {"description", "description_kind", "deprecation_message"}
# Later releases allow a worker pool's probe more than one header, and a header no port.
RELAXED = re.compile(r"worker_pool/.*/http_headers/(max_items|block/attributes/port/(required|optional|deprecated))$")
# The keys of these objects are names of types, arguments or members.
NAMES = re.compile(r"^$|_schemas$|/attributes$|/block_types$|/type/.*1$")


def differences(ours: Json, theirs: Json, path: str) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted({*ours, *theirs}):
            is_prose = key in PROSE and isinstance(ours.get(key, theirs.get(key)), str) and "/type/" not in path
            is_added = key not in theirs and (NAMES.search(path) or key == "block_types")
            if not is_prose and not is_added and not RELAXED.search(f"{path}/{key}"):
                yield from differences(ours.get(key), theirs.get(key), f"{path}/{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, (own, their) in enumerate(zip(ours, theirs)):
            yield from differences(own, their, f"{path}/{index}")
    elif ours != theirs:
        yield f"{path}: Steady has {json.dumps(ours)}, the reference {json.dumps(theirs)}"


def steady_schema(engine: str, binary: Path) -> Json:
    source = "terraform.local/steady/steady"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf").write_text('terraform {\n  required_providers {\n    google = { source = "%s" }\n  }\n}\n' % source)
        settings = Path(folder, "cli.tfrc")
        settings.write_text('provider_installation {\n  dev_overrides { "%s" = %s }\n}\n' % (source, json.dumps(str(binary.resolve().parent))))
        printed = subprocess.run([engine, "providers", "schema", "-json"], cwd=folder, check=True, stdout=subprocess.PIPE,
                                 env=os.environ | {"TF_CLI_CONFIG_FILE": str(settings), "CHECKPOINT_DISABLE": "1"}).stdout
    return json.loads(printed)["provider_schemas"][source]


def main(engine: str, binary: str, reference: str) -> int:
    found = list(differences(steady_schema(engine, Path(binary)), json.loads(Path(reference).read_text()), ""))
    print("\n".join(found) or "The schema holds all of the reference.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
