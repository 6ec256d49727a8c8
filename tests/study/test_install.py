"""The built package, away from the checkout. Its dependencies are borrowed from this environment."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import analysis
from tests.processes import NAMESPACE, ROOT, namespaces_work


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=400, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def install(source, tmp_path):
    """Gives the command of a new environment."""
    checkout, environment = tmp_path / "checkout", tmp_path / source
    for name in ("analysis", "study", "trainables"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, checkout)
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, checkout)
        package = next(tmp_path.glob("emosift-*.whl"))
    else:
        for step in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m all"):
            run("git", *step.split(), cwd=checkout)
        package = f"git+file://{checkout}"
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))  # its own .pth files are not followed
    run(environment / "bin/python", *pip[1:], "install", "--ignore-installed", *offline, package, cwd=tmp_path)
    shutil.rmtree(checkout)
    imported = run(environment / "bin/python", "-c", "import trainables; print(trainables.__file__)", cwd=tmp_path)
    assert imported.stdout.startswith(str(packages))
    return environment / "bin/emosift"


def test_a_wheel_and_a_git_install_run_the_demo_beside_the_users_own_analysis_and_study_modules(tmp_path):
    (work := tmp_path / "work").mkdir()
    for name in ("analysis.py", "study.py"):
        (work / name).write_text("raise SystemExit('the user\\'s own module was imported')")

    for source, left in (("wheel", 120), ("git", 4)):  # the second keeps most of the first's trials, to save a minute
        for file in sorted(work.glob("demo/iterations/*"))[:left]:
            file.unlink()
        done = run(*NAMESPACE * namespaces_work(), install(source, tmp_path), "demo", cwd=work)
        assert "The corpus is synthetic" in done.stdout
        assert f"; {left} to run" in done.stderr
        assert "ray" not in done.stderr.lower()
        (work / "demo/report.html").unlink()
        results = analysis.load(work / "demo")
        assert results.status().complete
    assert "worse" in set(results.query("from against_random").verdict), "strategies should differ in the demo"
    assert (results.query("from noise_detection where strategy = 'consensus'").auroc > 0.8).all()
