"""The command line: models from flags and files, bad input, and a machine that misbehaves."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import symexp
from symexp.family import catalog

PROGRAM = [sys.executable, "-m", "symexp"]
MODEL = 'title = "Modèle"\nbase = "1/x!"\n\n[observed]\nx = "naturals"\n\n[statistics]\neta = "x"\n'


def test_a_model_from_flags(cli):
    flags = "--observed", "v in binary^4", "--hidden", "u in binary^3", "--stat", "W[i,j] = v[i]*u[j]"
    status, output, _ = cli("derive", *flags, "--json")
    assert status == 0
    assert {"definition", "log_partition", "gradient", "condition", "note"} <= {
        c["row"] for c in json.loads(output)["cells"]
    }
    assert cli("sheet", *flags, "--steps", "-o", "mine.pdf")[0] == 0
    assert Path("mine.pdf").read_bytes().startswith(b"%PDF")


def test_derive_prints_unicode_or_latex(cli):
    assert "p_θ(x) = h(x) exp(θᵀ T(x) − A(θ))" in cli("derive", "plain")[1]
    assert cli("derive", "poisson", "--rows", "log_partition", "--latex")[1].endswith("A(\\theta) = e^{\\theta}\n")


def test_verify_is_repeatable_and_the_seed_matters(cli):
    first, again, other = (cli("verify", "hidden", "--json", "--seed", seed) for seed in (0, 0, 1))
    assert first == again != other
    assert first[0] == other[0] == 0


def test_models_lists_and_prints(cli):
    assert sorted(line.split()[0] for line in cli("models")[1].splitlines()) == sorted(catalog.names())
    Path("copy.toml").write_text(cli("models", "poisson")[1])
    assert symexp.load("copy.toml").log_partition() == symexp.load("poisson").log_partition()


@pytest.mark.parametrize(
    "content",
    [
        MODEL.replace("\n", "\r\n").encode(),
        MODEL.encode("utf-8-sig"),
        MODEL.encode("utf-16"),
        MODEL.encode("cp1252"),
        MODEL.replace(" = ", "\u00a0=\u00a0").encode(),
        MODEL.replace("è", "e\u0300").encode(),
        MODEL.rstrip().replace("\n", "  \n").encode(),
    ],
    ids=["windows", "mark", "utf-16", "western", "non-breaking", "decomposed", "trailing-spaces"],
)
def test_a_model_file_as_people_save_it(content, cli):
    Path("clean.toml").write_text(MODEL, encoding="utf-8")
    Path("mon modèle.toml").write_bytes(content)
    assert cli("derive", "mon modèle.toml") == cli("derive", "clean.toml")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('obsreved = ["x"]', "Did you mean 'observed'"),
        ('observed = ["x"]\nhidden = ["x"]', "one role"),
        ('hidden = ["u"]', "Nothing is observed"),
        ('observed = {x = "binray"}', "Did you mean 'binary'"),
        ('observed = {size = "binary"}\nstatistics = ["szie"]', "Did you mean 'size'"),
        ('observed = {x = "binary^3"}\nstatistics = ["x[4]"]', "out of range"),
        ('observed = ["x"', "not valid TOML"),
        ("observed = [“x”]", "curly quotes"),
        ('[observed]\nx = "naturals"\nbase = "1/x!"', "Move it up"),
        ('observed = ["x"]\nnotation = {gradient = "del"}', "must be one of"),
        ("observed = {x = \"binary\"}\nstatistics = [\"__import__('os').mkdir('ran')\"]", "statistics"),
        ('observed = {x = "binary"}\nstatistics = ["' + "(" * 500 + "x" + ")" * 500 + '"]', "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_gets_one_message_and_loses_nothing(text, said, cli, tmp_path):
    Path("bad.toml").write_text(text, encoding="utf-8")
    Path("old.pdf").write_text("kept")
    status, output, errors = cli("sheet", "bad.toml", "-o", "old.pdf")
    assert (status, output) == (2, "")
    assert said in errors
    assert "bad.toml" in errors
    assert Path("old.pdf").read_text() == "kept"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["sheet", "posson"], "Did you mean 'poisson'"),
        (["sheet", "absent.toml"], "Cannot read"),
        (["sheet", "-o", "f.docx"], "must end in"),
        (["sheet", "plain", "-o", f"{__file__}/f.tex"], "Cannot write"),
        (["sheet", "--rows", "gradiant"], "Did you mean 'gradient'"),
        (["derive", "rbm", "--set", "Q=3"], "no constant 'Q'"),
        (["derive"], "Name a model"),
    ],
)
def test_bad_arguments(words, said, cli):
    status, _, errors = cli(*words)
    assert status == 2
    assert said in errors


def test_a_full_disk_leaves_the_old_files_whole(cli, monkeypatch):
    def full(path, mode):
        if any(Path("output").glob("*.part")):  # The first of the two files fitted.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return open(path, mode)

    Path("output").mkdir()
    Path("output/plain.pdf").write_text("kept")
    monkeypatch.setattr("symexp.files.open", full, raising=False)
    status, _, errors = cli("sheet", "plain")
    assert status == 2
    assert "No space left" in errors
    assert {path.name: path.read_text() for path in Path("output").iterdir()} == {"plain.pdf": "kept"}


def test_a_console_that_is_not_utf_8():
    result = subprocess.run(
        [*PROGRAM, "derive", "plain"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert b"Condition at the optimum" in result.stdout


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
def test_a_closed_pipe_and_ctrl_c_leave_no_traceback(tmp_path):
    with subprocess.Popen([*PROGRAM, "models"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)
    os.mkfifo(tmp_path / "slow.toml")
    with subprocess.Popen(
        [*PROGRAM, "sheet", "slow.toml"], stderr=subprocess.PIPE, cwd=tmp_path, preexec_fn=heed_ctrl_c
    ) as child:
        with open(tmp_path / "slow.toml", "w"):  # This returns once the program is reading.
            child.send_signal(signal.SIGINT)
        assert (child.stderr.read(), child.wait()) == (b"", 130)


def heed_ctrl_c():
    """A job in the background inherits a deaf ear."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
