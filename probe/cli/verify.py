"""`probe verify`."""

from dataclasses import asdict
from pathlib import Path

import click

from probe.api.proofs import verified
from probe.cli import common
from probe.proofs.certificate import CHECKING_BUDGET
from probe.usercode import Supplied

REJECTED = 1


@click.command("verify")
@click.argument("certificate", type=common.FILE)
@click.option("--run", help="The run, if it is no longer where the certificate says.")
@click.option(
    "--budget",
    type=float,
    default=CHECKING_BUDGET,
    help=f"The most work, in units of about a second of CPU.  [{CHECKING_BUDGET:g}]",
)
@common.code_option
@common.json_option
def verify_command(
    certificate: Path, run: str | None, budget: float, supplied: Supplied, as_json: bool
) -> int:
    """Check the CERTIFICATE that `probe analyze fsa` wrote against the network's weights.

    The exit status is 0 if it is accepted, 1 if it is rejected, and 2 if it cannot be read or
    needs more than the budget.
    """
    found = verified(certificate, run, supplied, budget)
    if as_json:
        common.emit(asdict(found) | {"finding": str(found)})
    else:
        print(found)
    return 0 if found else REJECTED
