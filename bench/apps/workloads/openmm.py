"""OpenMM: molecular dynamics of a small protein and of boxes of water.

The reference is OpenMM's CPU platform, whose code is separate from its OpenCL kernels.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import openmm
from openmm import app, unit
from operation import Array, Job, Operation

DATA = Path(app.__file__).parent / "data"
CHECKED_STEPS = 4


@dataclass(frozen=True)
class Molecules:
    system: Any
    positions: Array


def positions_of(source: Any) -> Array:
    return np.array(source.positions.value_in_unit(unit.nanometer))


def protein_in_implicit_water() -> Molecules:
    pdb = app.PDBFile(str(DATA / "test.pdb"))
    model = app.Modeller(pdb.topology, pdb.positions)
    model.delete(r for r in model.topology.residues() if r.name in ("HOH", "Cl", "CL"))
    field = app.ForceField("amber99sb.xml", "amber99_obc.xml")
    system = field.createSystem(model.topology, constraints=app.HBonds)
    return Molecules(system, positions_of(model))


def protein_in_water() -> Molecules:
    pdb = app.PDBFile(str(DATA / "test.pdb"))
    field = app.ForceField("amber99sb.xml", "tip3p.xml")
    system = field.createSystem(pdb.topology, app.PME, constraints=app.HBonds)
    return Molecules(system, positions_of(pdb))


def water(copies: tuple[int, int, int]) -> Molecules:
    """Copies of OpenMM's settled box of 2,685 atoms, side by side."""
    pdb = app.PDBFile(str(DATA / "tip3p.pdb"))
    box = np.array(pdb.topology.getUnitCellDimensions().value_in_unit(unit.nanometer))
    model = app.Modeller(app.Topology(), [])
    corners = list(itertools.product(*map(range, copies)))
    chain = model.topology.addChain()
    for _ in range(len(corners) * pdb.topology.getNumResidues()):
        residue = model.topology.addResidue("HOH", chain)
        oxygen = model.topology.addAtom("O", app.element.oxygen, residue)
        for name in ("H1", "H2"):
            hydrogen = model.topology.addAtom(name, app.element.hydrogen, residue)
            model.topology.addBond(oxygen, hydrogen)
    model.topology.setUnitCellDimensions(tuple(box * copies))
    system = app.ForceField("tip3p.xml").createSystem(model.topology, app.PME)
    one = positions_of(pdb)
    return Molecules(system, np.concatenate([one + box * at for at in corners]))


def new_context(molecules: Molecules, platform: str, **properties: str) -> Any:
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    chosen = openmm.Platform.getPlatformByName(platform)
    context = openmm.Context(molecules.system, integrator, chosen, properties)
    context.setPositions(molecules.positions)
    return context


def forces_after_steps(context: Any, molecules: Molecules) -> Array:
    """Starts again from rest and with no friction, so that no random number has any effect."""
    context.setPositions(molecules.positions)
    context.setVelocities(np.zeros_like(molecules.positions))
    context.getIntegrator().setFriction(0)
    context.getIntegrator().step(CHECKED_STEPS)
    forces = context.getState(forces=True).getForces(asNumpy=True)
    return np.array(forces.value_in_unit(unit.kilojoule_per_mole / unit.nanometer))


def reference(molecules: Molecules) -> Array:
    return forces_after_steps(new_context(molecules, "CPU", Threads="4"), molecules)


def start(precision: str, steps: int, molecules: Molecules) -> Job:
    context = new_context(
        molecules,
        "OpenCL",
        OpenCLPlatformIndex="0",
        DeviceIndex="0",
        Precision=precision,
    )
    return Job(
        lambda: context.getIntegrator().step(steps),
        lambda: context.getState(energy=True),
        lambda: forces_after_steps(context, molecules),
    )


def operations(small: bool) -> list[Operation]:
    systems: list[tuple[str, Callable[[], Molecules], str]] = [
        ("implicit-582-atoms", protein_in_implicit_water, "single"),
        ("pme-8867-atoms-mixed", protein_in_water, "mixed"),
        ("pme-21480-atoms", partial(water, (2, 2, 2)), "single"),
        ("pme-96660-atoms", partial(water, (4, 3, 3)), "single"),
    ]
    if small:
        systems[1:] = [("pme-2685-atoms-mixed", partial(water, (1, 1, 1)), "mixed")]
    steps = 1 if small else 100
    return [
        Operation(name, make, reference, partial(start, precision, steps), 2e-3)
        for name, make, precision in systems
    ]
