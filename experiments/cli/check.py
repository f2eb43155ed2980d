"""`svmtune check`."""

import click


@click.command("check")
@click.argument("tuners", nargs=-1, required=True)
def command(tuners: tuple[str, ...]) -> None:
    """Test a tuner, and say what to fix.

    TUNERS are written as for `compare`, such as my_file.py:MyTuner. The exit status is 1 if a
    check fails.
    """
    from svmtune.tuners import make_tuner, read_tuners, run_checks

    made = {each.name: make_tuner(each.spec) for each in read_tuners(tuners)}
    all_passed = True
    for spec, tuner in made.items():
        checks = run_checks(tuner)
        for check in checks:
            click.echo(
                f"ok    {check.name}" if check.passed else f"FAIL  {check.name}: {check.problem}"
            )
        passed = sum(check.passed for check in checks)
        click.echo(f"{spec} passed {passed} of {len(checks)} checks.")
        all_passed &= passed == len(checks)
    if not all_passed:
        click.get_current_context().exit(1)
