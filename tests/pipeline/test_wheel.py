"""The package as a user installs it, away from the checkout. These tests need the package index."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pypdf
import pytest

from sandbox import REPOSITORY, needs_latex

pytestmark = pytest.mark.wheel


def run(command, folder, environment):
    unset = "PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE"
    variables = {k: v for k, v in os.environ.items() if k not in unset}
    variables["PATH"] = f"{environment / 'bin'}{os.pathsep}{variables['PATH']}"
    script = ["bash", "-euo", "pipefail", "-c", command]
    done = subprocess.run(script, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@needs_latex
def test_the_starter_paper_with_the_newest_libraries(tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    uv = Path(sys.executable).with_name("uv")
    install = f'"{uv}" pip install -q --upgrade --python "{environment}" "{REPOSITORY}"'
    run(f"{install}; learndyn init --empty paper", tmp_path, environment)
    text = run("snakemake paper.pdf; learndyn audit paper.pdf", tmp_path / "paper", environment)
    assert "paper.pdf: current" in text


@needs_latex
def test_the_tutorial_from_the_wheel_and_an_upgrade_from_git(tmp_path):
    environment, pins = tmp_path / "environment", REPOSITORY / "requirements.txt"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    run(
        f'pip wheel -q --no-deps "{REPOSITORY}" && pip install -q --no-compile -c "{pins}" ./*.whl',
        tmp_path,
        environment,
    )

    tutorial = (REPOSITORY / "docs/start.md").read_text("utf-8")
    text = run("\n".join(re.findall(r"```sh\n(.*?)```", tutorial, re.S)), tmp_path, environment)
    for line in (
        *re.findall(r"```console\n(.*?)```", tutorial, re.S)[0].splitlines(),
        "paper.pdf, page 1, figures/first.pdf: current",
        "recomputed: 5 identical",
    ):
        assert line in text
    paper = tmp_path / "my-paper"
    before, after = (float(each) for each in re.findall(r"^final error (\S+)", text, re.M))
    assert after > 1.2 * before
    page = pypdf.PdfReader(paper / "paper.pdf").pages[0].extract_text()
    assert f"{after:.3f}" in page.replace(":", ".")  # as TeX's math font has its point
    assert not (paper / "workflow").exists()

    run("learndyn init shipped", tmp_path, environment)
    paper = tmp_path / "shipped"
    assert (paper / "config/examples/averaging.py").exists()
    mine = paper / "config/figures/fig1.yaml"
    mine.write_text(mine.read_text() + "# my remark\n")
    before = {path: path.read_bytes() for path in paper.glob("config/**/*.yaml")}
    run(
        f"""
        git clone -q "{REPOSITORY}" newer
        printf '\\nrule brand_new:\\n shell: "echo upgraded"\\n' >> newer/workflow/rules/targets.smk
        git -C newer -c user.name=test -c user.email=test@example.org commit -qam "Add a rule"
        pip install -q --no-deps --force-reinstall "git+file://$PWD/newer"
        """,
        tmp_path,
        environment,
    )
    assert "upgraded" in run("snakemake brand_new", paper, environment)
    assert "wrote 0 files" in run("learndyn init .", paper, environment)
    assert {path: path.read_bytes() for path in before} == before
    run("snakemake figures/fig1.pdf && learndyn audit figures/fig1.pdf", paper, environment)
