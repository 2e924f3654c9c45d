import os
import subprocess
import sys

import pytest

EXAMPLES = os.environ.get("ESREC_FUZZ_EXAMPLES", "8")
CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance,status_code_conformance"


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_undocumented_reply(portal, tmp_path):
    arguments = [
        *("run", f"{portal.url}/openapi.json", "--header", f"Authorization: Bearer {portal.token}"),
        *("--checks", CHECKS, "--max-examples", EXAMPLES, "--seed", "1", "--suppress-health-check", "all"),
        *("--phases", os.environ.get("ESREC_FUZZ_PHASES", "examples,coverage,fuzzing")),
    ]
    outcome = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    print(outcome.stdout, outcome.stderr)
    assert outcome.returncode == 0 and "generated" in outcome.stdout
