"""`python run.py demo`, `test` or `lint`. Each sets up its own virtual environment first."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parent.absolute()
DEVELOPMENT = ["--editable", f"{ROOT}[classic,train]", "--requirement", str(ROOT / "Testing/requirements.txt")]


def environment(name: str, requirements: list[str]) -> Path:
    """The folder with the environment's programs."""
    programs = ROOT / name / ("Scripts" if os.name == "nt" else "bin")
    if not programs.is_dir():
        venv.create(ROOT / name, with_pip=True, symlinks=os.name != "nt")
    print(f"Installing into {name} ...", flush=True)
    subprocess.run([programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", *requirements], check=True)
    return programs


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("FetalUltrasound needs Python 3.11 or newer.")
    if command == "demo":
        subprocess.run([environment(".venv", ["--editable", str(ROOT)]) / "fetalus", "demo", *arguments], check=True)
    elif command == "test":
        subprocess.run([environment(".venv-dev", DEVELOPMENT) / "pytest", *arguments], check=True, cwd=ROOT)
    elif command == "lint":
        programs = environment(".venv-dev", DEVELOPMENT)
        for program, *options in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
            subprocess.run([programs / program, *options], check=True, cwd=ROOT)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
