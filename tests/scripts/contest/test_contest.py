import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from robustbook.datasets.text_cells import from_cell
from scripts.contest import isolation, jobs, scoring, tables
from scripts.contest.__main__ import main
from scripts.contest.entries import Entry, find_entries
from scripts.contest.isolation import JobFailed
from scripts.contest.scoring import Contest, Outcome, Results, Settings

STARTERS = Path(__file__).parents[3] / "course" / "contest"
IMPORTS = "import os, sys, time, torch\nfrom torch import nn\nfrom robustbook import models\n"

# A constant classifier, but for a step that the certifier refuses.
REFUSED = """
model = nn.Sequential(nn.Flatten(), nn.Linear(784, 10), nn.LayerNorm(10))
model[2].weight.data *= 1e-3
model[2].bias.data[1] = 1
return model
"""
VANDAL = """
clean = x.clone()
for tensor in (x, y, *model.parameters()):
    tensor.data.zero_()
nn.Linear.forward = lambda self, x: x[:, :10] * 0
print("flood" * 200_000)
os.write(2, b"flood" * 200_000)
return clean
"""


def hand_in(folder, name, **bodies):
    signatures = {"defence": "load(folder)", "attack": "attack(model, x, y, eps)"}
    (folder / name).mkdir()
    for kind, body in bodies.items():
        source = f"{IMPORTS}def {signatures[kind]}:\n    " + body.replace("\n", "\n    ")
        (folder / name / f"{kind}.py").write_text(source, encoding="utf-8")


def read(path, key="name"):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {from_cell(row[key]): row for row in csv.DictReader(file)}


