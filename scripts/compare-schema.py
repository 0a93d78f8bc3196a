#!/usr/bin/env python3
"""Compares what an engine prints of Steady's schema with a reference, but for descriptions.

usage: compare-schema.py ENGINE PROVIDER_BINARY REFERENCE_JSON
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

Json = dict[str, "Json"] | list["Json"] | str | int | bool | None
PROSE = {"description", "description_kind", "deprecation_message"}
OWN_SETTINGS = {"/provider/block/attributes/unconfigured"}


def differences(ours: Json, theirs: Json, path: str) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted({*ours, *theirs}):
            is_prose = key in PROSE and isinstance(ours.get(key, theirs.get(key)), str) and "/type/" not in path
            if not is_prose and f"{path}/{key}" not in OWN_SETTINGS:
                yield from differences(ours.get(key), theirs.get(key), f"{path}/{key}")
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
    print("\n".join(found) or "The schema matches the reference.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