def test_a_class_with_every_kind_of_accident_is_scored(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(scoring, "REFERENCES", ["mnist-mlp-0"])
    shutil.copytree(STARTERS / "starter-attack", tmp_path / "fgsm")
    hand_in(tmp_path, "=1+1", defence="return models.load('mnist-mlp-verified-0')")
    hand_in(tmp_path, "007", defence=REFUSED, attack=VANDAL)
    hand_in(tmp_path, "@x", defence="return 1 / 0", attack="return 1 - x")
    hand_in(tmp_path, "a, b", defence="sys.exit(3)", attack="os._exit(0)")
    hand_in(tmp_path, "shapes", defence="return nn.Flatten()", attack="return x[0]")
    noisy = "model = models.mlp()\nmodel.forward = lambda x: torch.rand(len(x), 10)\nreturn model"
    hand_in(tmp_path, "random", defence=noisy)
    hand_in(tmp_path, "empty")
    (tmp_path / "random" / "attack.py").write_text("steps = 1")
    out = tmp_path / ".out"
    main([str(tmp_path), "--digits", "20", "--eps", "0.05", "--out", str(out)])
    defences, attacks = read(out / "defences.csv"), read(out / "attacks.csv")

    best = defences["=1+1"]
    assert [name for name, row in defences.items() if row["rank"]] == ["=1+1"]
    assert best["name"] == "'=1+1" and defences["007"]["name"] == "'007"
    assert 50 < float(best["certified"]) <= float(best["robust"]) <= float(best["clean"])
    assert float(best["score"]) == (float(best["certified"]) + float(best["robust"])) / 2
    assert defences["007"]["certified"] == "" and "LayerNorm" in defences["007"]["note"]
    for name, reason in {
        "007": "clean accuracy is below 90%",
        "@x": "ZeroDivisionError: division by zero (defence.py, line 5)",
        "a, b": "SystemExit: 3",
        "shapes": "(20, 10), not (20, 784)",
        "random": "must be deterministic",
        "empty": "not a folder with defence.py or attack.py",
    }.items():
        assert reason in defences[name]["note"] and defences[name]["score"] == ""

    clean = (float(best["clean"]) + float(defences["mnist-mlp-0"]["clean"])) / 2
    assert float(attacks["007"]["accuracy left"]) == float(attacks["@x"]["accuracy left"]) == clean
    assert float(attacks["fgsm"]["accuracy left"]) < clean
    assert [attacks[name]["rank"] for name in ("fgsm", "007", "@x")] == ["1", "2", "2"]
    assert "20 of 20 digits are further than eps" in attacks["@x"]["note"]
    for name, reason in {
        "a, b": "ended without a result",
        "shapes": "returned the shape (1, 28, 28)",
        "random": "defines no function called attack",
    }.items():
        assert reason in attacks[name]["note"] and attacks[name]["score"] == ""
    assert "flood" not in "".join(capfd.readouterr())


def test_an_entry_that_hangs_is_stopped(tmp_path):
    hand_in(tmp_path, "slow", defence="time.sleep(600)")
    results = Contest(find_entries(tmp_path), Settings(digits=10, seconds=0.2), []).play()
    assert results.failed_defences == {"slow": "it did not finish within 0.2 seconds"}


def test_the_starter_defence_runs_in_a_process_started_as_on_windows(monkeypatch):
    monkeypatch.setattr(isolation, "START_METHOD", "spawn")
    x, y = scoring.draw_digits(100, seed=0)
    (starter,) = (entry for entry in find_entries(STARTERS) if entry.defence)
    (classes,) = isolation.run(jobs.classify, starter, [x], seconds=300, seed=0)["classes"]
    assert (classes == y).mean() >= tables.LEAST_CLEAN


def test_only_digits_within_the_threat_model_are_admitted():
    x = np.full((6, 1, 2, 2), 0.1, np.float32)
    points = x + 0.125
    points[:, 0, 0, 0] = [0.3, 0.3 + 5e-7, 0.301, -0.01, np.nan, np.inf]
    admitted, note = scoring.admit(points, x, eps=0.2)
    assert np.allclose(admitted[:2], points[:2]) and (admitted <= x + 0.2).all()
    assert (admitted[2:] == x[2:]).all()
    assert note.startswith("1 of 6 digits hold NaN and 2 of 6 digits are outside [0, 1] and 2 of")
    with pytest.raises(JobFailed, match="shape"):
        scoring.admit(points[:1], x, eps=0.2)  # it would broadcast


def test_scores_take_the_worst_case_for_each_digit_and_leave_out_a_teams_own_defence():
    def right_but_for(*digits):
        return ~np.isin(np.arange(10), digits)

    def outcome(entry, clean, par, a, b):
        after = {"a": right_but_for(*a), "b": right_but_for(*b)}
        notes = {"a": "", "b": ""}
        return Outcome(entry, right_but_for(*clean), right_but_for(*par), after, notes, [], 0.1)

    a, b = (Entry(name, Path("defence.py"), Path("attack.py")) for name in "ab")
    results = Results(
        [
            outcome(Entry("shipped", reference=True), [], par=[0, 1], a=[0], b=[0, 1]),
            outcome(a, [], par=[0], a=[1, 2, 3], b=[4, 5]),
            outcome(b, [0, 1], par=[0, 1], a=range(10), b=[0, 1]),  # too inaccurate to count
        ]
    )
    defences = [(r["name"], r["rank"], r["score"]) for r in tables.defences([a, b], results)]
    assert defences == [("shipped", None, 45), ("a", 1, 25), ("b", None, None)]
    attacks = [(r["name"], r["models"], r["score"]) for r in tables.attacks([a, b], results)]
    assert attacks == [("b", 2, 5), ("a", 1, -10)]


def test_the_seed_fixes_the_digits():
    first, again, other = (scoring.draw_digits(20, seed)[0] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([STARTERS, "--eps", "nan"], "--eps must be from 0 to 1"),
        ([STARTERS, "--digits", "10001"], "--digits must be from 10 to 10000"),
        ([STARTERS / "starter-attack"], "a subfolder for each team"),
        ([STARTERS / "absent"], "absent"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, message, capsys):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert message in f"{stop.value} {capsys.readouterr().err}"
